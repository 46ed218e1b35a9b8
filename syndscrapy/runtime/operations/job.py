"""One run of a crawl on Scrapy, inside the caller's event loop."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.settings.default_settings import DOWNLOADER_MIDDLEWARES_BASE
from scrapy.utils.reactor import is_reactor_installed

from syndscrapy import signals
from syndscrapy.addon import REPLACED
from syndscrapy.core.crawl import Crawl
from syndscrapy.core.services import Services
from syndscrapy.scheduling.engine import OwnPipelines, QuickCrawler, SlotlessDownloader, clear_wreck, drop_connections
from syndscrapy.scheduling.lean import Formatter, Signals, Statistics
from syndscrapy.spiders import SiteSpider
from syndscrapy.spiders.loading import Adapter
from syndscrapy.store.base import Row

#: How soon pages stored by another process reach `follow`.
POLL_SECONDS = 0.5

#: The `site` spider makes no requests of its own, so the rest of Scrapy's components would only cost time.
_BARE = {
    "DOWNLOADER": SlotlessDownloader,
    "LOG_FORMATTER": Formatter,
    "ITEM_PROCESSOR": OwnPipelines,
    "STATS_CLASS": Statistics,
    "WARN_ON_GENERATOR_RETURN_VALUE": False,
    "EXTENSIONS_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "DOWNLOADER_MIDDLEWARES_BASE": {
        path: place
        for path, place in DOWNLOADER_MIDDLEWARES_BASE.items()
        if REPLACED.get(path) or "defaultheaders" in path
    },
}


class _FreshSettings(Settings):
    """A crawler begins by copying its settings, which takes longer than a fetch. Nobody else holds these."""

    _is_taken = False

    def copy(self) -> Self:
        was_taken, self._is_taken = self._is_taken, True
        return super().copy() if was_taken else self


def _settings(adapter: Adapter) -> Settings:
    base = _BARE if adapter.spider is SiteSpider else {}
    settings = adapter.settings.copy() if adapter.settings else _FreshSettings(base)
    settings["EXTENSIONS_BASE"].pop("scrapy.extensions.logcount.LogCount", None)  # it installs a logging handler
    settings.setdict({"TWISTED_REACTOR_ENABLED": is_reactor_installed(), "STATS_DUMP": False}, "cmdline")
    return settings


class Job:
    """One run of a crawl. As a context manager it closes the crawl, whose store stays readable until then."""

    def __init__(self, crawl: Crawl, adapter: Adapter | None = None) -> None:
        self.crawl = crawl
        self._adapter = adapter or Adapter()
        self._crawler: Crawler
        if self._adapter.spider is SiteSpider and not self._adapter.settings:
            self._crawler = QuickCrawler(SiteSpider, partial(_settings, self._adapter))
            self._crawler.signals = Signals(self._crawler)
        else:
            self._crawler = Crawler(self._adapter.spider, _settings(self._adapter))
        self.services = Services.of(self._crawler)
        self.services.crawl, self.services.has_item_readers = crawl, self._adapter.spider is not SiteSpider
        self._news = asyncio.Event()
        self._ended = False

    @property
    def stop_reason(self) -> str | None:
        """None if the run did all that could be done."""
        return self.services.stop_reason

    def stop(self, reason: str = "interrupted", failure: Exception | None = None) -> None:
        """Requests in flight finish and are stored; then `run` returns, or raises `failure`."""
        self.services.stop(reason, failure)

    def connect(self, receiver: Callable[..., object], signal: object) -> None:
        """As in Scrapy, the caller has to keep the receiver alive."""
        self._crawler.signals.connect(receiver, signal)

    async def abort(self) -> None:
        """As `stop`, but requests in flight fail at once, and get no record."""
        self.services.is_aborted = True
        self.stop()
        await drop_connections(self._crawler)

    async def run(self) -> None:
        """Cancelling it acts as `stop`."""
        running = asyncio.ensure_future(self._crawler.crawl_async(**self._adapter.arguments))
        try:
            await asyncio.shield(running)  # Scrapy would swallow a cancellation, and leave its engine going
        except asyncio.CancelledError:
            self.stop()
            while not running.done():  # however often it is cancelled
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([running])
            await running
            raise
        finally:
            await clear_wreck(self._crawler)
            await self.crawl.frontier.close()
            self._ended = True
            self._news.set()
        if self.services.failure:
            raise self.services.failure

    async def follow(self) -> AsyncIterator[list[Row]]:
        """Every record of the crawl once, earlier runs' first, as each becomes durable. It ends with the run."""
        self._crawler.signals.connect(self._page_stored, signals.page_stored)
        cursor = 0
        while True:
            is_last_look = self._ended
            self._news.clear()
            async for rows in self.crawl.store.batches(cursor):
                cursor = rows[-1].cursor
                yield rows
            if is_last_look:
                return
            alarm = asyncio.get_running_loop().call_later(POLL_SECONDS, self._news.set)
            await self._news.wait()
            alarm.cancel()

    def _page_stored(self) -> None:
        self._news.set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.crawl.close()


#: Runs a job. A front end may add its progress display and signal handling.
Runner = Callable[[Job], Awaitable[None]]
