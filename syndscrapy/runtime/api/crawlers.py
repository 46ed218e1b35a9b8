"""The Python API. Each call runs in the caller's event loop, and takes options as keywords that outrank `config`."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import aclosing
from typing import Any

from syndscrapy.errors import FetchError, OptionError, UsageError
from syndscrapy.records import Page, Recrawl, SiteMap
from syndscrapy.runtime.api.corpus import CorpusCalls
from syndscrapy.runtime.api.mending import MendingCalls
from syndscrapy.runtime.api.results import Run, pages_from
from syndscrapy.runtime.api.watching import WatchMethods
from syndscrapy.runtime.operations.alerting import send_changes
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.mapping import map_site
from syndscrapy.runtime.operations.opening import open_crawl, open_resume
from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.runtime.operations.scrape import check_all_requested, open_scrape
from syndscrapy.runtime.operations.seeds import seed_problems
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.state import state_directory
from syndscrapy.spiders import SiteSpider
from syndscrapy.spiders.loading import Adapter, load_adapter
from syndscrapy.store import local_catalog

Urls = str | Iterable[str]
SpiderSource = str | os.PathLike[str] | type[SiteSpider]

# With no handler at all, Python prints Scrapy's warnings itself.
logging.getLogger("scrapy").addHandler(logging.NullHandler())


def _listed(urls: Urls) -> list[str]:
    listed = [urls] if isinstance(urls, str) or not isinstance(urls, Iterable) else list(urls)
    for url in listed:
        if not isinstance(url, str):
            raise UsageError(f"a URL must be a str, not {type(url).__name__}")
    return listed


def _adapter(spider: SpiderSource | None, arguments: Mapping[str, Any] | None) -> Adapter | None:
    if spider is None and arguments:
        raise OptionError("arguments", "are for an adapter, so give spider too")
    return None if spider is None else load_adapter(spider).with_arguments(arguments or {})


async def _arrivals(job: Job, *, is_stored: bool = True) -> AsyncGenerator[Page, None]:
    """Runs the job for as long as its pages are wanted."""
    running = asyncio.ensure_future(job.run())
    try:
        async for rows in job.follow():
            async for page in pages_from(job.crawl.store, rows, job.crawl.config):
                yield page
    finally:
        if not running.done():
            job.stop()
            if not is_stored:
                await job.abort()
        await running


async def _check_any_fetched(job: Job) -> None:
    if not job.stop_reason and not (await job.crawl.store.stats()).done:
        raise FetchError(f"crawl {job.crawl.id!r} fetched no seed. {await anext(seed_problems(job.crawl), '')}")


class _Crawler:
    def __init__(self, config: CrawlConfig | None = None) -> None:
        if not isinstance(config, CrawlConfig | None):
            raise UsageError(f"config must be a CrawlConfig, not {type(config).__name__}")
        self.config = config or CrawlConfig()

    def _options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return self.config.given() | CrawlConfig(**options).given()


class LocalCrawler(_Crawler):
    """Fetches just the URLs that it is given, and stores nothing."""

    async def scrape(self, url: str, **options: Any) -> Page:
        """A page that failed is returned with its `outcome`. A URL that was never requested raises `FetchError`."""
        (page,) = [page async for page in self.stream([url], **options)]
        return page

    async def stream(self, urls: Urls, **options: Any) -> AsyncGenerator[Page, None]:
        """Each page as it arrives. If any URL was never requested, `FetchError` follows the last page."""
        job = await open_scrape(_listed(urls), self._options(options))
        async with job, aclosing(_arrivals(job, is_stored=False)) as pages:
            async for page in pages:
                yield page
            await check_all_requested(job)

    async def map(self, url: str, *, limit: int | None = None, **options: Any) -> SiteMap:
        """A site's URLs from its sitemaps, or else by following its links."""
        return await map_site(url, self._options(options), limit)


class ResumableCrawler(_Crawler, CorpusCalls, MendingCalls, WatchMethods):
    """Crawls sites into `state_dir`. A crawl that is cancelled, or whose process dies, can be resumed."""

    def __init__(self, config: CrawlConfig | None = None, *, state_dir: str | os.PathLike[str] | None = None) -> None:
        super().__init__(config)
        self._catalog = local_catalog(state_directory(state_dir).absolute())

    async def start(
        self,
        urls: Urls = (),
        *,
        crawl_id: str | None = None,
        spider: SpiderSource | None = None,
        arguments: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Run:
        """Crawl to the end. A `crawl_id` that exists with the same seeds is resumed."""
        adapter = _adapter(spider, arguments)
        return await self._finish(
            await open_crawl(self._catalog, _listed(urls), self._options(options), crawl_id, adapter)
        )

    async def stream(
        self,
        urls: Urls = (),
        *,
        crawl_id: str | None = None,
        spider: SpiderSource | None = None,
        arguments: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> AsyncGenerator[Page, None]:
        """As `start`, but yields every page once it is stored, earlier runs' first. Leaving the loop stops the run."""
        job = await open_crawl(
            self._catalog, _listed(urls), self._options(options), crawl_id, _adapter(spider, arguments)
        )
        async with job, aclosing(_arrivals(job)) as pages:
            async for page in pages:
                yield page
            await _check_any_fetched(job)

    async def resume(
        self,
        crawl_id: str,
        *,
        retry_failed: bool = False,
        spider: SpiderSource | None = None,
        arguments: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Run:
        """The crawl keeps its adapter and its options, except for those given."""
        adapter, given = _adapter(spider, arguments), self._options(options)
        return await self._finish(
            await open_resume(self._catalog, crawl_id, given, retry_failed=retry_failed, adapter=adapter)
        )

    async def recrawl(self, crawl_id: str, *, force: bool = False, limit: int | None = None, **options: Any) -> Recrawl:
        """Check the pages that are due, or all of them. What changed is then in the run's `changes`."""
        result = await recrawl(self._catalog, crawl_id, self._options(options), force=force, limit=limit)
        await send_changes(self._catalog, crawl_id, None, at_once=True)
        return result

    async def get(self, crawl_id: str) -> Run:
        """Any stored crawl as it stands, without fetching."""
        async with await self._catalog.open(crawl_id) as store:
            return await Run._of(self._catalog, store)

    async def crawl_ids(self) -> list[str]:
        """Those in the state directory."""
        return await self._catalog.ids()

    async def _finish(self, job: Job) -> Run:
        async with job:
            await job.run()
            await _check_any_fetched(job)
            return await Run._of(self._catalog, job.crawl.store)
