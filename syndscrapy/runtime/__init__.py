"""Each operation, written once for all front ends. The names in `__all__` are the Python API."""

from typing import TYPE_CHECKING

from syndscrapy.lazy import lazy_names

__all__ = ["LocalCrawler", "Records", "ResumableCrawler", "Run", "ServerRuntime", "search"]

if TYPE_CHECKING:
    from syndscrapy.runtime.crawlers import LocalCrawler, ResumableCrawler
    from syndscrapy.runtime.fleet import ServerRuntime
    from syndscrapy.runtime.results import Records, Run
    from syndscrapy.runtime.searching import search
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        LocalCrawler="crawlers",
        Records="results",
        ResumableCrawler="crawlers",
        Run="results",
        ServerRuntime="fleet",
        search="searching",
    )
