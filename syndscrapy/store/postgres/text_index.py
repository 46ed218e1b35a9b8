"""The full-text index on PostgreSQL: a `tsvector` for each page, written as it is so that no parser reads it."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence

from syndscrapy.store.postgres.batch import OURS, Columns, storable
from syndscrapy.store.text_index import MAX_RANKED, IndexEntry, IndexMatch, TextIndex, packed, unpacked

#: A `tsvector` has under 1 MiB. More uses of a term would hardly move its rank.
_MAX_BYTES, _MAX_USES = 1_000_000, 12

_ADD = """
    INSERT INTO search_pages SELECT %(crawl)s, cursor, url, title, text, terms::tsvector
    FROM unnest(%(cursors)b::bigint[], %(urls)b::text[], %(titles)b::text[], %(texts)b::bytea[], %(terms)b::text[])
        AS given (cursor, url, title, text, terms)
    ON CONFLICT DO NOTHING"""
_SWEEP = f"""
    DELETE FROM search_pages WHERE {OURS} AND cursor IN (
        SELECT cursor FROM search_pages WHERE {OURS} EXCEPT SELECT cursor FROM pages WHERE {OURS}
    )"""
# Ranked by the query for any term, which counts uses. The one for all terms would go by their distance.
_RANKED = f"SELECT cursor, ts_rank(terms, %(any)s::tsquery, 1) AS score FROM search_pages WHERE {OURS} AND terms @@"
_SEARCH = f"""
    SELECT url, title, text, score FROM (
        ({_RANKED} %(all)s::tsquery LIMIT %(most)s) UNION ({_RANKED} %(in_title)s::tsquery LIMIT %(most)s)
        ORDER BY score DESC, cursor LIMIT %(limit)s OFFSET %(offset)s
    ) AS best JOIN search_pages USING (cursor) WHERE {OURS} ORDER BY score DESC, cursor"""
#: A title's terms are kept a second time with this before them, as a GIN index does not hold weights.
_IN_TITLE = "^"


def _vector(entry: IndexEntry) -> str:
    """Each term with a made-up position for each use, those in the title marked with the weight A."""
    uses = defaultdict[str, list[str]](list)
    marked = [_IN_TITLE + term for term in entry.title_terms]
    for weight, terms in (("A", entry.title_terms), ("", marked), ("", entry.text_terms)):
        for term in terms:
            if len(places := uses[term]) < _MAX_USES:
                places.append(f"{len(places) + 1}{weight}")
    lexemes, size = [], 0
    for term, places in uses.items():
        if (size := size + len(term.encode()) + 2 * len(places) + 8) > _MAX_BYTES:
            break
        lexemes.append(f"'{term}':{','.join(places)}")
    return " ".join(lexemes)


class PostgresTextIndex(TextIndex):
    """A crawl's rows of the fleet's full-text index, ranked by `ts_rank`."""

    def __init__(self, query: Callable[..., Awaitable[list[Columns]]]) -> None:
        self._query = query

    async def clear(self) -> None:
        await self._query(f"DELETE FROM search_pages WHERE {OURS}")

    async def add(self, entries: Sequence[IndexEntry]) -> None:
        await self._query(
            _ADD,
            cursors=[entry.cursor for entry in entries],
            urls=[storable(entry.url) for entry in entries],
            titles=[storable(entry.title or "") for entry in entries],
            texts=[packed(entry.text) for entry in entries],
            terms=[_vector(entry) for entry in entries],
        )

    async def sweep(self) -> None:
        await self._query(_SWEEP)

    async def search(self, terms: Sequence[str], limit: int, offset: int = 0) -> list[IndexMatch]:
        quoted = [f"'{term}'" for term in terms]
        queries = {"all": " & ".join(quoted), "any": " | ".join(quoted)}
        queries["in_title"] = " & ".join(f"'{_IN_TITLE}{term}'" for term in terms)
        most = max(MAX_RANKED, offset + limit)
        rows = await self._query(_SEARCH, **queries, most=most, limit=limit, offset=offset)
        return [IndexMatch(row["url"], row["title"] or None, unpacked(row["text"]), row["score"]) for row in rows]
