"""The Scrapy scheduler."""

import os
from datetime import date
from typing import Any, Protocol, Self, runtime_checkable

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

from syndscrapy.errors import UsageError
from syndscrapy.frontier.base import Lease
from syndscrapy.reports.status import read_status
from syndscrapy.scheduling import engine
from syndscrapy.scheduling.codec import RequestCodec
from syndscrapy.scheduling.context import Context, logger
from syndscrapy.scheduling.crawl import Crawl, Plan, start_crawl
from syndscrapy.scheduling.failures import describe
from syndscrapy.scheduling.intake import Intake
from syndscrapy.scheduling.ledger import Ledger
from syndscrapy.scheduling.mistakes import one_line_errors
from syndscrapy.scheduling.options import crawler_options
from syndscrapy.scheduling.ticket import current_ticket
from syndscrapy.settings.sources import PREFIX
from syndscrapy.store import open_catalog


@runtime_checkable
class LinkSpider(Protocol):
    """A spider whose links travel as strings, and become requests only when they are leased."""

    def crawl_plan(self) -> Plan: ...

    def page_request(self, url: str) -> Request: ...


class Scheduler(BaseScheduler):
    _crawl: Crawl
    _codec: RequestCodec
    _intake: Intake

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._context = Context.of(crawler)
        self._owns_crawl = self._context.crawl is None
        self._ledger: Ledger | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Deferred[None]:
        return deferred_from_coro(self._open(spider))

    async def _open(self, spider: Spider) -> None:
        try:
            with one_line_errors(self._context):
                self._context.crawl = self._crawl = self._context.crawl or await self._start_crawl(spider)
        except Exception:
            engine.abandon_opening(self._crawler.engine)
            raise
        self._codec = RequestCodec(spider)
        self._ledger = Ledger(self._context, self._crawl, self._build_request)
        self._intake = Intake(self._context, self._crawl, self._ledger, self._codec)
        self._crawler.signals.connect(self._item_scraped, signals.item_scraped)
        self._crawler.signals.connect(self._spider_error, signals.spider_error)

    def _placement(self, spider: Spider, name: str) -> str | None:
        key = PREFIX + name.upper()
        argument = getattr(spider, name, None) if isinstance(spider, LinkSpider) else None
        return argument or self._crawler.settings.get(key) or os.environ.get(key) or None

    async def _start_crawl(self, spider: Spider) -> Crawl:
        catalog = open_catalog(self._placement(spider, "state_dir"))
        plan = spider.crawl_plan() if isinstance(spider, LinkSpider) else Plan(spider.name)
        crawl_id = self._placement(spider, "crawl_id")
        crawl_id = crawl_id and str(crawl_id).replace("{spider}", spider.name).replace(
            "{date}", date.today().isoformat()
        )
        if not isinstance(spider, LinkSpider) and crawl_id in await catalog.ids():
            async with await catalog.create(str(crawl_id), spider.name, [], {}) as store:
                if (await store.manifest()).state == "completed":
                    raise UsageError(
                        f"crawl {crawl_id!r} is complete. For a fresh crawl each day put {{date}} in "
                        f"{PREFIX}CRAWL_ID; to run it again now, choose another ID"
                    )
        given = crawler_options(self._crawler.settings, plan.given)
        crawl = await start_crawl(catalog, Plan(plan.spider, plan.seeds, crawl_id, given, plan.defaults))
        logger.info("Crawl ID: %s", crawl.id)
        return crawl

    def _build_request(self, lease: Lease) -> Request | None:
        spider = self._crawler.spider
        if lease.request is None:
            assert isinstance(spider, LinkSpider)
            return spider.page_request(lease.target)
        if lease.duplicate_status is not None:  # Scrapy drops a repeat without a word to the spider
            return None
        request = self._codec.decode(lease.request)
        if lease.retries:
            request.meta["retry_times"] = lease.retries
        return request

    def enqueue_request(self, request: Request) -> bool:
        return self._intake.take_request(request)

    def next_request(self) -> Request | None:
        return self._ledger.next_request() if self._ledger else None

    def has_pending_requests(self) -> bool:
        return self._ledger is not None and self._ledger.has_work()

    def _item_scraped(self, item: Any) -> None:
        self._intake.take_item(item)

    def _spider_error(self, failure: Failure) -> None:
        if (ticket := current_ticket()) and failure.value:
            ticket.spider_error = describe(failure.value)

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._close(reason))

    async def _close(self, reason: str) -> None:
        if not self._ledger:
            return
        await self._ledger.close(finished=reason == "finished")
        if self._owns_crawl:
            try:
                await self._crawl.frontier.close()
                status = await read_status(self._crawl.store)
                logger.info("Crawl %s is %s: %d pages done", status.crawl_id, status.state, status.stats.done)
                for shortfall in status.incomplete:
                    logger.warning("Incomplete: %s", shortfall)
            finally:
                await self._crawl.close()
