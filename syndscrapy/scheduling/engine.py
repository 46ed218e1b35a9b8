"""The only module that touches the internals of Scrapy's engine.

No public hook says that a request is finished, and the engine looks for new work only every five seconds.
tests/scheduling/test_engine_internals.py pins what is relied on here.
"""

import asyncio
from collections.abc import Awaitable, Callable, Container, Sequence
from contextlib import suppress
from functools import partial
from types import CoroutineType
from typing import Any, ClassVar, Self

from scrapy import Request, Spider
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extension import ExtensionManager
from scrapy.http import Response
from scrapy.middleware import MiddlewareManager
from scrapy.pipelines import ItemPipelineManager
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.reactor import is_reactor_installed
from twisted.python.failure import Failure

#: Long enough for the tasks that Scrapy starts in answer to a cancelled download.
WIND_DOWN_SECONDS = 0.25
#: The signal that tells a component with connections of its own, such as a browser, to drop them.
DROPPING = object()


class _NoSettings(Settings):
    """Empty settings, which cost nothing to make or to copy."""

    def __init__(self) -> None:
        BaseSettings.__init__(self)

    def copy(self) -> Self:
        return self


async def _scrape_directly(scraper: Scraper, result: Response | Failure, request: Request) -> None:
    """`Scraper._scrape` for a spider that has no middlewares, and whose items need no tasks of their own."""
    if isinstance(result, Failure):
        await Scraper._scrape(scraper, result, request)
        return
    try:
        output = await scraper.call_spider_async(result, request)
        await asyncio.sleep(0)  # pages that came together take each stage together, which suits the CPU's caches
        async for value in as_async_generator(output):
            await scraper._process_spidermw_output_async(value, result)
    except Exception:
        scraper.handle_spider_error(Failure(), request, result)  # type: ignore[no-untyped-call]


class QuickCrawler(Crawler):
    """A crawler for our own spider, whose settings are always the same.

    Working them out takes longer than checking a page, so all such crawlers share those that the first has frozen.
    """

    _frozen: ClassVar[dict[bool, Settings]] = {}

    def __init__(self, spider: type[Spider], make_settings: Callable[[], Settings]) -> None:
        shared = self._frozen.get(is_reactor_installed())
        super().__init__(spider, make_settings() if shared is None else _NoSettings())
        self.settings = self.settings if shared is None else shared

    def _update_root_log_handler(self) -> None:
        """Logging is its caller's business."""

    def _create_engine(self) -> ExecutionEngine:
        engine = super()._create_engine()
        engine.scraper._scrape = partial(_scrape_directly, engine.scraper)  # type: ignore[method-assign]
        return engine

    def _apply_settings(self) -> None:
        if not (settings := self.settings).frozen:
            super()._apply_settings()
            self._frozen[is_reactor_installed()] = settings
            return
        self.stats = load_object(settings["STATS_CLASS"])(self)
        self.logformatter = build_from_crawler(load_object(settings["LOG_FORMATTER"]), self)
        self.request_fingerprinter = build_from_crawler(load_object(settings["REQUEST_FINGERPRINTER_CLASS"]), self)
        self.extensions = ExtensionManager(crawler=self)


class _OwnComponents(MiddlewareManager):
    """Our own middlewares or pipelines, which are always the same, and whose signatures need no inspecting."""

    _classes: ClassVar[list[type]] = []

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        cls._classes = cls._classes or [load_object(path) for path in cls._get_mwlist_from_settings(crawler.settings)]
        middlewares: list[object] = []
        for kind in cls._classes:
            with suppress(NotConfigured):
                middlewares.append(build_from_crawler(kind, crawler))
        return cls(*middlewares, crawler=crawler)

    def _check_mw_method_spider_arg(self, method: object) -> None:
        pass


class OwnPipelines(_OwnComponents, ItemPipelineManager):
    """Our own item pipelines."""


