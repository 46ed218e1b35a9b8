"""A crawl's records and changes, a page at a time."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from syndscrapy.records import DONE, NOTABLE, Change, Outcome, Page
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.selection import PageFilter
from syndscrapy.reports.groups import read_groups
from syndscrapy.store.base import Row, Store

STRIDE = 1000

# Inside a JSON string the quotes would be escaped, and no key before this one is the site's to choose.
_OUTCOME = re.compile(r'"outcome":"(\w+)"')


def outcome_of(row: Row) -> str:
    """Without parsing the record."""
    match = _OUTCOME.search(row.json)
    return match[1] if match else "failed"


def is_done(row: Row) -> bool:
    return outcome_of(row) in DONE


@dataclass(frozen=True)
class Selection:
    """A filter on page records, by outcome and by text."""

    outcomes: Collection[Outcome] = ()
    #: Looked for in the URL and the title, in any letter case.
    text: str = ""
    only: PageFilter | None = None

    def __bool__(self) -> bool:
        return bool(self.outcomes or self.text or self.only)

    def takes(self, row: Row) -> bool:
        if self.outcomes and outcome_of(row) not in self.outcomes:
            return False
        if self.only and not self.only.keeps(Page.from_json(row.json)):
            return False
        if not self.text:
            return True
        record = json.loads(row.json)
        return self.text.casefold() in f"{record['url']}\n{record['title'] or ''}".casefold()


class RecordBatch(NamedTuple):
    """One page of a paginated list of records."""

    rows: list[Row]
    #: Of the whole crawl, whatever was selected.
    total: int
    has_more: bool


async def extras_for(store: Store, options: Mapping[str, Any]) -> tuple[str, ...]:
    """The optional parts that an export with these `include_*` options would have."""
    return (await Exporter.of(store, "jsonl", options)).extras


async def count_records(store: Store) -> int:
    stats = await store.stats()
    return stats.done + stats.failed


async def _walk(store: Store, after: int, stride: int, selection: Selection) -> AsyncIterator[Row]:
    while rows := await store.pages(after, stride):
        after = rows[-1].cursor
        for row in filter(selection.takes, rows):
            yield row
        await asyncio.sleep(0)


async def read_record_batch(store: Store, limit: int, after: int, offset: int, selection: Selection) -> RecordBatch:
    """Up to `limit` records, from `offset` records past the cursor `after`."""
    total = await count_records(store)
    if offset and not selection and not await store.pages(total, 1):  # cursors have no gaps, so they are positions
        after, offset = min(after + offset, total), 0
    rows: list[Row] = []
    async for row in _walk(store, after, STRIDE if offset or selection else limit + 1, selection):
        if offset:
            offset -= 1
        elif len(rows) < limit:
            rows.append(row)
        else:
            return RecordBatch(rows, await count_records(store), True)
    return RecordBatch(rows, await count_records(store), False)


async def read_change_batch(store: Store, limit: int, since: int, *, everything: bool) -> tuple[list[Change], bool]:
    """The changes, and whether more follow."""
    changes = await store.changes(since, limit + 1, None if everything else NOTABLE)
    return changes[:limit], len(changes) > limit


async def read_group_batch(
    store: Store, limit: int, since: int, after: int, *, everything: bool
) -> tuple[list[Change], bool]:
    """Like `read_change_batch`, with one row for each edit. `after` is the cursor of the last row already read."""
    rows: list[Change] = []
    async for row in read_groups(store, since, after=after, everything=everything):
        if len(rows) == limit:
            return rows, True
        rows.append(row)
    return rows, False
