"""The built-in renderer. Building it checks that it can work, and costs nothing until the first page."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from syndscrapy.browser.finding import find_browser
from syndscrapy.browser.protocol import Rendered, RenderJob
from syndscrapy.settings.config import CrawlConfig

if TYPE_CHECKING:
    from syndscrapy.browser.tab import Tabs

#: A run that has had nothing to render for this long lets the browser go.
IDLE_SECONDS = 60.0


class Chromium:
    """The built-in renderer, which shows pages in a shared Chromium process."""

    def __init__(self, config: CrawlConfig) -> None:
        self._config = config
        self._path = find_browser(config.browser_path)
        self._tabs: Tabs | None = None
        self._busy = 0
        self._alarm: asyncio.TimerHandle | None = None
        self._releases: set[asyncio.Task[None]] = set()

    async def render(self, job: RenderJob) -> Rendered:
        from syndscrapy.browser.tab import Tabs  # scrapy-playwright is slow to import

        tabs = self._tabs = self._tabs or Tabs(self._config, self._path)
        self._busy += 1
        self._disarm()
        try:
            return await tabs.show(job)
        finally:
            self._busy -= 1
            if not self._busy:
                self._alarm = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._release)

    def _disarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _release(self) -> None:
        tabs, self._tabs = self._tabs, None
        if tabs:
            release = asyncio.ensure_future(tabs.close())
            self._releases.add(release)
            release.add_done_callback(self._releases.discard)

    async def close(self) -> None:
        """Pages that are still in the browser fail."""
        self._disarm()
        self._release()
        await asyncio.gather(*self._releases)
