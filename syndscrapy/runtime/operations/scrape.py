"""Scraping: fetching URLs, each for itself, into a crawl that ends with its job."""

from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

from syndscrapy.core.crawl import Plan, resume_crawl
from syndscrapy.core.supplied import read_supplied
from syndscrapy.errors import FetchError
from syndscrapy.policy.retry import PATIENCE
from syndscrapy.policy.seeds import Seeds, parse_seeds
from syndscrapy.policy.urls import MAX_URL_LENGTH, origin_of
from syndscrapy.records import Page
from syndscrapy.reports.exports.records import with_extras_anywhere
from syndscrapy.reports.status import describe_stall
from syndscrapy.reports.walk import pages_of
from syndscrapy.runtime.operations.job import Job, Runner
from syndscrapy.runtime.operations.seeds import seed_problems
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import for_scrape
from syndscrapy.settings.sources import from_environment
from syndscrapy.spiders import SiteSpider
from syndscrapy.store import temporary_catalog
from syndscrapy.store.base import Note
from syndscrapy.store.notes import LOGINS


async def _open(seeds: Seeds, options: Mapping[str, Any], supplied: list[Note] | None = None) -> Job:
    config, plan = CrawlConfig(**for_scrape(options)), Plan(SiteSpider.name, follows_links=False)
    notes = read_supplied(config) if supplied is None else supplied
    store = await temporary_catalog().create("scrape", plan.spider, seeds.urls, config.given())
    await store.put_notes([LOGINS.note(*login) for login in seeds.logins.items()])
    return Job(await resume_crawl(store, plan, supplied=notes))


async def open_scrape(urls: Iterable[str], options: Mapping[str, Any]) -> Job:
    """Of URLs as a user gave them."""
    return await _open(parse_seeds(urls), {**from_environment(), **options})


async def check_all_requested(job: Job, otherwise: str = "") -> None:
    """Raises `FetchError` if the scrape has left a URL without a record. `otherwise` is the cause, if none is known."""
    stats = await job.crawl.store.stats()
    if missed := stats.skipped + stats.queued:
        cause = await anext(seed_problems(job.crawl, recorded=False), otherwise)
        error = FetchError(cause + (f" ({missed:,} URLs were not fetched)" if missed > 1 else ""))
        error.code = next(iter(stats.skipped_by_reason), "unavailable" if otherwise else error.code)
        raise error


async def visit(
    seeds: Seeds, options: Mapping[str, Any], supplied: list[Note] | None = None, run: Runner = Job.run
) -> AsyncIterator[tuple[str, Page | str]]:
    """Each of the URLs that other people chose, such as search hits, with its record or the reason why it has none.

    The environment is the caller's to read. `supplied` stands in for the cookie and proxy files that `options` name.
    """
    left = dict.fromkeys(seeds.urls)
    for url in [url for url in left if len(url) > MAX_URL_LENGTH]:
        del left[url]
        yield url, f"it is longer than {MAX_URL_LENGTH:,} characters"
    if not left:
        return
    async with await _open(Seeds(list(left), seeds.logins), options, supplied) as job:
        await run(job)
        store, extras = job.crawl.store, job.crawl.config.extras()
        async for cursor, page in pages_of(store):
            left.pop(page.url, None)
            yield page.url, await with_extras_anywhere(await store.capture(cursor), extras) if extras else page
        stalls = {stall.origin: describe_stall(stall) for stall in await store.stalls(PATIENCE)}
        for url in left:
            known = await store.lookup(job.crawl.key(url))
            origin = origin_of((known and known.target) or url)
            yield url, known.skip.detail if known and known.skip else stalls.get(origin, "it was not fetched")
