"""The full-text index on SQLite: an FTS5 table in the crawl's file, made by the first search."""

from collections.abc import Sequence

from syndscrapy.store.sqlite.file import SqliteFile
from syndscrapy.store.text_index import MAX_RANKED, IndexEntry, IndexMatch, TextIndex, packed, unpacked

# The `ascii` tokenizer splits at our spaces, and leaves every other character as it is.
_EMPTY = (
    "CREATE TABLE IF NOT EXISTS search_pages (cursor INTEGER PRIMARY KEY, url TEXT NOT NULL, title TEXT, text BLOB)",
    "CREATE INDEX IF NOT EXISTS search_cursors ON search_pages (cursor)",  # for sweeps, which need no text
    "CREATE VIRTUAL TABLE IF NOT EXISTS search_terms USING fts5(title, text, tokenize = 'ascii')",
    "DELETE FROM search_pages",
    "DELETE FROM search_terms",
)
_STALE = "SELECT cursor FROM search_pages WHERE cursor NOT IN (SELECT cursor FROM pages)"
_MATCHES = "SELECT rowid FROM search_terms WHERE search_terms MATCH"
# The + keeps SQLite from running the query again for each row number.
_SEARCH = f"""
    SELECT url, title, text, score FROM (
        SELECT rowid AS cursor, -bm25(search_terms, 5, 1) AS score FROM search_terms
        WHERE search_terms MATCH :query AND (
            coalesce(+rowid < ({_MATCHES} :query LIMIT 1 OFFSET :most), true)
            OR +rowid IN ({_MATCHES} 'title: (' || :query || ')' LIMIT :most)
        )
        ORDER BY score DESC, rowid LIMIT :limit OFFSET :offset
    ) JOIN search_pages USING (cursor) ORDER BY score DESC, cursor"""


class SqliteTextIndex(TextIndex):
    """A crawl's full-text index in FTS5, ranked by BM25."""

    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    async def clear(self) -> None:
        async with self._file.transaction(write=True):
            for statement in _EMPTY:
                self._file.execute(statement)

    async def add(self, entries: Sequence[IndexEntry]) -> None:
        async with self._file.transaction(write=True):
            for entry in entries:
                page = entry.cursor, entry.url, entry.title, packed(entry.text)
                if self._file.execute("INSERT OR IGNORE INTO search_pages VALUES (?, ?, ?, ?)", page).rowcount:
                    terms = entry.cursor, " ".join(entry.title_terms), " ".join(entry.text_terms)
                    self._file.execute("INSERT INTO search_terms (rowid, title, text) VALUES (?, ?, ?)", terms)

    async def sweep(self) -> None:
        async with self._file.transaction():
            stale = [(cursor,) for (cursor,) in self._file.execute(_STALE)]
        for start in range(0, len(stale), 500):  # a running crawl must not wait long for the file
            async with self._file.transaction(write=True):
                self._file.executemany("DELETE FROM search_terms WHERE rowid = ?", stale[start : start + 500])
                self._file.executemany("DELETE FROM search_pages WHERE cursor = ?", stale[start : start + 500])

    async def search(self, terms: Sequence[str], limit: int, offset: int = 0) -> list[IndexMatch]:
        async with self._file.transaction():
            query, most = " ".join(f'"{term}"' for term in terms), max(MAX_RANKED, offset + limit)
            rows = self._file.execute(_SEARCH, {"query": query, "most": most, "limit": limit, "offset": offset})
            return [IndexMatch(url, title, unpacked(text), score) for url, title, text, score in rows]
