"""The inbox: the grouped changes of all crawls, newest first, word by word and with unread marks."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from syndscrapy.change.words import Span, word_diff
from syndscrapy.errors import UnknownCrawlError
from syndscrapy.records import CrawlChange, Status
from syndscrapy.reports.groups import read_groups
from syndscrapy.reports.unread import read_marks, set_marks
from syndscrapy.runtime.operations import lifecycle
from syndscrapy.runtime.operations.all_changes import ChangeSearch, Place, fold_edits, place_at, rows_of
from syndscrapy.runtime.operations.listing import statuses
from syndscrapy.store.base import Catalog

SHOWN_DIFF = 20_000


@dataclass(frozen=True)
class Mark:
    """Names one row of one crawl's grouped changes."""

    crawl_id: str
    cursor: int


@dataclass(frozen=True, kw_only=True)
class InboxItem(CrawlChange):
    """One edit. Its `diff` is given as `words`, in lines of [kind, text]."""

    unread: bool
    #: What to send to mark it: one entry for each crawl that shows the edit.
    marks: list[Mark]
    #: The kinds are `same`, `removed`, `added` and `note`.
    words: list[list[Span]]
    is_cut: bool


@dataclass(frozen=True)
class Inbox:
    """One page of the inbox."""

    items: list[InboxItem]
    next_cursor: str | None


@dataclass(frozen=True, kw_only=True)
class InboxSearch:
    """Which part of the inbox is wanted."""

    crawl_id: str | None = None
    tag: str | None = None
    unread: bool = False
    cursor: str | None = None
    limit: int = 20


async def _changed_crawls(catalog: Catalog, crawl_id: str | None, tag: str | None) -> list[Status]:
    """The one that changed last comes first."""
    if crawl_id:
        return [await lifecycle.status(catalog, crawl_id)]
    changed = [status for status in await statuses(catalog, lambda _: None, tag) if status.last_change_at]
    return sorted(changed, key=lambda status: (status.last_change_at or "", status.crawl_id), reverse=True)


def _item(rows: list[CrawlChange], unread: Collection[Mark]) -> InboxItem:
    lead, marks = rows[0], [Mark(row.crawl_id, row.cursor) for row in rows]
    diff = lead.diff or ""
    return InboxItem(
        **vars(replace(lead, diff=None)),
        unread=any(mark in unread for mark in marks),
        marks=marks,
        words=word_diff(diff[:SHOWN_DIFF]) if diff else [],
        is_cut=len(diff) > SHOWN_DIFF,
    )


async def read_inbox(catalog: Catalog, search: InboxSearch) -> Inbox:
    """It opens only as many crawls as it takes to fill the page."""
    start = place_at(search.cursor) if search.cursor else None
    crawls = await _changed_crawls(catalog, search.crawl_id, search.tag)
    crawls = [status for status in crawls if status.unread or not search.unread]
    rows: list[tuple[Place, CrawlChange]] = []
    edits: list[tuple[Place, list[CrawlChange]]] = []
    unread: set[Mark] = set()
    opened = 0
    while opened < len(crawls):
        for status in crawls[opened : (opened := max(2 * opened, search.limit + 1))]:
            with suppress(UnknownCrawlError):
                async with await catalog.open(status.crawl_id) as store:
                    marks = await read_marks(store)
                    found = await rows_of(store, status, ChangeSearch(grouped=True), None)
                unread.update(Mark(row.crawl_id, row.cursor) for _, row in found if marks.is_unread(row.cursor))
                rows += [(place, row) for place, row in found if not search.unread or marks.is_unread(row.cursor)]
            await asyncio.sleep(0)
        edits = [edit for edit in reversed(fold_edits(rows)) if start is None or edit[0] < start]
        if opened < len(crawls) and len(edits) > search.limit:
            following = crawls[opened]
            if edits[search.limit - 1][0][:2] > (following.last_change_at or "", following.crawl_id):
                break
    shown = edits[: search.limit]
    cursor = "~".join(map(str, shown[-1][0])) if len(edits) > len(shown) else None
    return Inbox([_item(folded, unread) for _, folded in shown], cursor)


async def _mark_crawl(catalog: Catalog, crawl_id: str, cursors: Collection[int], until: str, *, read: bool) -> None:
    async with await catalog.open(crawl_id) as store:
        times = {row.cursor: row.observed_at async for row in read_groups(store)}
        chosen = {cursor for cursor, time in times.items() if cursor in cursors or time <= until}
        await set_marks(store, times, chosen, read=read)
    await asyncio.sleep(0)


async def mark(catalog: Catalog, marks: Iterable[Mark], *, read: bool) -> None:
    cursors = defaultdict[str, set[int]](set)
    for each in marks:
        cursors[each.crawl_id].add(each.cursor)
    for crawl_id, chosen in cursors.items():
        with suppress(UnknownCrawlError):
            await _mark_crawl(catalog, crawl_id, chosen, "", read=read)


async def mark_read_until(catalog: Catalog, until: str, crawl_id: str | None = None, tag: str | None = None) -> None:
    """What was found after `until` stays unread, as the reader cannot have seen it."""
    for status in await _changed_crawls(catalog, crawl_id, tag):
        if status.unread:
            with suppress(UnknownCrawlError):
                await _mark_crawl(catalog, status.crawl_id, (), until, read=True)
