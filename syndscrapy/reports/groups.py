"""A crawl's change log with one row for each edit."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime, timedelta

from syndscrapy.change.grouping.entries import Entry, PageFacts, entry_of, words_of
from syndscrapy.change.grouping.moves import new_address
from syndscrapy.change.grouping.rows import group
from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.change.targets import steady_url
from syndscrapy.policy.urls import url_key
from syndscrapy.records import NOTABLE, Change, ChangeClass, ChangeGroup, Page
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Store

#: Entries are grouped in batches of at most so many, with so many characters of diffs, made within so long.
BATCH_ENTRIES, BATCH_CHARACTERS, BATCH_TIME = 5000, 20_000_000, timedelta(days=2)
#: For one batch, the text of at most this many pages is read.
MOST_TEXTS = 300
RECENT_ENTRIES = 100
_VERSIONS_BACK = 3


def _is_good(page: Page) -> bool:
    return page.outcome == "ok" and not page.soft_404


class _PageReader:
    """Reads from the store what grouping wants to know of pages."""

    def __init__(self, store: Store, config: CrawlConfig) -> None:
        self._store, self._merges_slash = store, config.merge_trailing_slash
        self.pages: dict[str, PageFacts] = {}

    async def read_record(self, url: str) -> None:
        known = await self._store.lookup(url_key(url, self._merges_slash))
        if known and (page := known.page):
            self.pages[steady_url(url)] = _facts_of(page)

    async def read_text(self, url: str) -> None:
        """Of the last good version, which for a page that is gone lies behind its record."""
        for back in range(_VERSIONS_BACK):
            if not (version := await self._store.version(url_key(url, self._merges_slash), back)):
                return
            if _is_good(page := version.page):
                facts = _facts_of(page)
                if version.body is not None:
                    meaning = read_meaning(version.body, page.content_type, page.final_url, version.encoding, Rules())
                    facts = replace(facts, words=tuple(words_of("\n".join(block.text for block in meaning.blocks))))
                self.pages[steady_url(url)] = facts
                return


def _facts_of(page: Page) -> PageFacts:
    links, original = frozenset(map(steady_url, page.links)), page.duplicate_of and steady_url(page.duplicate_of)
    return PageFacts(page.title, links, page.noindex, original, page.semantic_sha256)


def _texts_wanted(entries: list[Entry]) -> list[str]:
    """Pages that came or went, then those whose links did, and then any that a new page may be a view of."""
    urls = [
        new_address(entry.change) or entry.change.url for entry in entries if not entry.is_edit or entry.change.note
    ]
    have_come_or_gone = bool(urls)
    urls += (url for entry in entries for line in entry.lines for url in line.targets if url in line.fresh)
    urls += (entry.change.url for entry in entries if have_come_or_gone)
    return list({steady_url(url): url for url in urls}.values())


async def group_entries(store: Store, changes: Sequence[Change], told: Sequence[Change] = ()) -> list[ChangeGroup]:
    """Fold entries of the store's log into one row for each edit. Entries that are not `NOTABLE` stay as they are.

    `told` are earlier entries that the reader has had. A page that only shows one of their edits gets no row.
    """
    entries = list(map(entry_of, (*told, *changes)))
    told_cursor = max((change.cursor for change in told), default=0)
    notable = [entry for entry in entries if entry.change.change in NOTABLE or new_address(entry.change)]
    if len({entry.url for entry in notable}) < 2:
        return group(entries, {}, told_cursor)
    reader, texts = _PageReader(store, CrawlConfig(**(await store.manifest()).options)), 0
    for url in {entry.change.url for entry in notable}:
        await reader.read_record(url)
    for url in _texts_wanted(notable):
        await reader.read_text(url)
        await asyncio.sleep(0)
        if (texts := texts + (steady_url(url) in reader.pages)) == MOST_TEXTS:
            break
    return group(entries, reader.pages, told_cursor)


async def recent_entries(store: Store, before: Change) -> list[Change]:
    """The notable entries shortly before that one, whose edits other pages may come to show when they are checked."""
    latest = await store.latest_changes(RECENT_ENTRIES, NOTABLE, before.cursor)
    return [change for change in reversed(latest) if not _are_apart(change, before)]


async def _batches(store: Store, since: int, everything: bool) -> AsyncGenerator[list[Change], None]:
    batch: list[Change] = []
    size = 0
    # A page that was renamed and says what it said before is logged as a change of form.
    classes: tuple[ChangeClass, ...] | None = None if everything else (*NOTABLE, "representation_changed")
    while changes := await store.changes(since, classes=classes):
        since = changes[-1].cursor
        for change in changes:
            if not (everything or change.change in NOTABLE or new_address(change)):
                continue
            if batch and (len(batch) == BATCH_ENTRIES or size > BATCH_CHARACTERS or _are_apart(batch[0], change)):
                yield batch
                batch, size = [], 0
            batch.append(change)
            size += len(change.diff or "")
    if batch:
        yield batch


def _are_apart(first: Change, last: Change) -> bool:
    return datetime.fromisoformat(last.observed_at) - datetime.fromisoformat(first.observed_at) > BATCH_TIME


async def read_groups(
    store: Store, since: int = 0, *, after: int = 0, everything: bool = False
) -> AsyncIterator[ChangeGroup]:
    """The entries after the cursor `since`, as rows that rise by cursor. The last row's cursor is the next `since`.

    To go on from a row in the middle, keep `since` and give that row's cursor as `after`.
    """
    async for batch in _batches(store, since, everything):
        if batch[-1].cursor > after:
            for row in await group_entries(store, batch):
                if row.cursor > after:
                    yield row


async def first_groups(store: Store, since: int = 0) -> list[ChangeGroup]:
    """The rows of the first batch after `since`, for a reader that comes back for more with the last row's cursor."""
    async with aclosing(_batches(store, since, everything=False)) as batches:
        async for batch in batches:
            return await group_entries(store, batch)
    return []
