"""A crawl's tables on SQLite, where triggers keep the counters. The caller holds the transaction."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

from syndscrapy.records import DONE, NOTABLE, Change, to_json
from syndscrapy.store.base import Capture, Note, Resource
from syndscrapy.store.rows import EVIDENCE, capture_from, packed_body, page_columns, surplus
from syndscrapy.store.sqlite.file import SqliteFile
from syndscrapy.store.tables import NewUrl, Tables, UrlRow

_UNUSED = (
    "NOT EXISTS (SELECT 1 FROM pages WHERE body = sha256) AND NOT EXISTS (SELECT 1 FROM versions WHERE body = sha256)"
)
_KEYS_AT_ONCE = 256
#: What a bound 0 stands for, where it is not 0.
_EMPTY = {"role": "''"} | dict.fromkeys(("request", "listed_date", "parent", "queue", "reason", "detail"), "NULL")
#: Because of the triggers, each statement first saves a copy of every page that it changes.
_URLS_AT_ONCE = 32


@cache
def _url_insertion(rows: int) -> str:
    row = ", ".join(f"coalesce(nullif(?, 0), {_EMPTY[name]})" if name in _EMPTY else "?" for name in NewUrl._fields)
    return f"INSERT INTO urls ({', '.join(NewUrl._fields)}) VALUES {', '.join([f'({row})'] * rows)}"


@cache
def _known(size: int) -> str:
    keys = ", ".join(f"?{number + 1}" for number in range(size))
    return " UNION ALL ".join(f"SELECT key FROM {table} WHERE key IN ({keys})" for table in ("urls", "claims"))


@cache
def _insertion(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


@cache
def _update(*columns: str) -> str:
    return f"UPDATE urls SET {' = ?, '.join(columns)} = ? WHERE id = ?"


class SqliteTables(Tables):
    """The `Tables` of a SQLite file, read and written row by row."""

    def __init__(self, file: SqliteFile, clock: Callable[[], float]) -> None:
        self._file = file
        self._clock = clock

    def now(self) -> float:
        return self._clock()

    def count(self, name: str) -> int:
        return self._file.value("SELECT value FROM counters WHERE name = ?", name) or 0

    def add_to_counter(self, name: str, amount: int) -> None:
        if amount:
            self._file.execute(
                "INSERT INTO counters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
                (name, amount),
            )

    def _urls(self, condition: str, *parameters: object) -> list[UrlRow]:
        return self._file.execute("SELECT * FROM urls WHERE " + condition, parameters).fetchall()

    def unknown(self, keys: Sequence[bytes]) -> set[bytes]:
        unknown = set(keys)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            size = 1 << (len(some) - 1).bit_length()  # a few sizes, whose statements stay compiled
            rows = self._file.execute(_known(size), [*some, *some][:size])
            unknown.difference_update(row[0] for row in rows)
        return unknown

    def by_key(self, key: bytes) -> UrlRow | None:
        row: UrlRow | None = self._file.execute("SELECT * FROM urls WHERE key = ?", (key,)).fetchone()
        return row

    def by_id(self, url_id: int) -> UrlRow:
        return self._urls("id = ?", url_id)[0]

    def url_of(self, url_id: int | None) -> str | None:
        url: str | None = self._file.value("SELECT coalesce(target, url) FROM urls WHERE id = ?", url_id)
        return url

    def waiting_for(self, url_id: int) -> Sequence[UrlRow]:
        return self._urls("stage = 'waiting' AND waits_for = ?", url_id)

    def not_begun(self, after: int, limit: int) -> Sequence[UrlRow]:
        return self._urls("id > ? AND stage IN ('queued', 'skipped') ORDER BY id LIMIT ?", after, limit)

    def due(self, moment: float, limit: int) -> Sequence[UrlRow]:
        query = (
            "SELECT urls.* FROM resources JOIN urls ON id = url_id WHERE next_at <= ? AND stage = 'done'"
            " ORDER BY next_at LIMIT ?"
        )
        rows = self._file.execute(query, (moment, limit)).fetchall()
        self._file.executemany("UPDATE resources SET next_at = NULL WHERE url_id = ?", ((row["id"],) for row in rows))
        return rows

    def forget_failures(self, damaged: Sequence[int]) -> Sequence[UrlRow]:
        failed = (
            f"SELECT url_id FROM pages LEFT JOIN resources USING (url_id) WHERE outcome NOT IN {DONE}"
            """ AND (state IS NULL OR state LIKE '{"standing":"absent"%')"""
        )
        failed += " OR counts_as LIKE '%spider_errors%' AND coalesce(json_extract(state, '$.checks'), 0) = 0"
        faulty = f"stage = 'done' AND (id IN ({failed}) OR (listing AND detail NOT NULL))"
        rows = self._urls(f"({faulty}) OR id IN (SELECT value FROM json_each(?))", to_json(damaged))
        for table in ("items", "pages", "resources"):
            self._file.executemany(f"DELETE FROM {table} WHERE url_id = ?", ((row["id"],) for row in rows))
        return rows

    def queue_for(self, origin: str) -> int:
        if not (queue := self._file.value("SELECT id FROM queues WHERE origin = ?", origin)):
            queue = self._file.execute("INSERT INTO queues (origin) VALUES (?)", (origin,)).lastrowid
        return int(queue)

    def insert(self, urls: Sequence[NewUrl]) -> None:
        start = 0
        while start < len(urls):
            rows = _URLS_AT_ONCE if len(urls) - start >= _URLS_AT_ONCE else 1  # two statements, which stay compiled
            # sqlite3 binds None and booleans slowly, as it searches for an adapter each time.
            values = [value or 0 for url in urls[start : start + rows] for value in url]
            self._file.execute(_url_insertion(rows), values)
            start += rows

    def update(self, row: UrlRow, **columns: Any) -> None:
        self._file.execute(_update(*columns), (*columns.values(), row["id"]))

    def claimant(self, key: bytes) -> UrlRow | None:
        query = "SELECT urls.* FROM claims JOIN urls ON id = owner WHERE claims.key = ?"
        row: UrlRow | None = self._file.execute(query, (key,)).fetchone()
        return row

    def claim(self, key: bytes, owner: int) -> None:
        self._file.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", (key, owner))

    def release(self, key: bytes, owner: int) -> None:
        self._file.execute("DELETE FROM claims WHERE key = ? AND owner = ?", (key, owner))

    def claims_of(self, owner: int) -> list[bytes]:
        return [key for (key,) in self._file.execute("SELECT key FROM claims WHERE owner = ?", (owner,))]

    def record(self, url_id: int) -> str | None:
        record: str | None = self._file.value("SELECT record FROM pages WHERE url_id = ?", url_id)
        return record

    def rewrite_record(self, url_id: int, record: str) -> None:
        self._file.execute("UPDATE pages SET record = ? WHERE url_id = ?", (record, url_id))

    def capture(self, table: Literal["pages", "versions"], condition: str, *parameters: object) -> Capture | None:
        query = f"SELECT {EVIDENCE}, zstd FROM {table} LEFT JOIN bodies ON sha256 = body WHERE {condition}"
        row = self._file.execute(query, parameters).fetchone()
        return capture_from(row) if row else None

    def with_content(self, number: int) -> list[tuple[int, str]]:
        return [*map(tuple, self._file.execute("SELECT url_id, record FROM pages WHERE content = ?", (number,)))]

    def content_of(self, url_id: int) -> int | None:
        number: int | None = self._file.value("SELECT content FROM pages WHERE url_id = ?", url_id)
        return number

    def rewrite_copy(self, url_id: int, record: str, number: int) -> None:
        self._file.execute("UPDATE pages SET record = ?, content = ? WHERE url_id = ?", (record, number, url_id))

    def all_urls(self, after: int, limit: int) -> Sequence[UrlRow]:
        return self._urls("id > ? ORDER BY id LIMIT ?", after, limit)

    def erase(self, url_ids: Sequence[int]) -> None:
        theirs, ids = "url_id IN (SELECT value FROM json_each(?1))", (to_json(url_ids),)
        used = f"SELECT body FROM pages WHERE {theirs} UNION SELECT body FROM versions WHERE {theirs}"
        bodies = [(body,) for (body,) in self._file.execute(used, ids)]
        for table in ("items", "pages", "versions", "resources", "changes"):
            self._file.execute(f"DELETE FROM {table} WHERE {theirs}", ids)
        self._file.executemany(f"DELETE FROM bodies WHERE sha256 = ? AND {_UNUSED}", bodies)

    def insert_page(self, url_id: int, capture: Capture) -> None:
        columns = page_columns(url_id, capture)
        if (sha256 := columns["body"]) and not self._file.value("SELECT 1 FROM bodies WHERE sha256 = ?", sha256):
            self._file.execute("INSERT INTO bodies VALUES (?, ?)", (sha256, packed_body(capture)))
        self._file.execute(_insertion("pages", *columns), (*columns.values(),))

    def replace_page(self, url_id: int, capture: Capture, *, keep_old: bool) -> None:
        if keep_old:
            self._file.execute(
                f"INSERT INTO versions ({EVIDENCE}) SELECT {EVIDENCE} FROM pages WHERE url_id = ? AND outcome = 'ok'",
                (url_id,),
            )
        old_body = self._file.value("SELECT body FROM pages WHERE url_id = ?", url_id)
        self._file.execute("DELETE FROM pages WHERE url_id = ?", (url_id,))
        self._file.execute("DELETE FROM items WHERE url_id = ?", (url_id,))
        self.insert_page(url_id, capture)
        self._file.execute(f"DELETE FROM bodies WHERE sha256 = ? AND {_UNUSED}", (old_body,))

    def resource(self, url_id: int) -> str | None:
        state: str | None = self._file.value("SELECT state FROM resources WHERE url_id = ?", url_id)
        return state

    def observe(self, url_id: int, resource: Resource, change: Change | None) -> int | None:
        self._file.execute(
            "INSERT OR REPLACE INTO resources VALUES (?, ?, ?, ?)",
            (url_id, resource.next_at, resource.weight, to_json(resource)),
        )
        if not change:
            return None
        entry = (url_id, change.change, to_json(change))
        return self._file.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?)", entry).lastrowid

    def wake(self, url_id: int) -> None:
        self._file.execute("UPDATE resources SET next_at = min(next_at, ?) WHERE url_id = ?", (self.now(), url_id))

    def insert_items(self, items: Sequence[tuple[str, bytes | None]], url_id: int | None) -> None:
        if items:
            rows = ((url_id, key, text) for text, key in items)
            self._file.executemany("INSERT OR IGNORE INTO items VALUES (NULL, ?, ?, ?)", rows)

    def insert_notes(self, notes: Sequence[Note]) -> None:
        for kind, name, value in notes:
            self._file.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", (kind, name, to_json(value)))

    def prune(self, keep: int) -> int:
        def drop(table: str, key: str, condition: str) -> int:
            query = f"DELETE FROM {table} WHERE {key} IN ({surplus(table, key, condition)}?)"
            return self._file.execute(query, (keep,)).rowcount

        dropped = drop("versions", "id", "true")
        drop("changes", "cursor", f"class NOT IN {NOTABLE}")
        self._file.execute(f"DELETE FROM bodies WHERE {_UNUSED}")
        return dropped
