"""Fetching URLs that other people chose, such as outside links and search hits, each for itself."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

from syndscrapy.core.crawl import Plan, resume_crawl
from syndscrapy.core.supplied import read_supplied
from syndscrapy.policy.retry import PATIENCE
from syndscrapy.policy.seeds import Seeds
from syndscrapy.policy.urls import MAX_URL_LENGTH, origin_of
from syndscrapy.records import Page
from syndscrapy.reports.exports.records import with_extras
from syndscrapy.reports.status import describe_stall
from syndscrapy.reports.walk import pages_of
from syndscrapy.runtime.operations.job import Job, Runner
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import for_scrape
from syndscrapy.spiders import SiteSpider
from syndscrapy.store.base import Note
from syndscrapy.store.sqlite.catalog import SqliteCatalog


async def visit(
    seeds: Seeds, options: Mapping[str, Any], supplied: list[Note] | None = None, run: Runner = Job.run
) -> AsyncIterator[tuple[str, Page | str]]:
    """Each URL with its record, or with the reason why it has none.

    The environment is the caller's to read. `supplied` stands in for the cookie and proxy files that `options` name.
    """
    left = dict.fromkeys(seeds.urls)
    for url in [url for url in left if len(url) > MAX_URL_LENGTH]:
        del left[url]
        yield url, f"it is longer than {MAX_URL_LENGTH:,} characters"
    if not left:
        return
    config, plan = CrawlConfig(**for_scrape(options)), Plan(SiteSpider.name, follows_links=False)
    notes = read_supplied(config) if supplied is None else supplied
    store, extras = await SqliteCatalog(None).create("visit", plan.spider, list(left), config.given()), config.extras()
    await store.put_notes([Note("login", *login) for login in seeds.logins.items()])
    async with Job(await resume_crawl(store, plan, supplied=notes)) as job:
        await run(job)
        async for cursor, page in pages_of(store):
            left.pop(page.url, None)
            yield page.url, with_extras(await store.capture(cursor), extras) if extras else page
        stalls = {stall.origin: describe_stall(stall) for stall in await store.stalls(PATIENCE)}
        for url in left:
            known = await store.lookup(job.crawl.key(url))
            origin = origin_of((known and known.target) or url)
            yield url, known.skip.detail if known and known.skip else stalls.get(origin, "it was not fetched")
