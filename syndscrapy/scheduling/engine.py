"""The only module that touches the internals of Scrapy's engine.

No public hook says that a request is finished, and the engine looks for new work only every five seconds.
tests/scheduling/test_engine_internals.py pins what is relied on here.
"""

import asyncio
from collections.abc import Container, Sequence
from typing import Any

from scrapy import Request
from scrapy.core.downloader import Downloader
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import build_from_crawler, load_object

#: Long enough for the tasks that Scrapy starts in answer to a cancelled download.
WIND_DOWN_SECONDS = 0.25
#: The signal that tells a component with connections of its own, such as a browser, to drop them.
DROPPING = object()


class SlotlessDownloader(Downloader):
    """A downloader without Scrapy's queue for each host, as the host limiter does that job."""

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
