"""Choosing the renderer. That names code to run, so it is the operator's choice and never a crawl's stored option."""

import os
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Self

from scrapy import signals

from syndscrapy.browser.protocol import Renderer
from syndscrapy.core.services import Services
from syndscrapy.errors import BrowserError
from syndscrapy.scheduling.engine import DROPPING
from syndscrapy.settings.config import CrawlConfig

SETTING = "SYNDSCRAPY_BROWSER_RENDERER"


def load_renderer(config: CrawlConfig, given: str | Callable[[CrawlConfig], Renderer] | None = None) -> Renderer:
    """`given` is the Scrapy setting, which outranks the environment variable."""
    if not (given := given or os.environ.get(SETTING)):
        from syndscrapy.browser.chromium import Chromium

        return Chromium(config)
    try:
        build: Callable[[CrawlConfig], Renderer] = resolve_name(given) if isinstance(given, str) else given
    except (ImportError, AttributeError, ValueError) as error:
        raise BrowserError(f"{SETTING} cannot be loaded ({error}); write it as MODULE:CLASS") from None
    return build(config)


class RunRenderer:
    """The renderer of one run, which pages and a sign-in share. It is built on first need, and closed with the run."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._renderer: Renderer | None = None
        #: By origin: what a sign-in has left in the browser's storage.
        self.storage: dict[str, Mapping[str, Mapping[str, str]]] = {}
        services.crawler.signals.connect(self._close, signals.spider_closed)
        services.crawler.signals.connect(self._close, DROPPING)

    @classmethod
    def of(cls, services: Services) -> Self:
        return services.shared(cls)

    def get(self) -> Renderer:
        config, settings = self._services.config, self._services.crawler.settings
        self._renderer = self._renderer or load_renderer(config, settings.get(SETTING))
        return self._renderer

    async def _close(self) -> None:
        renderer, self._renderer = self._renderer, None
        if renderer:
            await renderer.close()
