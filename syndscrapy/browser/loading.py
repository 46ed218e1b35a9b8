"""Choosing the renderer. That names code to run, so it is the operator's choice and never a crawl's stored option."""

import os
from collections.abc import Callable
from pkgutil import resolve_name

from syndscrapy.browser.protocol import Renderer
from syndscrapy.errors import BrowserError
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
