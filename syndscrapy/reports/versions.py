"""A page's history: its versions, the words that differ between two, and its numeric fields over time."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from syndscrapy.change.words import Span, word_diff
from syndscrapy.errors import OptionError, StateError
from syndscrapy.policy.urls import url_key
from syndscrapy.records import NOTABLE, Outcome, timestamp
from syndscrapy.reports.history import read_difference, read_version, url_meant
from syndscrapy.store.base import KnownUrl, Store

#: How many of the log's latest entries are searched for a page's values.
SEARCHED_CHANGES = 5000


@dataclass(frozen=True)
class Version:
    """One stored version of a page. The oldest that is kept has the number 1."""

    number: int
    fetched_at: str
    outcome: Outcome
    status: int | None
    title: str | None
    fields: Any


@dataclass(frozen=True)
class PageHistory:
    """A page's versions, newest first, and the values that its numeric fields have had."""

    url: str
    total: int
    versions: list[Version]
    #: By field: each value, oldest first, with the time from which it held. None is for no value.
    values: dict[str, list[tuple[str, float | None]]]
    #: When the page was last read well.
    last_seen_at: str | None


@dataclass(frozen=True)
class WordDifference:
    """Two versions of a page, and how they differ, in lines of [kind, text]."""

    old: Version
    new: Version
    words: list[list[Span]]


async def _known(store: Store, text: str) -> KnownUrl:
    url, options = await url_meant(store, text), (await store.manifest()).options
    known = await store.lookup(url_key(url, options.get("merge_trailing_slash", False)), url)
    if not (known and known.page):
        raise StateError(f"{url} has no stored version")
    return known


async def _version(store: Store, known: KnownUrl, number: int) -> Version:
    page = (await read_version(store, known.url, known.versions + 1 - number)).page
    await asyncio.sleep(0)
    return Version(number, page.fetched_at, page.outcome, page.status, page.title, page.fields)


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


async def _values(store: Store, known: KnownUrl) -> dict[str, list[tuple[str, float | None]]]:
    """From the log, which has the moment when each value was first seen."""
    assert known.page
    start = timestamp(known.resource.first_seen) if known.resource else known.page.fetched_at
    changes = await store.latest_changes(SEARCHED_CHANGES, NOTABLE)
    if len(changes) == SEARCHED_CHANGES:
        start = max(start, changes[-1].observed_at)
    values = defaultdict[str, list[tuple[str, float | None]]](list)
    for change in reversed(changes):
        for name, sides in change.fields.items() if change.url == known.url else ():
            if name not in values:
                values[name].append((start, _number(sides["old"])))
            values[name].append((change.observed_at, _number(sides["new"])))
    for name, value in known.page.fields.items() if isinstance(known.page.fields, dict) else ():
        values.setdefault(name, [(start, _number(value))])
    return {name: points for name, points in values.items() if any(value is not None for _, value in points)}


async def read_history(store: Store, url: str, limit: int, offset: int = 0) -> PageHistory:
    known = await _known(store, url)
    total = known.versions + 1
    versions = [await _version(store, known, number) for number in range(total - offset, 0, -1)[:limit]]
    seen = known.resource.last_seen if known.resource else None
    return PageHistory(known.url, total, versions, await _values(store, known), timestamp(seen) if seen else None)


async def read_word_difference(store: Store, url: str, old: int, new: int) -> WordDifference:
    known = await _known(store, url)
    total = known.versions + 1
    for name, number in (("old", old), ("new", new)):
        if not 1 <= number <= total:
            raise OptionError(name, f"must be a version's number, from 1 to {total:,}")
    diff = (await read_difference(store, known.url, total - old, total - new)).diff
    before, after = await _version(store, known, old), await _version(store, known, new)
    return WordDifference(before, after, word_diff(diff) if diff else [])
