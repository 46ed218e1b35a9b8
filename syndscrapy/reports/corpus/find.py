"""Searching a crawl's stored pages and documents. Each search first brings the index up to date."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from syndscrapy.errors import OptionError
from syndscrapy.records import from_fields
from syndscrapy.reports.corpus.pages import current_capture, records_after, require_bodies
from syndscrapy.reports.corpus.terms import page_terms, query_terms, snippet
from syndscrapy.reports.exports.records import with_site_extras
from syndscrapy.store.base import Capture, Store
from syndscrapy.store.notes import NoteKind
from syndscrapy.store.text_index import IndexEntry, TextIndex

DEFAULT_HITS, MAX_HITS, MAX_QUERY = 10, 1000, 1000
#: Of one page's text, this many characters are searched.
MAX_TEXT = 5_000_000
#: Raise it when terms are made differently, and each index is then built anew.
INDEX_VERSION = 1

_BATCH_PAGES, _BATCH_CHARACTERS = 200, 1_000_000


@dataclass(frozen=True)
class PageHit:
    """A stored page that a search found. Scores compare only within one search."""

    url: str
    title: str | None
    snippet: str
    score: float


@dataclass(frozen=True)
class _Progress:
    version: int = INDEX_VERSION
    #: The records up to this cursor are indexed.
    cursor: int = 0
    #: The crawl's last cursor and its number of records when stale entries were last dropped.
    swept_cursor: int = 0
    swept_records: int = 0


_PROGRESS = NoteKind[_Progress]("text_index", lambda stored: from_fields(_Progress, stored), vars)


async def _entry(store: Store, cursor: int, capture: Capture) -> IndexEntry:
    page = await with_site_extras(store, capture, ("text",))
    text, title = (page.text or "")[:MAX_TEXT], page.title and page.title.encode(errors="replace").decode()
    return IndexEntry(cursor, page.final_url, title, text, page_terms(title or ""), page_terms(text))


async def _updated_index(store: Store, on_progress: Callable[[int], object]) -> TextIndex:
    """What a killed search had indexed is kept."""
    index, stats = store.text_index(), await store.stats()
    progress = await _PROGRESS.get(store, "progress")
    if not progress or progress.version != INDEX_VERSION:
        await require_bodies(store, "its search index")
        await index.clear()
        await _PROGRESS.put(store, "progress", progress := _Progress())
    entries, size, indexed, cursor = list[IndexEntry](), 0, 0, progress.cursor
    async for cursor, page in records_after(store, progress.cursor):
        if page.outcome == "ok" and (capture := await current_capture(store, cursor)):
            entries.append(await _entry(store, cursor, capture))
            size += len(entries[-1].text)
        if len(entries) >= _BATCH_PAGES or size >= _BATCH_CHARACTERS:
            await index.add(entries)
            await _PROGRESS.put(store, "progress", replace(progress, cursor=cursor))
            on_progress(indexed := indexed + len(entries))
            entries, size = [], 0
    if entries:
        await index.add(entries)
    if (current := _Progress(INDEX_VERSION, cursor, cursor, stats.done + stats.failed)) != progress:
        await index.sweep()
        await _PROGRESS.put(store, "progress", current)
    return index


async def find(
    store: Store,
    words: str,
    limit: int = DEFAULT_HITS,
    offset: int = 0,
    on_progress: Callable[[int], object] = lambda pages: None,
) -> list[PageHit]:
    """The pages that have all of `words` in their title or main content, best first. No character is syntax."""
    if len(words) > MAX_QUERY:
        raise OptionError("words", f"a search has at most {MAX_QUERY:,} characters")
    if not 1 <= limit <= MAX_HITS:
        raise OptionError("limit", f"must be from 1 to {MAX_HITS:,}")
    if offset < 0:
        raise OptionError("offset", "must not be negative")
    if not (terms := query_terms(words)):
        return []
    index = await _updated_index(store, on_progress)
    return [
        PageHit(match.url, match.title, snippet(match.text, terms), float(f"{match.score:.4g}"))
        for match in await index.search(terms, limit, offset)
    ]
