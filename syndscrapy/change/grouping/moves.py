"""Renames: an address that now redirects to a new one, or a page that is gone while its text turns up elsewhere."""

import re
from collections.abc import Iterator
from dataclasses import replace

from syndscrapy.change.grouping.entries import Entry, PageFacts, Pages, phrases_of
from syndscrapy.change.targets import steady_url
from syndscrapy.policy.urls import split
from syndscrapy.records import Change

#: The share of their phrases that two pages must have in common to be one, and the same if they have one title.
_SAME_TEXT, _SAME_TEXT_AND_TITLE = 0.8, 0.5
#: Beyond this many pairs of a gone and a new page, only equal fingerprints make a rename.
_MOST_PAIRS = 20_000
_REDIRECT_NOTE = re.compile(r"it now leads to (\S+), not (\S+)")


def redirect_note(new_target: str, old_target: str) -> str:
    """The note of a log entry whose page now ends at another address. Stored logs have this wording."""
    return f"it now leads to {new_target}, not {old_target}"


def leads_elsewhere(change: Change) -> bool:
    """Whether the page now ends at another address than before."""
    return bool(_REDIRECT_NOTE.fullmatch(change.note or ""))


def new_address(change: Change) -> str | None:
    """Where a page that used to answer for itself now redirects to, unless only the spelling differs."""
    match = _REDIRECT_NOTE.fullmatch(change.note or "")
    if not match or match[2] != change.url:
        return None
    (*_, path, query), (*_, old_path, old_query) = split(steady_url(match[1])), split(steady_url(change.url))
    return match[1] if (path.rstrip("/"), query) != (old_path.rstrip("/"), old_query) else None


def _matches(gone: list[Entry], new: list[Entry], pages: Pages) -> Iterator[tuple[float, Entry, Entry]]:
    facts = {entry: pages.get(entry.url, PageFacts()) for entry in (*gone, *new)}
    by_fingerprint = {facts[entry].fingerprint: entry for entry in reversed(new) if facts[entry].fingerprint}
    for old in gone:
        if twin := by_fingerprint.get(facts[old].fingerprint):
            yield 1.0, old, twin
    if len(gone) * len(new) > _MOST_PAIRS:
        return
    phrases = {entry: phrases_of(page.words) for entry, page in facts.items()}
    for old in gone:
        for arrival in new:
            shared = len(phrases[old] & phrases[arrival])
            likeness = shared / (len(phrases[old]) + len(phrases[arrival]) - shared or 1)
            has_its_title = facts[old].title and facts[old].title == facts[arrival].title
            if likeness >= (_SAME_TEXT_AND_TITLE if has_its_title else _SAME_TEXT):
                yield likeness, old, arrival


def _renamed(old: Entry, url: str, arrival: Entry | None) -> Entry:
    change = replace((arrival or old).change, url=url, note=None, diff=old.change.diff, fields=old.change.fields)
    cursor = max(old.cursor, arrival.cursor if arrival else 0)
    return Entry(change, [steady_url(url), old.url], old.lines, cursor, moved_from=old.change.url)


def join_moves(entries: list[Entry], pages: Pages) -> list[Entry]:
    """The entries, with the one or two of each rename replaced by a single one."""
    new = {entry.url: entry for entry in entries if entry.change.change == "new"}
    moves, joined = [], set[Entry]()
    for old in entries:
        if url := new_address(old.change):
            arrival = new.pop(steady_url(url), None)
            # With no new page and no diff, it has come to redirect to a page that was there before.
            if arrival or old.change.diff or old.change.change == "representation_changed":
                moves.append(_renamed(old, url, arrival))
                joined |= {old, arrival or old}
    gone = [entry for entry in entries if entry.change.change == "gone"]
    matches = _matches(gone, list(new.values()), pages)
    for _, old, arrival in sorted(matches, key=lambda match: (-match[0], len(match[1].url) + len(match[2].url))):
        if old.url != arrival.url and joined.isdisjoint((old, arrival)):
            moves.append(_renamed(old, arrival.change.url, arrival))
            joined |= {old, arrival}
    return [entry for entry in entries if entry not in joined] + moves
