"""The tabs in which one crawl's pages are rendered. Each is a context of scrapy-playwright's, with one page."""

from __future__ import annotations

import asyncio
import itertools
import re
import time
from typing import TYPE_CHECKING, Any

from scrapy import Request
from scrapy.settings import Settings
from scrapy_playwright.page import PageMethod

from syndscrapy.browser.deadline import Deadline
from syndscrapy.browser.handler import GuardedPlaywright
from syndscrapy.browser.process import CLOSE_SECONDS, Launch, first_line
from syndscrapy.browser.protocol import Rendered, RenderJob
from syndscrapy.browser.tunnel import traffic_allowance
from syndscrapy.browser.visit import Visit
from syndscrapy.errors import RenderError, SyndscrapyError
from syndscrapy.settings.config import CrawlConfig

if TYPE_CHECKING:
    from playwright.async_api import Page

#: Using a tab again keeps its cache and halves the cost of a page. These limits bound its memory.
PAGES_PER_TAB = 50
TAB_SECONDS = 300

#: A longer history means that a step has led here, and the site may count on what it stored before.
_FORGET = "if (top === self && history.length <= 2) try { name = ''; sessionStorage.clear() } catch {}"
_SETTINGS = {"PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": 1, "PLAYWRIGHT_DOWNLOAD_TIMEOUT": 0}


class Tab:
    """A browser context with its own tunnel, which shows one crawl's pages one at a time."""

    def __init__(self, handler: GuardedPlaywright, page: Page, config: CrawlConfig, job: RenderJob) -> None:
        self._handler = handler
        self.page = page
        self._identity = job.user_agent, job.accept_language
        self._config = config
        self._rendered: Rendered | None = None
        self._pages = 0
        self._is_spoilt = False
        self._opened = time.monotonic()
        page.on("crash", self._spoil)
        page.on("close", self._spoil)

    def _spoil(self, _: object) -> None:
        self._is_spoilt = True

    @property
    def is_reusable(self) -> bool:
        return not self._is_spoilt and self._pages < PAGES_PER_TAB and time.monotonic() - self._opened <= TAB_SECONDS

    def suits(self, job: RenderJob) -> bool:
        return self.is_reusable and not job.fresh and (job.user_agent, job.accept_language) == self._identity

    async def show(self, job: RenderJob) -> Rendered:
        """After an error the tab is good only for closing."""
        tunnel, deadline = self._handler.tunnel_of(self.page), Deadline(self._config.timeout)
        allowance = traffic_allowance(self._config.max_body_bytes)
        tunnel.admit(job.connect, allowance)
        self._rendered = None
        try:
            await deadline.enforce(self.page, self._load(job, deadline), stays_open=True)
        except Exception:
            self._is_spoilt = True
            if not self._rendered:  # otherwise the page was read, and has only resisted being emptied
                raise
        finally:
            await tunnel.cut()
        tunnel.check_allowance(allowance)
        assert self._rendered
        return self._rendered

    async def _load(self, job: RenderJob, deadline: Deadline) -> None:
        page = self.page
        self._pages += 1
        if self._pages == 1:
            await page.add_init_script(_FORGET)
        session = await page.context.new_cdp_session(page)
        visit = Visit(page, session, self._handler.tunnel_of(page), job, self._config, deadline)

        async def read_and_empty(_: Page) -> None:
            self._rendered = await visit.read()
            await self._handler.tunnel_of(page).cut()
            deadline.renew("emptying the tab", CLOSE_SECONDS)
            async with asyncio.timeout(CLOSE_SECONDS):
                await page.goto("about:blank")
                await session.send("Page.resetNavigationHistory")
                await session.detach()
            self._is_spoilt |= len(page.context.pages) > 1  # it has opened windows

        meta = {
            "verbatim_url": True,
            "playwright_include_page": True,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "playwright_page_methods": [PageMethod(read_and_empty)],
        }
        async with visit.prepared():
            await self._handler.load(Request(job.url, meta=meta), page)


class Tabs:
    """A crawl's tabs, which are opened as they are needed and used again while they are fit."""

    def __init__(self, config: CrawlConfig, path: str | None) -> None:
        options = {
            "executable_path": path,
            "chromium_sandbox": not config.browser_no_sandbox,
            "args": ["--disable-gpu"],
        }
        self._handler = GuardedPlaywright(Settings(_SETTINGS), lambda: Launch(options, refuses_popups=True))
        self._config = config
        self._spare: list[Tab] = []
        self._numbers = itertools.count()

    async def show(self, job: RenderJob) -> Rendered:
        try:
            return await self._handler.with_second_try(lambda: self._attempt(job))
        except SyndscrapyError:
            raise
        except Exception as error:
            raise RenderError(f"the browser failed: {first_line(error)}", retryable=True) from error

    async def _attempt(self, job: RenderJob) -> Rendered:
        tab, handler = await self._tab_for(job), self._handler
        context = tab.page.context
        try:
            rendered = await tab.show(job)
        except asyncio.CancelledError:
            await handler.dispose(context)
            raise
        except Exception:
            await handler.check(context.browser, has_obeyed=await handler.dispose(context))
            raise
        if tab.is_reusable:
            self._spare.append(tab)
        else:
            await handler.dispose(context)
        return rendered

    async def _tab_for(self, job: RenderJob) -> Tab:
        while self._spare:
            tab = self._spare.pop()
            if tab.suits(job) and self._handler.is_live(tab.page):
                return tab
            await self._handler.dispose(tab.page.context)
        page = await self._handler.open_page(f"tab {next(self._numbers)}", self._context_options(job))
        return Tab(self._handler, page, self._config, job)

    def _context_options(self, job: RenderJob) -> dict[str, Any]:
        return {
            "user_agent": job.user_agent,
            "locale": re.split("[,;]", job.accept_language)[0].strip() or None,
            "ignore_https_errors": self._config.insecure,
            "accept_downloads": False,
            "service_workers": "block",
            "viewport": {"width": 1280, "height": 800},
        }

    async def close(self) -> None:
        await self._handler.close()
