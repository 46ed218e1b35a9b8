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
from syndscrapy.core.failures import TimedOutError
from syndscrapy.errors import RenderError, TooLargeError
from syndscrapy.settings.config import CrawlConfig

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, CDPSession, Page

#: Using a tab again keeps its cache and halves the cost of a page. These limits bound its memory.
PAGES_PER_TAB = 50
TAB_SECONDS = 300
OPEN_SECONDS = 60
#: All that a page loads may be this many times `max_body_bytes`, or its default if that is more.
TRAFFIC_FACTOR = 10

_FORGET = "if (top === self) try { name = ''; sessionStorage.clear() } catch {}"


class Tab:
    """A browser context with its own tunnel, which shows one crawl's pages one at a time."""

    def __init__(self, process: Process, config: CrawlConfig, job: RenderJob) -> None:
        self._process = process
        self._identity = job.user_agent, job.accept_language
        self._config = config
        self._tunnel = Tunnel()
        self._context: BrowserContext | None = None
        self._page: Page | None = None
        self._visit: asyncio.Task[Rendered] | None = None
        self._pages = 0
        self.is_spoilt = False
        self._opened = time.monotonic()

    def suits(self, process: Process, job: RenderJob) -> bool:
        is_worn = self._pages >= PAGES_PER_TAB or time.monotonic() - self._opened > TAB_SECONDS
        is_same = (process, (job.user_agent, job.accept_language)) == (self._process, self._identity)
        return is_same and not (is_worn or self.is_spoilt or job.fresh)

    async def _open(self, job: RenderJob) -> Page:
        await self._tunnel.start()
        self._context = await self._process.browser.new_context(
            proxy={"server": self._tunnel.address, "bypass": NO_BYPASS},
            user_agent=job.user_agent,
            locale=re.split("[,;]", job.accept_language)[0].strip() or None,
            ignore_https_errors=self._config.insecure,
            accept_downloads=False,
            service_workers="block",
            viewport={"width": 1280, "height": 800},
        )
        page = await self._context.new_page()
        await page.add_init_script(_FORGET)
        page.on("crash", self._give_up)
        page.on("close", self._give_up)
        return page

    def _give_up(self, _: object) -> None:
        self.is_spoilt = True
        if self._visit:
            self._visit.cancel()

    async def show(self, job: RenderJob) -> Rendered:
        """After an error the tab is good only for `close`."""
        config = self._config
        self._pages += 1
        async with asyncio.timeout(OPEN_SECONDS):
            page = self._page = self._page or await self._open(job)
            session = await page.context.new_cdp_session(page)
        allowance = TRAFFIC_FACTOR * max(config.max_body_bytes, 10 * 2**20)
        self._tunnel.admit(job.connect, allowance)
        # A page that spins or has crashed answers no command, so the deadline is kept out here.
        visit = self._visit = asyncio.ensure_future(Visit(page, session, self._tunnel, job, config).run())
        try:
            await asyncio.wait([visit], timeout=config.timeout + config.wait_ms / 1000)
        finally:
            is_late, self._visit = visit.cancel(), None
            await self._tunnel.cut()
        if is_late:
            raise TimedOutError(f"its scripts did not finish within {config.timeout:g} s; --timeout allows longer")
        if visit.cancelled():
            raise RenderError("the browser's tab crashed", retryable=True)
        rendered = visit.result()
        if self._tunnel.allowance < 0:
            raise TooLargeError(f"its scripts loaded more than {allowance:,} bytes; --max-body-bytes allows more")
        await self._empty(page, session)
        return rendered

    async def _empty(self, page: Page, session: CDPSession) -> None:
        """Ends the page's scripts. If they resist, or have opened windows, the whole tab goes."""
        try:
            async with asyncio.timeout(CLOSE_SECONDS):
                await page.goto("about:blank")
                await session.send("Page.resetNavigationHistory")
                await session.detach()
            self.is_spoilt |= len(page.context.pages) > 1
        except Exception:
            self.is_spoilt = True

    async def close(self) -> bool:
        """False if the browser did not obey."""
        await self._tunnel.close()
        try:
            if self._context:
                await asyncio.wait_for(self._context.close(), CLOSE_SECONDS)
        except Exception:
            return False
        return True
