"""What a run gives a Python caller."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from dataclasses import dataclass, field
from json import loads
from typing import Any, Generic, Self, TypeVar

from syndscrapy.records import NOTABLE, Change, ChangeGroup, Page, Status
from syndscrapy.reports.exports.records import lines_of
from syndscrapy.reports.groups import first_groups
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.api.background import block_on
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Catalog, Row, Store

Record = TypeVar("Record")


async def pages_from(store: Store, rows: list[Row], config: CrawlConfig) -> AsyncIterator[Page]:
    """One at a time, as each may carry its whole content."""
    async for line in lines_of(store, rows, config.extras()):
        yield Page.from_json(line)


class Records(Generic[Record]):
    """A crawl's pages, items or changes, read in batches by `for` or by `async for`, any number of times."""

    def __init__(self, read: Callable[[int], Coroutine[Any, Any, tuple[int, list[Record]]]]) -> None:
        self._read = read

    async def __aiter__(self) -> AsyncIterator[Record]:
        cursor, records = await self._read(0)
        while records:
            for record in records:
                yield record
            cursor, records = await self._read(cursor)

    def __iter__(self) -> Iterator[Record]:
        cursor, records = block_on(self._read(0))
        while records:
            yield from records
            cursor, records = block_on(self._read(cursor))


@dataclass(frozen=True, kw_only=True)
class Run(Status):
    """A crawl's status when the call returned, and the way to its results."""

    _catalog: Catalog = field(repr=False, compare=False)

    @classmethod
    async def _of(cls, catalog: Catalog, store: Store) -> Self:
        return cls(**vars(await read_status(store)), _catalog=catalog)

    @property
    def completed(self) -> bool:
        """Nothing within the budget is left to fetch. `incomplete` names what is missing all the same."""
        return self.state == "completed"

    @property
    def pages(self) -> Records[Page]:
        """Every page record. This and the next three are read in batches, by `for` or by `async for`."""
        return Records(self._pages)

    @property
    def items(self) -> Records[Any]:
        """What an adapter or a spider yielded, as JSON values."""
        return Records(self._items)

    @property
    def changes(self) -> Records[Change]:
        """The pages that rechecks have found new, changed or gone."""
        return Records(self._changes)

    @property
    def grouped_changes(self) -> Records[ChangeGroup]:
        """The same, with one row for each edit."""
        return Records(self._groups)

    async def _groups(self, cursor: int) -> tuple[int, list[ChangeGroup]]:
        async with await self._catalog.open(self.crawl_id) as store:
            groups = await first_groups(store, cursor)
            return groups[-1].cursor if groups else cursor, groups

    async def _changes(self, cursor: int) -> tuple[int, list[Change]]:
        async with await self._catalog.open(self.crawl_id) as store:
            changes = await store.changes(cursor, classes=NOTABLE)
            return changes[-1].cursor if changes else cursor, changes

    async def _pages(self, cursor: int) -> tuple[int, list[Page]]:
        async with await self._catalog.open(self.crawl_id) as store:
            config = CrawlConfig(**(await store.manifest()).options)
            rows = await store.pages(cursor, 20 if config.extras() else 500)
            return rows[-1].cursor if rows else cursor, [page async for page in pages_from(store, rows, config)]

    async def _items(self, cursor: int) -> tuple[int, list[Any]]:
        async with await self._catalog.open(self.crawl_id) as store:
            rows = await store.items(cursor, 500)
            return rows[-1].cursor if rows else cursor, [loads(row.json) for row in rows]
