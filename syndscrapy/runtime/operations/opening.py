"""Opening a crawl, or resuming one. Every mistake in the request is found here, before anything is fetched."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from syndscrapy.alerts.notifications import check_receivers
from syndscrapy.core.crawl import Crawl, Plan, resume_crawl, start_crawl
from syndscrapy.core.link_spider import ADAPTER
from syndscrapy.core.options import from_settings
from syndscrapy.errors import OptionError, StateError, UsageError
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.records import Status
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.operations.job import Job
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.sources import from_environment
from syndscrapy.spiders import SiteSpider
from syndscrapy.spiders.arguments import class_defaults
from syndscrapy.spiders.loading import Adapter, load_adapter
from syndscrapy.store.base import Catalog, Store


def adapter_defaults(adapter: Adapter) -> dict[str, Any]:
    if adapter.spider is SiteSpider:
        return {}
    return (from_settings(adapter.settings) if adapter.settings else {}) | class_defaults(adapter.spider)


async def _job(crawl: Crawl, adapter: Adapter) -> Job:
    """Notes how to find the adapter again. Takes over `crawl`, and closes it on failure."""
    try:
        if adapter.spider is not SiteSpider:
            stored = await ADAPTER.get(crawl.store, "arguments") or {}
            adapter = replace(adapter, arguments={**stored, **adapter.arguments})
            notes = [ADAPTER.note("source", adapter.source), ADAPTER.note("arguments", adapter.arguments)]
            await crawl.store.put_notes(notes)
        return Job(crawl, adapter)
    except BaseException:
        await crawl.close()
        raise


async def open_crawl(
    catalog: Catalog,
    urls: Iterable[str],
    options: Mapping[str, Any],
    crawl_id: str | None = None,
    adapter: Adapter | None = None,
) -> Job:
    """With no URLs, the adapter's own seeds are taken."""
    adapter = adapter or Adapter()
    seeds = parse_seeds(list(urls) or adapter.spider.own_seeds())
    plan = Plan(adapter.spider.name, seeds, crawl_id, {**from_environment(), **options}, adapter_defaults(adapter))
    if plan.given.get("notify"):
        check_receivers((config := CrawlConfig(**plan.given)).notify, config)
    return await _job(await start_crawl(catalog, plan), adapter)


async def stored_adapter(store: Store, *, installed_only: bool = False) -> Adapter:
    """The adapter that a crawl was last run with."""
    name, notes = (await store.manifest()).spider, await ADAPTER.all(store)
    if name != SiteSpider.name and not notes:
        raise StateError(
            f"crawl {store.crawl_id!r} belongs to the spider {name!r}; run that again with the same crawl ID"
        )
    source = notes.get("source", name)
    try:  # Scrapyd's egg is a file too, but the adapter in it may also be installed
        adapter = load_adapter(name if installed_only and ".egg:" in source else source, installed_only=installed_only)
    except OptionError as error:
        raise OptionError("spider", f"crawl {store.crawl_id!r} needs its adapter {name!r}: {error.problem}") from error
    return replace(adapter, arguments=notes.get("arguments", {}))


async def open_resume(
    catalog: Catalog,
    crawl_id: str,
    options: Mapping[str, Any],
    *,
    retry_failed: bool = False,
    adapter: Adapter | None = None,
    installed_only: bool = False,
    reopen: bool = True,
) -> Job:
    """The stored options outrank the environment."""
    async with await catalog.open(crawl_id) as store:
        adapter = adapter or await stored_adapter(store, installed_only=installed_only)
        if (name := (await store.manifest()).spider) != adapter.spider.name:
            raise UsageError(f"crawl {crawl_id!r} belongs to the spider {name!r}, not to {adapter.spider.name!r}")
    plan = Plan(name, given=options, defaults=adapter_defaults(adapter) | from_environment())
    crawl = await resume_crawl(await catalog.open(crawl_id), plan, retry_failed=retry_failed, reopen=reopen)
    return await _job(crawl, adapter)


async def detach(job: Job) -> Status:
    """Leave a crawl that has just been opened to the fleet's workers."""
    async with job:
        await job.crawl.frontier.close()
        return await read_status(job.crawl.store)
