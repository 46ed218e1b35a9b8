"""scrapy-playwright's download handler with the guards that it lacks. Every page in a browser is loaded through it.

This module and `transport/playwright_handler.py` override the library's private methods, so its version is bounded.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler

from syndscrapy.browser.process import CLOSE_SECONDS, Launch
from syndscrapy.browser.provider import LazyProvider
from syndscrapy.browser.tunnel import Tunnel
from syndscrapy.errors import BrowserError, RenderError

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext, Page

#: How often a wait for a new page looks whether the browser still answers.
OPEN_SECONDS = 30

Result = TypeVar("Result")


class BrowserLostError(RenderError):
    """The error for a page whose browser died, or stopped answering."""

    retryable = True

    def __init__(self) -> None:
        super().__init__("the browser died twice while it showed this page")


class _Guarded(NamedTuple):
    context: BrowserContext
    tunnel: Tunnel


class _NoStats:
    """Stands in for Scrapy's stats where there is no crawler."""

    def _ignore(self, *arguments: object) -> None:
        pass

    inc_value = get_value = set_value = _ignore


class GuardedPlaywright(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """The library's contexts and pages, with a tunnel for each context and recovery from a lost browser.

    The library's constructor is not run: it demands a reactor, builds Twisted's unguarded handler, and has the driver
    start with the engine.
    """

    def __init__(self, settings: BaseSettings, launch: Callable[[], Launch], stats: Any = None) -> None:
        self.config = Config.from_settings(settings)
        self.config.use_threaded_loop = False  # the tunnels live in this loop
        self.stats: Any = stats or _NoStats()
        self.browser_provider = LazyProvider(launch)
        self.context_launch_lock = asyncio.Lock()
        self.context_wrappers: dict[str, Any] = {}
        if self.config.max_contexts:
            self.context_semaphore = asyncio.Semaphore(self.config.max_contexts)
        self.browser: Browser | None = None
        self._guarded: dict[str, _Guarded] = {}
        self._second_try = asyncio.Lock()

    async def _maybe_launch_browser(self) -> None:
        browser = await self.browser_provider.launch_browser()
        if browser is not self.browser:
            self.browser = browser
            self.stats.inc_value("playwright/browser_count")

    async def _create_browser_context(
        self, name: str, context_kwargs: Mapping[str, Any] | None, spider: Spider | None = None
    ) -> Any:
        tunnel = Tunnel()
        await tunnel.start()
        try:
            options = {**(context_kwargs or {}), "proxy": tunnel.as_proxy()}
            wrapper = await super()._create_browser_context(name, options, spider)
        except BaseException:
            await tunnel.close()
            raise
        self._guarded[name] = _Guarded(wrapper.context, tunnel)
        return wrapper

    def _make_close_browser_context_callback(self, name: str, *facts: object) -> Callable[..., Awaitable[None]]:
        return lambda context: self._forget(name, context)

    async def _forget(self, name: str, context: BrowserContext) -> None:
        """A context that died with its driver sends no event, and one that is late must not take its successor."""
        if name in self._guarded and self._guarded[name].context is context:
            self.context_wrappers.pop(name).semaphore.release()  # whoever waits for a page of it must wake, and fail
            if self.config.max_contexts:
                self.context_semaphore.release()
            await self._guarded.pop(name).tunnel.close()

    def name_of(self, context: BrowserContext) -> str | None:
        return next((name for name, each in self._guarded.items() if each.context is context), None)

    def is_live(self, page: Page) -> bool:
        """False once its browser has been given up, by this crawl or another."""
        return not page.is_closed() and self.browser_provider.process_of(page.context.browser) is not None

    def tunnel_of(self, page: Page) -> Tunnel:
        if (name := self.name_of(page.context)) is None:
            raise BrowserLostError
        return self._guarded[name].tunnel

    async def open_page(self, context: str, options: Mapping[str, Any], spider: Spider | None = None) -> Page:
        """Opens the context too if need be. It may have to wait for other pages or contexts to close."""
        request = Request("about:blank", meta={"playwright_context": context, "playwright_context_kwargs": options})
        opening = asyncio.ensure_future(self._create_page(request, spider))
        try:
            while not (await asyncio.wait([opening], timeout=OPEN_SECONDS))[0]:
                await self._check_for(context)
            page: Page = opening.result()
            return page
        except (BrowserError, RenderError):
            raise
        except Exception:
            await self._check_for(context)
            raise
        finally:
            opening.cancel()

    async def _check_for(self, context: str) -> None:
        if browser := self._guarded[context].context.browser if context in self._guarded else self.browser:
            await self.check(browser)

    async def load(self, request: Request, page: Page) -> Response:
        """Navigate, and apply the request's page methods. Unlike a download, this leaves the HTTP cache on."""
        response: Response = await self._download_request_with_page(request, page, None)
        return response

    async def dispose(self, target: Page | BrowserContext) -> bool:
        """Close it. False if the browser did not obey."""
        try:
            await asyncio.wait_for(target.close(), CLOSE_SECONDS)
        except Exception:
            return False
        return True

    async def check(self, browser: Browser | None, *, has_obeyed: bool = True) -> None:
        """After an error: if the browser is dead or deaf, end it and raise `BrowserLostError`."""
        if self.browser_provider.is_closed:
            raise RenderError("the run has ended", retryable=True)
        process = self.browser_provider.process_of(browser)
        if process and has_obeyed and await process.answers():
            return
        if process:
            await self.browser_provider.discard(process)
        if browser is self.browser:
            self.browser = None
        for name, (context, _) in list(self._guarded.items()):
            if context.browser is browser:
                await self._forget(name, context)
        raise BrowserLostError

    async def with_second_try(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        try:
            return await attempt()
        except BrowserLostError:
            async with self._second_try:  # one at a time, so that a page that kills browsers fails alone
                return await attempt()

    async def close(self) -> None:
        """Pages that are still in the browser fail."""
        self.browser_provider.is_closed = True
        guarded = dict(self._guarded)
        await asyncio.gather(*(each.tunnel.close() for each in guarded.values()))
        await asyncio.gather(*(self.dispose(each.context) for each in guarded.values()))
        await self.browser_provider.close()
