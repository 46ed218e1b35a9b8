"""The Scrapy scheduler."""

from collections.abc import Awaitable, Callable
from typing import Any, Self, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import is_asyncio_available
from scrapy.utils.defer import deferred_from_coro, ensure_awaitable
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from syndscrapy.compat.dupefilter import Repeats
from syndscrapy.compat.feed_exports import FeedKeeper, warn_of_earlier_runs
from syndscrapy.compat.item_replay import ItemReplay
from syndscrapy.compat.items import item_is_page
from syndscrapy.compat.lasting_stats import LastingStats
from syndscrapy.compat.redis_settings import feed_settings
from syndscrapy.compat.request_codec import RequestCodec
from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.crawl import Crawl
from syndscrapy.core.failures import describe
from syndscrapy.core.link_spider import LinkSpider
from syndscrapy.core.services import Services, logger
from syndscrapy.errors import UsageError
from syndscrapy.frontier.base import Lease
from syndscrapy.reports.status import read_status
from syndscrapy.scheduling import engine
from syndscrapy.scheduling.intake import Intake
from syndscrapy.scheduling.leases import LeaseManager
from syndscrapy.scheduling.mistakes import one_line_errors
from syndscrapy.scheduling.placing import is_trial, place_crawl, retries_failed

#: The middlewares that stand nearest the engine and nearest the downloader, and tell a lease what became of it.
_OBSERVERS = ("syndscrapy.middlewares.lease.LeaseMiddleware", "syndscrapy.middlewares.pacing.PacingMiddleware")


class Scheduler(BaseScheduler):
    """Scrapy's scheduler, serving requests from the crawl's durable frontier."""

    _crawl: Crawl
    _codec: RequestCodec
    _intake: Intake
    _repeats: Repeats

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._services = Services.of(crawler)
        self._owns_crawl = self._services.crawl is None
        self._leases: LeaseManager | None = None
        self._close_feed: Callable[[], Awaitable[None]] | None = None
        self._stats: LastingStats | None = None
        self._replay: ItemReplay | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Deferred[None]:
        return deferred_from_coro(self._open(spider))

    async def _open(self, spider: Spider) -> None:
        try:
            with one_line_errors(self._services):
                if not is_asyncio_available():
                    raise UsageError("syndscrapy needs asyncio: remove TWISTED_REACTOR from the settings")
                self._repeats = Repeats(self._crawler)
                self._services.crawl = self._crawl = self._services.crawl or await place_crawl(self._crawler, spider)
        except Exception:
            engine.abandon_opening(self._crawler.engine)
            raise
        if self._repeats.filter:
            await ensure_awaitable(self._repeats.filter.open())
        if self._crawler.settings.getdict("FEEDS") or self._crawler.settings["FEED_URI"]:
            self._feed_keeper = FeedKeeper(self._crawler)
            await warn_of_earlier_runs(self._crawl)
        engine.surround_middlewares(self._crawler, *_OBSERVERS)
        self._codec = RequestCodec(spider)
        self._leases = LeaseManager(self._services, self._crawl, self._build_request)
        self._intake = Intake(self._services, self._crawl, self._leases, self._codec, self._repeats)
        if self._services.has_item_readers:  # otherwise the only items are page records
            self._crawler.signals.connect(self._item_scraped, signals.item_scraped)
        self._crawler.signals.connect(self._spider_error, signals.spider_error)
        self._crawler.signals.connect(self._item_error, signals.item_error)
        if self._owns_crawl and not is_trial(self._crawler, spider):
            await self._join_project(spider, self._leases)

    async def _join_project(self, spider: Spider, leases: LeaseManager) -> None:
        """What a crawl needs only when Scrapy itself has started it."""
        self._stats = LastingStats(self._crawler.stats, self._crawl.store)
        await self._stats.open(forget_errors=retries_failed(self._crawler))
        self._crawler.signals.connect(self._replay_items, signals.spider_opened)
        if (server := feed_settings(self._crawler.settings, spider)) is not None:
            from syndscrapy.compat.redis_feed import Feed

            self._close_feed = Feed(self._services, leases.wake, self._codec, self._repeats, server).close

    async def _replay_items(self) -> None:
        if pipelines := [each for each in engine.item_pipelines(self._crawler.engine) if hasattr(each, "replay_item")]:
            self._replay = ItemReplay(self._services, pipelines)
            engine.surround_pipelines_closing(self._crawler.engine, self._replay.close_pipelines)
            await self._replay.open()

    def _build_request(self, lease: Lease) -> Request | None:
        spider = self._crawler.spider
        if lease.request is None:
            return cast(LinkSpider, spider).page_request(lease)
        if lease.duplicate_status is not None:  # Scrapy drops a repeat without a word to the spider
            return None
        try:
            request = self._codec.decode(lease.request)
        except Exception as error:  # the spider has changed since
            logger.error("The stored request for %s cannot be rebuilt: %s", lease.url, describe(error))
            raise
        if lease.retries:
            request.meta["retry_times"] = lease.retries
        self._intake.sharing.rebuilt(request)
        return request

    def enqueue_request(self, request: Request) -> bool:
        is_new = self._intake.take_request(request)
        self._crawler.stats.inc_value("scheduler/enqueued" if is_new else "dupefilter/filtered")
        return is_new

    def next_request(self) -> Request | None:
        if request := self._leases.next_request() if self._leases else None:
            self._crawler.stats.inc_value("scheduler/dequeued")
        return request

    def has_pending_requests(self) -> bool:
        return bool((self._leases and self._leases.has_work()) or (self._replay and self._replay.is_waiting))

    def _item_scraped(self, item: Any) -> None:
        self._intake.take_item(item)

    def _spider_error(self, failure: Failure) -> None:
        if (attempt := current_attempt()) and failure.value:
            attempt.spider_error = attempt.spider_error or describe(failure.value)

    def _item_error(self, failure: Failure) -> None:
        """A pipeline has lost an item. A page record is safe by then."""
        if not item_is_page.get():
            self._spider_error(failure)

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._close(reason))

    async def _close(self, reason: str) -> None:
        if not self._leases:
            return
        self._intake.sharing.warn(getattr(self._crawler.spider, "name", ""))
        if self._close_feed:
            await self._close_feed()
        await self._leases.close(finished=reason == "finished")
        if self._owns_crawl:
            try:
                if self._replay:
                    await self._replay.close()
                if self._stats:
                    await self._stats.close()
                await self._crawl.frontier.close()
                status = await read_status(self._crawl.store)
                logger.info("Crawl %s is %s: %d pages done", status.crawl_id, status.state, status.stats.done)
                for shortfall in status.incomplete:
                    logger.warning("Incomplete: %s", shortfall)
            finally:
                await self._crawl.close()
        if self._repeats.filter:
            await ensure_awaitable(self._repeats.filter.close(reason))
