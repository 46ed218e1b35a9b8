"""Each operation, written once for all front ends. The names in `__all__` are the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from syndscrapy.runtime.crawlers import LocalCrawler, ResumableCrawler
    from syndscrapy.runtime.fleet import ServerRuntime
    from syndscrapy.runtime.results import Records, Run

__all__ = ["LocalCrawler", "Records", "ResumableCrawler", "Run", "ServerRuntime"]

# Loaded on first use: commands that only read a crawl import this package too, and must not wait for Scrapy.
_HOMES = {
    "LocalCrawler": "crawlers",
    "ResumableCrawler": "crawlers",
    "Records": "results",
    "Run": "results",
    "ServerRuntime": "fleet",
}


if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> Any:
        if home := _HOMES.get(name):
            return getattr(import_module(f".{home}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
