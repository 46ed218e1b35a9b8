"""The demo: real operations on the bundled site, each shown with the command that does the same."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from syndscrapy.alerts.messages import change_entry
from syndscrapy.cli.commands.changes import change_lines
from syndscrapy.cli.commands.export import explanation_lines
from syndscrapy.cli.commands.find import hit_lines
from syndscrapy.cli.commands.watch import recrawl_lines
from syndscrapy.cli.summary import status_lines, watch_lines
from syndscrapy.demo import Shop, serve_site
from syndscrapy.records import Status
from syndscrapy.reports.corpus.find import find
from syndscrapy.reports.explain import explain
from syndscrapy.reports.groups import read_groups
from syndscrapy.reports.history import read_changes
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.daemon.watching import FirstChecks
from syndscrapy.runtime.operations import lifecycle
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.opening import open_crawl, open_resume
from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.runtime.operations.watches import add_watch
from syndscrapy.store import local_catalog
from syndscrapy.store.base import Catalog

_OPTIONS = {"delay": 0.05, "allow_network": ["127.0.0.1/32"], "only_network": ["127.0.0.1/32"]}
_FLAGS = "--delay 0.05 --allow-network 127.0.0.1"


@dataclass(frozen=True)
class _Tour:
    shop: Shop
    catalog: Catalog
    show: Callable[..., None]

    async def watch_a_price(self) -> None:
        url, condition = f"{self.shop.origin}/brass-lamp.html", "price < 50"
        self.show("", "1. Watch a price. No selector is needed.")
        self.show(f"$ syndscrapy add {url} --crawl-id lamp --when '{condition}' {_FLAGS}")
        await add_watch(self.catalog, url, _OPTIONS | {"when": [condition]}, "lamp")
        await FirstChecks(self.catalog, ["lamp"]).run(once=True)
        self.show(next(watch_lines(await lifecycle.status(self.catalog, "lamp"))))

        self.show("", "2. The shop cuts the price twice. Both cuts are logged, and only one is worth an alert.")
        cursor = 0
        for price in (79, 49):
            self.shop.brass_price = price
            await self._recrawl("lamp")
            async with await self.catalog.open("lamp") as store:
                async for change in read_changes(store, cursor):
                    cursor, headline = change.cursor, change_entry(change, None).headline
                    if change.conditions:
                        verdict = "Alert, for any receiver given with --notify" if change.conditions.met else "No alert"
                        self.show(f"    {headline}", f"    {verdict}: {change.conditions.reason}")

    async def crawl_the_site(self) -> None:
        site = self.shop.origin
        self.show("", "3. Crawl the whole site, but stop after three pages.")
        self.show(f"$ syndscrapy crawl {site} --crawl-id demo --max-pages 3 {_FLAGS}")
        await self._run(await open_crawl(self.catalog, [site], _OPTIONS | {"max_pages": 3}, "demo"))

        self.show("", "4. Carry on, as after Ctrl-C, kill -9 or a full disk. Then ask why a page is missing.")
        self.show("$ syndscrapy resume demo --max-pages 100")
        await self._run(await open_resume(self.catalog, "demo", {"max_pages": 100}))
        self.show("$ syndscrapy explain demo /basket.html")
        async with await self.catalog.open("demo") as store:
            self.show(*explanation_lines(await explain(store, f"{site}/basket.html")))

    async def group_a_change(self) -> None:
        self.show("", "5. Every answer has a new view count, advert, clock and token. None of that is a change.")
        self.show("   Now the shop edits one description, which two pages show.")
        self.shop.wood = "oak"
        await self._recrawl("demo")
        self.show("$ syndscrapy changes demo --grouped --diff")
        async with await self.catalog.open("demo") as store:
            async for group in read_groups(store):
                self.show(*map(click.unstyle, change_lines(group, diff=True)))

    async def search(self) -> None:
        self.show("", "6. Search the stored pages.", "$ syndscrapy find demo jointed arm")
        async with await self.catalog.open("demo") as store:
            self.show(*hit_lines(await find(store, "jointed arm")))

    async def _run(self, job: Job) -> None:
        async with job:
            await job.run()
            self.show(*status_lines(await read_status(job.crawl.store)))

    async def _recrawl(self, crawl_id: str) -> None:
        self.show(f"$ syndscrapy recrawl {crawl_id} --force")
        self.show(*recrawl_lines(await recrawl(self.catalog, crawl_id, {}, force=True)))


async def tour(show: Callable[..., None]) -> Status:
    """Returns the status of the site's crawl."""
    with serve_site() as shop, TemporaryDirectory() as state_dir:
        steps = _Tour(shop, local_catalog(Path(state_dir)), show)
        show(f"A small lamp shop is being served at {shop.origin}. Nothing leaves this machine.")
        await steps.watch_a_price()
        await steps.crawl_the_site()
        await steps.group_a_change()
        await steps.search()
        show("Now try a page of your own: syndscrapy add URL --when 'price drops 10%'")
        return await lifecycle.status(steps.catalog, "demo")
