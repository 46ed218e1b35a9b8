"""The demo: real operations on the bundled site, each shown with the command that does the same."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from syndscrapy.cli.commands.changes import change_lines
from syndscrapy.cli.commands.export import explanation_lines
from syndscrapy.cli.commands.watch import recrawl_lines
from syndscrapy.cli.summary import status_lines
from syndscrapy.demo import serve_site
from syndscrapy.records import Page, Status
from syndscrapy.reports.explain import explain
from syndscrapy.reports.history import read_changes
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.opening import open_crawl, open_resume
from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.store import local_catalog

_LOOPBACK = ["127.0.0.1/32"]


async def _run(job: Job, show: Callable[..., None]) -> None:
    async with job:
        await job.run()
        show(*status_lines(await read_status(job.crawl.store)))


async def tour(show: Callable[..., None]) -> Status:
    with serve_site() as shop, TemporaryDirectory() as state_dir:
        catalog, site = local_catalog(Path(state_dir)), shop.origin
        show(f"A small lamp shop is being served at {site}. Nothing leaves this machine.")
        show("", "1. Crawl it, but stop after three pages.")
        show(f"$ syndscrapy crawl {site} --crawl-id demo --max-pages 3 --delay 0.05 --allow-network 127.0.0.1")
        options = {"max_pages": 3, "delay": 0.05, "allow_network": _LOOPBACK, "only_network": _LOOPBACK}
        await _run(await open_crawl(catalog, [site], options, "demo"), show)

        show("", "2. Carry on. It works the same after Ctrl-C, kill -9 or a full disk.")
        show("$ syndscrapy resume demo --max-pages 100")
        await _run(await open_resume(catalog, "demo", {"max_pages": 100}), show)

        async with await catalog.open("demo") as store:
            show("", "3. Every URL attempted has one JSON record. Here are a few of its fields.")
            show("$ syndscrapy export demo")
            for row in await store.pages():
                page = Page.from_json(row.json)
                note = f"-> {page.final_url.removeprefix(site)}" if page.redirects else page.title or ""
                show(f"{page.status}  {page.outcome:<10}  {page.url.removeprefix(site):<16}  {note}".rstrip())

            show("", "4. Ask about any URL.", f"$ syndscrapy explain demo {site}/basket.html")
            show(*explanation_lines(await explain(store, f"{site}/basket.html")))

        show("", "5. Every answer has a new view count, advert, clock and token. Now the shop changes one price.")
        shop.price = 79
        show("$ syndscrapy recrawl demo --force", *recrawl_lines(await recrawl(catalog, "demo", {}, force=True)))
        show("$ syndscrapy changes demo --diff")
        async with await catalog.open("demo") as store:
            async for change in read_changes(store):
                show(*map(click.unstyle, change_lines(change, diff=True)))
            status = await read_status(store)
    show("", "Now try a site of your own: syndscrapy crawl example.com --max-pages 100 -o pages.jsonl")
    return status
