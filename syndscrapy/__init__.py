"""A polite, crash-safe site crawler built on Scrapy."""

from typing import TYPE_CHECKING

from syndscrapy.errors import SyndscrapyError
from syndscrapy.lazy import lazy_names
from syndscrapy.version import __version__

__all__ = ["Addon", "CrawlConfig", "Page", "SyndscrapyError", "__version__", "crawl", "read_schema", "scrape"]

if TYPE_CHECKING:
    from syndscrapy.addon import Addon
    from syndscrapy.inputs.schema_file import read_schema
    from syndscrapy.records import Page
    from syndscrapy.runtime.api.blocking import crawl, scrape
    from syndscrapy.settings.config import CrawlConfig
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        Addon="addon",
        CrawlConfig="settings.config",
        Page="records",
        crawl="runtime.api.blocking",
        read_schema="inputs.schema_file",
        scrape="runtime.api.blocking",
    )
