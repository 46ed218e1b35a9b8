"""A site's URLs, from its sitemaps if it has any, and else from its links. Nothing is stored."""

from collections.abc import Mapping
from typing import Any

from syndscrapy.core.crawl import Plan, start_crawl
from syndscrapy.errors import FetchError, OptionError
from syndscrapy.extract.sitemaps.reader import Listed
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.records import MappedUrl, Page, SiteMap
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.operations.job import Job, Runner
from syndscrapy.runtime.operations.seeds import seed_problems
from syndscrapy.settings.sources import from_environment
from syndscrapy.spiders import SiteSpider
from syndscrapy.store import temporary_catalog

MAX_MAPPED = 1_000_000


async def _open(url: str, options: Mapping[str, Any]) -> Job:
    given = {**from_environment(), **options, "store_bodies": False}
    return Job(await start_crawl(temporary_catalog(), Plan(SiteSpider.name, parse_seeds([url]), "map", given)))


async def _from_sitemaps(job: Job, limit: int, run: Runner) -> SiteMap:
    found: dict[bytes, MappedUrl] = {}
    crawl, stray = job.crawl, None

    def collect(batch: list[Listed]) -> None:
        nonlocal stray
        for url, date, _ in batch:
            if crawl.scope.refusal(url):
                stray = stray or url
            elif len(found) <= limit:
                found.setdefault(crawl.key(url), MappedUrl(url, date))
        if len(found) > limit:
            job.stop("limit")

    crawl.on_listed = collect
    await run(job)
    status = await read_status(crawl.store)
    if not found and not status.stats.done and not job.stop_reason:
        raise FetchError(await anext(seed_problems(crawl), "the site gave no page"))
    incomplete = [f"there are more than the limit of {limit:,}"] if len(found) > limit else status.incomplete
    if stray and not found:
        incomplete = [f"the sitemaps list only URLs that are out of scope, such as {stray}", *incomplete]
    return SiteMap(list(found.values())[:limit], "sitemap", incomplete)


async def _from_links(job: Job, run: Runner) -> SiteMap:
    await run(job)
    store = job.crawl.store
    pages = (Page.from_json(row.json) async for rows in store.batches() for row in rows)
    urls = [MappedUrl(page.final_url) async for page in pages if page.outcome == "ok" and not page.soft_404]
    return SiteMap(urls, "links", (await read_status(store)).incomplete)


async def map_site(url: str, options: Mapping[str, Any], limit: int | None = None, run: Runner = Job.run) -> SiteMap:
    """With sitemaps, the only page that is fetched is `url`, to see where it redirects."""
    if limit is not None and not 1 <= limit <= MAX_MAPPED:
        raise OptionError("limit", f"must be from 1 to {MAX_MAPPED:,}")
    limit = limit or MAX_MAPPED
    problems: list[str] = []
    async with await _open(url, {**options, "max_pages": None, "max_depth": None}) as job:
        if job.crawl.config.sitemap_discovery:
            listed = await _from_sitemaps(job, limit, run)
            if listed.urls or job.stop_reason:
                return listed
            problems = listed.incomplete
    budget = min(limit, options.get("max_pages") or limit)
    async with await _open(url, {**options, "sitemap_discovery": False, "max_pages": budget}) as job:
        linked = await _from_links(job, run)
        if not linked.urls and not job.stop_reason:
            raise FetchError(await anext(seed_problems(job.crawl), "the site gave no page"))
    shortfalls = [line.replace("--max-pages", "the limit of") for line in linked.incomplete]
    return SiteMap(linked.urls, "links", list(dict.fromkeys(problems + shortfalls)))
