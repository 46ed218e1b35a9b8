"""Web search, through one small protocol."""

from syndscrapy.search.base import Hit, Provider, SearchError

__all__ = ["Hit", "Provider", "SearchError"]
