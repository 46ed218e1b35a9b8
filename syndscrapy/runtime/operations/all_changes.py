"""The changes of all crawls, in the order of time."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import get_args

from syndscrapy.errors import OptionError, SyndscrapyError, UnknownCrawlError
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import NOTABLE, Change, ChangeClass, CrawlChange, Status
from syndscrapy.reports.history import read_changes
from syndscrapy.runtime.operations.listing import statuses
from syndscrapy.store.base import BATCH, Catalog, Store

#: Watches of one site that show the same edit this close together share a row.
SAME_EDIT_WITHIN = timedelta(days=1)

#: A row's place in the order: its time, its crawl and its cursor there.
Place = tuple[str, str, int]


@dataclass(frozen=True, kw_only=True)
class ChangeSearch:
    """Which changes are wanted, and in which order."""

    tag: str | None = None
    everything: bool = False
    grouped: bool = False
    newest_first: bool = False
    #: The `next_cursor` of the answer before.
    cursor: str | None = None
    limit: int | None = None


def place_at(cursor: str) -> Place:
    if not (match := re.fullmatch(r"([-0-9T:Z]{20})~([\w.-]+)~(\d{1,18})", cursor)):
        raise OptionError("cursor", "must be the next_cursor of an earlier answer")
    return match[1], match[2], int(match[3])


async def _log(store: Store, search: ChangeSearch) -> AsyncIterator[Change]:
    if search.grouped:
        from syndscrapy.reports.groups import read_groups

        async for group in read_groups(store, everything=search.everything):
            yield group
    elif search.newest_first:
        before, classes = 2**62, get_args(ChangeClass) if search.everything else NOTABLE
        while changes := await store.latest_changes(min(search.limit or BATCH, BATCH), classes, before):
            before = changes[-1].cursor
            for change in changes:
                yield change
    else:
        async for change in read_changes(store, everything=search.everything):
            yield change


def _is_after(place: Place, start: Place | None, search: ChangeSearch) -> bool:
    return start is None or (place < start if search.newest_first else place > start)


async def rows_of(
    store: Store, status: Status, search: ChangeSearch, start: Place | None
) -> list[tuple[Place, CrawlChange]]:
    """Times never run against the log's own order, so that paging misses nothing."""
    rows, moment, latest = [], "", min if search.newest_first and not search.grouped else max
    async for change in _log(store, search):
        moment = latest(moment or change.observed_at, change.observed_at)
        place = moment, store.crawl_id, change.cursor
        if search.grouped or _is_after(place, start, search):
            rows.append((place, CrawlChange(**vars(change), crawl_id=store.crawl_id, crawl_title=status.title)))
        if search.limit and len(rows) > search.limit and not search.grouped:
            break
    return rows


def _time_of(change: Change) -> datetime:
    return datetime.fromisoformat(change.observed_at)


def fold_edits(rows: list[tuple[Place, CrawlChange]]) -> list[tuple[Place, list[CrawlChange]]]:
    """Oldest first. The rows of an edit that several crawls of one site show, and that changed no field, go together.

    The first of them leads, and has the others' pages in `also`.
    """
    kept, known = [], dict[object, list[CrawlChange]]()
    for place, row in sorted(rows, key=lambda each: each[0]):
        folded = [replace(row, also=list(row.also))]
        edits = [line for line in (row.diff or "").splitlines()[2:] if line.startswith(("+", "-"))]
        if edits and row.change == "semantic_changed" and not row.fields:
            key = (origin_of(row.url), *edits)
            lead = known[key][0] if key in known else None
            is_new_page = lead and lead.crawl_id != row.crawl_id and row.url not in (lead.url, *lead.also)
            if lead and is_new_page and _time_of(row) - _time_of(lead) <= SAME_EDIT_WITHIN:
                lead.also.extend(url for url in (row.url, *row.also) if url != lead.url and url not in lead.also)
                known[key].append(row)
                continue
            known[key] = folded
        kept.append((place, folded))
    return kept


async def all_changes(
    catalog: Catalog, search: ChangeSearch, unreadable: Callable[[SyndscrapyError], object]
) -> tuple[list[CrawlChange], str | None]:
    """The rows, and the cursor for those beyond the limit, if there are any."""
    start = place_at(search.cursor) if search.cursor else None
    crawls = [
        each for each in await statuses(catalog, unreadable, search.tag) if each.stats.checks or each.last_change_at
    ]
    rows: list[tuple[Place, CrawlChange]] = []
    for status in sorted(crawls, key=lambda each: each.last_change_at or "", reverse=True):
        is_full = search.limit and len(rows) > search.limit and not search.grouped
        is_too_old = is_full and search.newest_first and (status.last_change_at or "") < rows[-1][0][0]
        if not search.everything and (is_too_old or not status.last_change_at):
            break
        with suppress(UnknownCrawlError):
            async with await catalog.open(status.crawl_id) as store:
                rows += await rows_of(store, status, search, start)
        if search.limit and not search.grouped:
            rows = sorted(rows, key=lambda each: each[0], reverse=search.newest_first)[: search.limit + 1]
    if search.grouped:
        rows = [(place, folded[0]) for place, folded in fold_edits(rows) if _is_after(place, start, search)]
    rows.sort(key=lambda each: each[0], reverse=search.newest_first)
    shown = rows[: search.limit]
    return [row for _, row in shown], "~".join(map(str, shown[-1][0])) if len(rows) > len(shown) else None
