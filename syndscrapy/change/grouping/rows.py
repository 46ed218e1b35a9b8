"""Turning log entries into rows, one for each edit."""

from collections.abc import Iterable
from typing import Any

from syndscrapy.change.grouping.causes import Causes
from syndscrapy.change.grouping.entries import Entry, Pages
from syndscrapy.change.grouping.moves import join_moves
from syndscrapy.records import NOTABLE, ChangeGroup


def _leaders(entry: Entry) -> list[Entry]:
    """The leading entries that its causes go back to."""
    found, seen, waiting = [], {entry}, list(entry.causes)
    while waiting:
        if (cause := waiting.pop()) in seen:
            continue
        seen.add(cause)
        if cause.leads:
            found.append(cause)
        else:
            waiting += cause.causes
    return found


def _row(leader: Entry, others: Iterable[Entry], cursor: int) -> ChangeGroup:
    also = sorted({other.change.url for other in others} - {leader.change.url})
    kind = "moved" if leader.moved_from else leader.change.change
    fields: dict[str, Any] = vars(leader.change) | {"cursor": cursor, "change": kind}
    return ChangeGroup(**fields, also=also, moved_from=leader.moved_from)


def group(entries: list[Entry], pages: Pages, told: int = 0) -> list[ChangeGroup]:
    """Every entry leads a row, or is in the `also` of each row whose edit it shows.

    Rows rise by cursor, no two have the same, and the last one has the highest of all the entries. Entries up to the
    cursor `told` lead no row, and the edits that they stand for are left out.
    """
    entries = join_moves(entries, pages)
    notable = [entry for entry in entries if entry.moved_from or entry.change.change in NOTABLE]
    causes = Causes(notable, pages, told)
    causes.find()
    for entry in sorted(notable, key=causes.rank):
        entry.leads = entry.leads or not _leaders(entry)  # pages that only point at each other
    followers: dict[Entry, list[Entry]] = {entry: [] for entry in entries if entry.leads}
    cursors = {leader: leader.cursor for leader in followers}
    for entry in notable:
        leaders = _leaders(entry)
        for leader in leaders:
            followers[leader].append(entry)
        if not entry.leads:
            cursors[leaders[0]] = max(cursors[leaders[0]], entry.cursor)
    untold = sorted((leader for leader in followers if leader.cursor > told or not told), key=cursors.__getitem__)
    return [_row(leader, followers[leader], cursors[leader]) for leader in untold]