class _OwnMiddlewares(_OwnComponents, DownloaderMiddlewareManager):
    """Our own downloader middlewares, whose results need no inspecting either."""

    async def _process_request(
        self, request: Request, download_func: Callable[[Request], Awaitable[Response]]
    ) -> Response | Request:
        for method in filter(None, self.methods["process_request"]):
            result = method(request=request)
            answer: Response | Request | None = await result if isinstance(result, CoroutineType) else result
            if answer:
                return answer
        return await download_func(request)

    async def _process_response(self, response: Response | Request, request: Request) -> Response | Request:
        for method in filter(None, self.methods["process_response"]):
            if isinstance(response, Request):
                break
            result = method(request=request, response=response)
            response = await result if isinstance(result, CoroutineType) else result
        return response


class SlotlessDownloader(Downloader):
    """A downloader without Scrapy's queue for each host, as the host limiter does that job."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.settings, self.signals = crawler, crawler.settings, crawler.signals
        self.slots, self.active, self.total_concurrency, self._slot_gc_loop = {}, set(), 0, None
        self.handlers = DownloadHandlers(crawler)
        self.middleware = _OwnMiddlewares.from_crawler(crawler)

    async def _enqueue_request(self, request: Request) -> Response:
        return await self.handlers.download_request_async(request)


def in_progress(engine: ExecutionEngine) -> Container[Request]:
    """Requests that have left the scheduler, and whose callback or errback has not finished with its output."""
    return engine._slot.inprogress if engine._slot else ()


def is_between_stages(engine: ExecutionEngine, request: Request) -> bool:
    """Whether the downloader has let go of the request without passing it on: a middleware has replaced it."""
    slot = engine.scraper.slot
    return (
        request in in_progress(engine)
        and request not in engine.downloader.active
        and not (slot and request in slot.active)
    )


def abandon_opening(engine: ExecutionEngine) -> None:
    """Spares a spider that never opened from being closed, which would fail in each component and touch its feeds."""
    engine.spider = None


def surround_middlewares(crawler: Crawler, outermost: str, innermost: str) -> None:
    """Add these downloader middlewares if they are missing. The settings are frozen by the time a scheduler opens."""
    manager = crawler.engine.downloader.middleware
    for path in (outermost, innermost):
        kind = load_object(path)
        if any(isinstance(present, kind) for present in manager.middlewares):
            continue
        middleware = build_from_crawler(kind, crawler)
        for name in ("process_request", "process_response", "process_exception"):
            methods, is_first = manager.methods[name], (path == outermost) == (name == "process_request")
            methods.insert(0 if is_first else len(methods), getattr(middleware, name))


async def drop_connections(crawler: Crawler) -> None:
    if crawler.crawling:
        await crawler.engine.downloader.handlers._close()
        await crawler.signals.send_catch_log_async(DROPPING)


async def clear_wreck(crawler: Crawler) -> None:
    """`asyncio.run` ends by cancelling every task, the engine's too, which then cannot stop in the usual way.

    Nothing more is stored, as after a crash. This only spares the program warnings about open connections.
    """
    if not crawler.crawling:
        return
    engine = crawler.engine
    engine.running = False
    engine.downloader.close()
    await asyncio.sleep(WIND_DOWN_SECONDS)
    await drop_connections(crawler)


def wake(engine: ExecutionEngine) -> None:
    if engine._slot and engine.running:  # as it starts, it looks for work by itself
        engine._slot.nextcall.schedule()


def item_pipelines(engine: ExecutionEngine) -> Sequence[Any]:
    return engine.scraper.itemproc.middlewares


def surround_pipelines_closing(
    engine: ExecutionEngine, around: Callable[[Callable[[], Awaitable[None]]], Awaitable[None]]
) -> None:
    """`around` is called in its place. No signal comes just before it, and the engine only logs its failure."""
    pipelines = engine.scraper.itemproc
    pipelines.close_spider_async = partial(around, pipelines.close_spider_async)  # type: ignore[method-assign,assignment]
