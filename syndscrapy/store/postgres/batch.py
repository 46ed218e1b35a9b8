"""One transaction on a crawl in PostgreSQL. Its writes are gathered, and sent as one statement.

COPY and `executemany` are avoided: a client that freezes in either keeps its locks despite every timeout.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from syndscrapy.errors import UnknownCrawlError
from syndscrapy.store.postgres.migrations import Connection
from syndscrapy.store.postgres.servers import Servers

ID_BITS = 36
#: Conditions that pick a crawl's rows.
OURS = "crawl = %(crawl)s"
IN_RANGE = "BETWEEN %(low)s AND %(high)s"
#: The stages in which a URL is in Redis too.
PLACED = ("queued", "ready", "delayed")
#: Every write to a crawl updates its row, which gives that a new `xmin`.
STAMP = "token || ' ' || xmin"
NOW = "coalesce(%(now)s::float8, date_part('epoch', clock_timestamp()))"

#: A statement is sent once its bodies reach this size, far below PostgreSQL's limit of 1 GB.
_FLUSH_BYTES = 2**25
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

Columns = dict[str, Any]


def _overwrite(key: str, columns: str) -> str:
    return f"ON CONFLICT ({key}) DO UPDATE SET " + ", ".join(f"{name} = excluded.{name}" for name in columns.split())


_CONFLICTS = {
    "urls": _overwrite(
        "id",
        "tick stage role doubted listed_date queue priority depth parent charged fence retries crashes worker due"
        " waits_for reason detail request target target_key redirects",
    ),
    "notes": _overwrite("crawl, kind, md5(name)", "value"),
    "resources": _overwrite("url_id", "next_at weight state"),
    "workers": _overwrite("crawl, name", "expires"),
    "origins": _overwrite("crawl, md5(origin)", "delay rest_until held reason tick"),
}
_BODIES = "INSERT INTO bodies SELECT %(crawl)s, * FROM unnest(%(sha256)b, %(zstd)b) ON CONFLICT DO NOTHING"
_HEADER = f"UPDATE crawls SET state = %(state)s, serials = %(serials)s, counters = %(counters)s WHERE {OURS}"

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=lambda key: "\\x" + key.hex()).encode


def storable(value: Any) -> Any:
    return _UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _as_json(rows: list[Columns]) -> str:
    text = _encode(rows)
    if "\\u0000" in text or (not text.isascii() and _UNSTORABLE.search(text)):
        return _encode([{name: storable(value) for name, value in row.items()} for row in rows])
    return text


@cache
def _statement(*tables: str) -> str:
    parts = [
        _BODIES
        if table == "bodies"
        else f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, %({table})s)"
        f" {_CONFLICTS.get(table, '')}"
        for table in tables
    ]
    return ("WITH " if parts else "") + ", ".join(f"w{n} AS ({part})" for n, part in enumerate(parts)) + " " + _HEADER


@dataclass(frozen=True)
class CrawlLocation:
    """Where a crawl is in the fleet."""

    servers: Servers
    crawl_id: str
    crawl: int
    token: str

    @property
    def low(self) -> int:
        return self.crawl << ID_BITS

    def parameters(self) -> Columns:
        now = self.servers.clock and self.servers.clock()
        return {"crawl": self.crawl, "low": self.low, "high": self.low + 2**ID_BITS - 1, "now": now}

    def query(self, query: str, **parameters: Any) -> list[Columns]:
        """Outside any transaction."""
        with self.servers.postgres.connection() as connection:
            cursor = connection.execute(query, self.parameters() | parameters)
            return cursor.fetchall() if cursor.description else []

    def one(self, rows: list[Columns]) -> Columns:
        if not rows:
            raise UnknownCrawlError(f"crawl {self.crawl_id!r} has been deleted")
        return rows[0]

    @contextmanager
    def transaction(self) -> Iterator["Batch"]:
        with self.servers.postgres.connection() as connection:
            batch = Batch(self, connection)
            yield batch
            batch.flush()
            connection.execute("COMMIT", prepare=False)


class Batch:
    """One write transaction on a crawl, which holds the crawl's lock and gathers its writes."""

    def __init__(self, location: CrawlLocation, connection: Connection) -> None:
        self.location = location
        self._connection = connection
        self._parameters = location.parameters()
        cursor = connection.execute(
            "BEGIN; SELECT state, revision, serials, counters, date_part('epoch', clock_timestamp()) AS now"
            f" FROM crawls WHERE crawl = {location.crawl} FOR UPDATE",
            prepare=False,
        )
        cursor.nextset()
        self.header = location.one(cursor.fetchall())
        self.now: float = self._parameters["now"] or self.header["now"]
        self.counters = Counter[str](self.header["counters"])
        self._serials = Counter[str](self.header["serials"])
        self._rows: dict[str, dict[Hashable, Columns]] = defaultdict(dict)
        self._bodies: dict[bytes, bytes] = {}
        self._body_bytes = 0
        self._sent = self._header_columns()
        self.last_tick = self._serials["tick"]
        #: This transaction's number, if it has any news for Redis.
        self.tick: int | None = None

    def next(self, serial: str) -> int:
        self._serials[serial] += 1
        return self._serials[serial]

    def stamp(self) -> int:
        self.tick = self.tick or self.next("tick")
        return self.tick

    def put(self, table: str, key: Hashable, row: Columns) -> None:
        row["crawl"] = self.location.crawl
        self._rows[table][key] = row

    def put_body(self, sha256: bytes, packed: bytes) -> None:
        self._bodies[sha256] = packed
        self._body_bytes += len(packed)
        if self._body_bytes > _FLUSH_BYTES:
            self.flush()

    def peek(self, query: str, **parameters: Any) -> list[Columns]:
        """A query that does not see the writes gathered so far."""
        cursor = self._connection.execute(query, self._parameters | parameters)
        return cursor.fetchall() if cursor.description else []

    def query(self, query: str, **parameters: Any) -> list[Columns]:
        if self._rows or self._bodies:
            self.flush()
        return self.peek(query, **parameters)

    def _header_columns(self) -> Columns:
        counters = {name: value for name, value in self.counters.items() if value}
        return {
            "state": self.header["state"],
            "serials": json.dumps(self._serials),
            "counters": json.dumps(counters),
        }

    def flush(self) -> None:
        header = self._header_columns()
        if self._rows or self._bodies or header != self._sent:
            values: Columns = {table: _as_json([*rows.values()]) for table, rows in self._rows.items()}
            statement = _statement(*sorted(values), *["bodies"] * bool(self._bodies))
            self.peek(statement, sha256=[*self._bodies], zstd=[*self._bodies.values()], **values, **header)
            self._rows.clear()
            self._bodies, self._body_bytes, self._sent = {}, 0, header
