"""Choosing among a crawl's records: by URL, and without copies."""

import asyncio
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from re import Pattern

from syndscrapy.errors import OptionError
from syndscrapy.records import Page
from syndscrapy.sandbox.patterns import compile_pattern
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import BATCH, Row, Store


def url_pattern(text: str) -> Pattern[str]:
    """The value of `match`, within the limits of `exclude`."""
    try:
        CrawlConfig(exclude=[text])
    except OptionError as error:
        raise OptionError("match", error.problem) from None
    return compile_pattern(text)


@dataclass(frozen=True)
class PageFilter:
    """The records that `--distinct` and `--match` keep."""

    #: Leaves out copies, redirects to pages that have their own record, and soft 404s.
    distinct: bool = False
    #: A regular expression, searched for in the record's `url`.
    match: str | None = None

    def __post_init__(self) -> None:
        self.matches("")

    def __bool__(self) -> bool:
        return self.distinct or bool(self.match)

    @cached_property
    def _pattern(self) -> Pattern[str] | None:
        return url_pattern(self.match) if self.match else None

    @property
    def label(self) -> str:
        """Tells one filter from another, and is empty for none."""
        return f"{self.distinct} {self.match}" if self else ""

    def matches(self, url: str) -> bool:
        return not self._pattern or bool(self._pattern.search(url))

    def keeps(self, page: Page) -> bool:
        is_repeat = page.duplicate_of or page.soft_404 or page.outcome == "duplicate"
        return not (self.distinct and is_repeat) and self.matches(page.url)

    def applied_to(self, store: Store) -> Store:
        """The same open store, giving only these pages to whatever reads them."""

        async def pages(after: int = 0, limit: int = BATCH) -> list[Row]:
            while rows := await store.pages(after, limit):
                if kept := [row for row in rows if self.keeps(Page.from_json(row.json))]:
                    return kept
                after = rows[-1].cursor
                await asyncio.sleep(0)
            return []

        if not self:
            return store
        narrowed = copy(store)
        narrowed.pages = pages  # type: ignore[method-assign]
        return narrowed
