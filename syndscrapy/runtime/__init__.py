"""Each operation, written once for all front ends. The names in `__all__` are the Python API."""

from typing import TYPE_CHECKING

from syndscrapy.lazy import lazy_names

__all__ = ["LocalCrawler", "Records", "ResumableCrawler", "Run", "ServerRuntime", "search"]

if TYPE_CHECKING:
    from syndscrapy.runtime.api.crawlers import LocalCrawler, ResumableCrawler
    from syndscrapy.runtime.api.fleet import ServerRuntime
    from syndscrapy.runtime.api.results import Records, Run
    from syndscrapy.runtime.operations.searching import search
else:
    __getattr__, __dir__ = lazy_names(
        __name__,
        LocalCrawler="api.crawlers",
        Records="api.results",
        ResumableCrawler="api.crawlers",
        Run="api.results",
        ServerRuntime="api.fleet",
        search="operations.searching",
    )
