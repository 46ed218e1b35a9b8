"""The part of a frontier that is the same wherever its tables are kept."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from syndscrapy.frontier.admission import Admission
from syndscrapy.frontier.base import Entry, Frontier, Item, Lease
from syndscrapy.frontier.reserve import Reserve
from syndscrapy.frontier.settling import Settling
from syndscrapy.records import Skip
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Note
from syndscrapy.store.counters import PAGE, RECHECK
from syndscrapy.store.tables import Tables

ROWS_AT_ONCE = 5000

Result = TypeVar("Result")


class TabledFrontier(Frontier):
    """The base of both frontiers: all that can be written over `Tables`."""

    def __init__(self, tables: Tables, config: CrawlConfig, worker: str) -> None:
        self.config = config
        self.worker = worker
        self._urls = Admission(tables, lambda: self.config)
        self._settling = Settling(self._urls, worker)
        self._reserve = Reserve()

    @abstractmethod
    async def _write(self, change: Callable[[], Result]) -> Result:
        """Run it in one transaction. If that fails, `_urls` must forget what it has seen."""

    @abstractmethod
    async def _damaged_pages(self) -> list[int]:
        """The IDs of URLs whose record or monitoring state cannot be read."""

    def _admit(self, entries: Sequence[Entry], lease: Lease | None, *, wake: bool = False) -> None:
        parent, depth = (self._settling.leased(lease), 1) if lease else (None, 0)
        if parent or not lease:
            self._urls.tables.preload(entry.key for entry in self._urls.unseen(entries, depth))
            self._urls.admit(entries, depth, parent, wake=wake)

    async def add(self, entries: Sequence[Entry], items: Sequence[Item] = (), notes: Sequence[Note] = ()) -> None:
        def store() -> None:
            self._admit(entries, None)
            self._urls.tables.insert_items(items, None)
            self._urls.tables.insert_notes(notes)

        await self._write(store)

    async def add_listed(self, lease: Lease, entries: Sequence[Entry], *, wake: bool = False) -> None:
        await self._write(partial(self._admit, entries, lease, wake=wake))

    def knows(self, key: bytes) -> bool:
        return self._urls.remembers(key)

    async def recheck(self, limit: int | None = None, *, force: bool = False) -> int:
        def queue(most: int) -> int:
            rows = self._urls.tables.due(math.inf if force else self._urls.tables.now(), most)
            for row in rows:
                self._urls.start_over(row, RECHECK)
            return len(rows)

        count = 0
        while limit is None or count < limit:
            most = ROWS_AT_ONCE if limit is None else min(limit - count, ROWS_AT_ONCE)
            count += (queued := await self._write(partial(queue, most)))
            if queued < most:
                break
        return count

    async def reconsider(self, judge: Callable[[str], Skip | None]) -> None:
        after: int | None = 0
        while after is not None:
            after = await self._write(partial(self._urls.reconsider, judge, after, ROWS_AT_ONCE))

    async def forget(self, judge: Callable[[str], Skip | None]) -> int:
        after: int | None = 0
        total = 0
        while after is not None:
            after, count = await self._write(partial(self._settling.forget, judge, after, ROWS_AT_ONCE))
            total += count
        return total

    async def retry_failed(self) -> int:
        damaged = await self._damaged_pages()

        def queue() -> int:
            rows = self._urls.tables.forget_failures(damaged)
            for row in rows:
                self._urls.start_over(row, PAGE)
            return len(rows)

        return await self._write(queue)
