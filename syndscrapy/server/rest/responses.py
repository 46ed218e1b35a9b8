"""The shapes of answers that are no record of their own. They type the OpenAPI document."""

from dataclasses import dataclass
from typing import Literal

from syndscrapy.records import Change, Page
from syndscrapy.search.base import Hit


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]
    version: str
    backend: str


@dataclass(frozen=True)
class Results:
    """`total` counts all the crawl's records, whatever the filter."""

    items: list[Page]
    total: int
    next_cursor: str | None


@dataclass(frozen=True)
class Changes:
    items: list[Change]
    next_cursor: str | None


@dataclass(frozen=True)
class SearchHit(Hit):
    """With `scrape`, it has the page's record, or the reason why there is none."""

    page: Page | None = None
    skipped: str | None = None
