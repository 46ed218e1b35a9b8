"""The built-in renderer. Building it checks that it can work, and costs nothing until the first page."""

import asyncio

from syndscrapy.browser.finding import find_browser
from syndscrapy.browser.process import Process, first_line
from syndscrapy.browser.protocol import Rendered, RenderJob
from syndscrapy.browser.sharing import SharedBrowser
from syndscrapy.browser.tab import Tab
from syndscrapy.errors import FetchError, RenderError
from syndscrapy.settings.config import CrawlConfig

#: A run that has had nothing to render for this long lets the browser go.
IDLE_SECONDS = 60.0


class _BrowserLostError(RenderError):
    retryable = True


class Chromium:
    """The built-in renderer, which shows pages in a shared Chromium process."""

    def __init__(self, config: CrawlConfig) -> None:
        self._config = config
        self._path = find_browser(config.browser_path)
        self._shared: SharedBrowser | None = None
        self._spare: list[Tab] = []
        self._working: set[Tab] = set()
        self._busy = 0
        self._alarm: asyncio.TimerHandle | None = None
        self._releases: set[asyncio.Task[None]] = set()
        self._second_try = asyncio.Lock()

    async def render(self, job: RenderJob) -> Rendered:
        shared = self._shared or SharedBrowser.join(self._path, sandbox=not self._config.browser_no_sandbox)
        self._shared = shared
        self._busy += 1
        self._disarm()
        try:
            return await self._attempt(shared, job)
        except _BrowserLostError:
            async with self._second_try:  # one at a time, so that a page that kills browsers fails alone
                return await self._attempt(shared, job)
        finally:
            self._busy -= 1
            if not self._busy:
                self._alarm = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._release)

    async def _attempt(self, shared: SharedBrowser, job: RenderJob) -> Rendered:
        process = await shared.process()
        tab = await self._tab_for(process, job)
        self._working.add(tab)
        try:
            rendered = await tab.show(job)
        except asyncio.CancelledError:
            await tab.close()
            raise
        except Exception as error:
            if shared is not self._shared:
                raise RenderError("the run has ended", retryable=True) from error
            if not (await tab.close() and await process.answers()):
                await shared.discard(process)
                raise _BrowserLostError("the browser died twice while it showed this page") from error
            if isinstance(error, FetchError):
                raise
            raise RenderError(f"the browser failed: {first_line(error)}", retryable=True) from error
        finally:
            self._working.discard(tab)
        if tab.is_spoilt or shared is not self._shared:
            await tab.close()
        else:
            self._spare.append(tab)
        return rendered

    async def _tab_for(self, process: Process, job: RenderJob) -> Tab:
        while self._spare:
            tab = self._spare.pop()
            if tab.suits(process, job):
                return tab
            await tab.close()
        return Tab(process, self._config, job)

    def _disarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _release(self) -> None:
        shared, tabs = self._shared, [*self._spare, *self._working]
        self._shared, self._spare = None, []
        if shared:
            release = asyncio.ensure_future(_leave(shared, tabs))
            self._releases.add(release)
            release.add_done_callback(self._releases.discard)

    async def close(self) -> None:
        """Pages that are still in the browser fail."""
        self._disarm()
        self._release()
        await asyncio.gather(*self._releases)


async def _leave(shared: SharedBrowser, tabs: list[Tab]) -> None:
    await asyncio.gather(*(tab.close() for tab in tabs))
    await shared.leave()
