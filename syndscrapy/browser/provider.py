"""Where scrapy-playwright gets its browsers from."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.process import Launch, Process
from syndscrapy.browser.sharing import SharedBrowser
from syndscrapy.errors import RenderError

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext


class LazyProvider:
    """A scrapy-playwright `BrowserProvider` that starts nothing until a page needs it, and replaces a lost driver."""

    def __init__(self, launch: Callable[[], Launch]) -> None:
        self._launch = launch
        self._shared: SharedBrowser | None = None
        self._processes: list[Process] = []
        self._profiles: list[Process] = []
        self.is_closed = False

    async def start(self) -> None:
        pass

    async def launch_browser(self) -> Browser:
        if self.is_closed:
            raise RenderError("the run has ended", retryable=True)
        self._shared = self._shared or SharedBrowser.join(self._launch())
        process = await self._shared.process()
        if process not in self._processes:
            self._processes = [*(each for each in self._processes if not each.is_closed), process]
        return process.browser

    async def launch_persistent_context(self, context_kwargs: dict[str, Any]) -> BrowserContext:
        """A profile folder takes a process of its own."""
        process = Process(self._launch())
        await process.start(context_kwargs)
        self._profiles = [*(each for each in self._profiles if not each.is_closed), process]
        process.profile.on("close", lambda _: process.close())
        return process.profile

    def process_of(self, browser: Browser | None) -> Process | None:
        """None if it has been closed."""
        running = (each for each in (*self._processes, *self._profiles) if not each.is_closed)
        return next((each for each in running if each.browser is browser), None)

    async def discard(self, process: Process) -> None:
        if self._shared:
            await self._shared.discard(process)
        await process.close()

    async def close(self) -> None:
        shared, self._shared, self.is_closed = self._shared, None, True
        await asyncio.gather(*(process.close() for process in self._profiles))
        if shared:
            await shared.leave()
