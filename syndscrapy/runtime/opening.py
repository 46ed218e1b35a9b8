"""Opening a crawl, a resume or a scrape. Every mistake in the request is found here, before anything is fetched."""

from collections.abc import Iterable, Mapping
from typing import Any

from syndscrapy.errors import StateError
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.runtime.job import Job
from syndscrapy.scheduling.crawl import Plan, resume_crawl, start_crawl
from syndscrapy.settings.config import LINK_OPTIONS
from syndscrapy.settings.sources import from_environment
from syndscrapy.spiders import SiteSpider
from syndscrapy.store.base import Catalog
from syndscrapy.store.sqlite_catalog import SqliteCatalog


async def open_crawl(
    catalog: Catalog, urls: Iterable[str], options: Mapping[str, Any], crawl_id: str | None = None
) -> Job:
    plan = Plan(SiteSpider.name, parse_seeds(urls), crawl_id, {**from_environment(), **options})
    return Job(await start_crawl(catalog, plan))


async def open_resume(
    catalog: Catalog, crawl_id: str, options: Mapping[str, Any], *, retry_failed: bool = False
) -> Job:
    """The stored options outrank the environment."""
    plan = Plan(SiteSpider.name, given=options, defaults=from_environment())
    async with await catalog.open(crawl_id) as store:
        if (spider := (await store.manifest()).spider) != SiteSpider.name:
            raise StateError(
                f"crawl {crawl_id!r} belongs to the spider {spider!r}; run that again with the same crawl ID"
            )
    return Job(await resume_crawl(await catalog.open(crawl_id), plan, retry_failed=retry_failed))


async def open_scrape(urls: Iterable[str], options: Mapping[str, Any]) -> Job:
    given = {name: value for name, value in {**from_environment(), **options}.items() if name not in LINK_OPTIONS}
    plan = Plan(SiteSpider.name, parse_seeds(urls), "scrape", {**given, "store_bodies": False}, follows_links=False)
    return Job(await start_crawl(SqliteCatalog(None), plan))
