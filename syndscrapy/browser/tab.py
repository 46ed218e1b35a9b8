"""A browser context with its own tunnel. It shows one page at a time, and belongs to one crawl."""

from __future__ import annotations

import asyncio
import re
import time
from typing import TYPE_CHECKING

from syndscrapy.browser.process import CLOSE_SECONDS, NO_BYPASS, Process
from syndscrapy.browser.protocol import Rendered, RenderJob
from syndscrapy.browser.tunnel import Tunnel
from syndscrapy.browser.visit import Visit
from syndscrapy.errors import RenderError, TooLargeError
from syndscrapy.scheduling.failures import TimedOutError
from syndscrapy.settings.config import CrawlConfig

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext

#: A tab is used again for the sake of its cache, but only so often and so long, which bounds its memory.
PAGES_PER_TAB = 50
TAB_SECONDS = 300
OPEN_SECONDS = 60
#: All that a page loads may be this many times `max_body_bytes`, or its default if that is more.
TRAFFIC_FACTOR = 10


class Tab:
    def __init__(self, process: Process, config: CrawlConfig, job: RenderJob) -> None:
        self._process = process
        self._identity = job.user_agent, job.accept_language
        self._config = config
        self._tunnel = Tunnel()
        self._context: BrowserContext | None = None
        self._pages = 0
        self._opened = time.monotonic()

    def suits(self, process: Process, job: RenderJob) -> bool:
        is_worn = self._pages >= PAGES_PER_TAB or time.monotonic() - self._opened > TAB_SECONDS
        is_same = (process, (job.user_agent, job.accept_language)) == (self._process, self._identity)
        return is_same and not (is_worn or job.fresh)

    async def _open(self, job: RenderJob) -> BrowserContext:
        await self._tunnel.start()
        return await self._process.browser.new_context(
            proxy={"server": self._tunnel.address, "bypass": NO_BYPASS},
            user_agent=job.user_agent,
            locale=re.split("[,;]", job.accept_language)[0].strip() or None,
            ignore_https_errors=self._config.insecure,
            accept_downloads=False,
            service_workers="block",
            viewport={"width": 1280, "height": 800},
        )

    async def show(self, job: RenderJob) -> Rendered:
        """After an error the tab is good only for `close`."""
        self._pages += 1
        async with asyncio.timeout(OPEN_SECONDS):
            context = self._context = self._context or await self._open(job)
            page = await context.new_page()
            session = await context.new_cdp_session(page)
        allowance = TRAFFIC_FACTOR * max(self._config.max_body_bytes, 10 * 2**20)
        self._tunnel.admit(job.connect, allowance)
        # A page that spins or has crashed answers no command, so the deadline is kept out here.
        visit = asyncio.ensure_future(Visit(page, session, self._tunnel, job, self._config).run())

        def give_up(_: object) -> None:
            visit.cancel()

        page.on("crash", give_up)
        page.on("close", give_up)
        try:
            await asyncio.wait([visit], timeout=self._config.timeout + self._config.wait_ms / 1000)
        finally:
            is_late = visit.cancel()
            await self._tunnel.cut()
        if is_late:
            raise TimedOutError(
                f"its scripts did not finish within {self._config.timeout:g} s; --timeout allows longer"
            )
        if visit.cancelled():
            raise RenderError("the browser's tab crashed", retryable=True)
        rendered = visit.result()
        if self._tunnel.allowance < 0:
            raise TooLargeError(f"its scripts loaded more than {allowance:,} bytes; --max-body-bytes allows more")
        async with asyncio.timeout(CLOSE_SECONDS):
            for each in context.pages:  # popups too
                await each.close()
        return rendered

    async def close(self) -> bool:
        """False if the browser did not obey."""
        await self._tunnel.close()
        try:
            if self._context:
                await asyncio.wait_for(self._context.close(), CLOSE_SECONDS)
        except Exception:
            return False
        return True
