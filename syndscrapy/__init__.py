"""A polite, crash-safe site crawler built on Scrapy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from syndscrapy.errors import SyndscrapyError
from syndscrapy.version import __version__

if TYPE_CHECKING:
    from syndscrapy.addon import Addon
    from syndscrapy.extract.schema_file import read_schema
    from syndscrapy.records import Page
    from syndscrapy.runtime.blocking import crawl, scrape
    from syndscrapy.settings.config import CrawlConfig

__all__ = ["Addon", "CrawlConfig", "Page", "SyndscrapyError", "__version__", "crawl", "read_schema", "scrape"]

# Loaded on first use, so that commands which only read a crawl start without Scrapy.
_HOMES = {
    "Addon": "addon",
    "CrawlConfig": "settings.config",
    "Page": "records",
    "crawl": "runtime.blocking",
    "read_schema": "extract.schema_file",
    "scrape": "runtime.blocking",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
