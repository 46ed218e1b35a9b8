"""Page records on SQLite, with their bodies, earlier versions and changes. The caller holds the transaction."""

import json
from typing import Literal

from syndscrapy.extract.codings import zstd
from syndscrapy.records import NOTABLE, Change, Page, to_json
from syndscrapy.store.base import Capture, Resource
from syndscrapy.store.counters import counts_as
from syndscrapy.store.sqlite_file import SqliteFile

_EVIDENCE = "url_id, counts_as, body, encoding, fingerprint_version, headers, record"
_UNUSED = (
    "NOT EXISTS (SELECT 1 FROM pages WHERE body = sha256) AND NOT EXISTS (SELECT 1 FROM versions WHERE body = sha256)"
)


class Records:
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    def read(self, table: Literal["pages", "versions"], condition: str, *parameters: object) -> Capture | None:
        query = f"SELECT {_EVIDENCE}, zstd FROM {table} LEFT JOIN bodies ON sha256 = body WHERE {condition}"
        if not (row := self._file.execute(query, parameters).fetchone()):
            return None
        return Capture(
            Page.from_json(row["record"]),
            [(name, value) for name, value in json.loads(row["headers"])],
            None if row["zstd"] is None else zstd.decompress(row["zstd"]),
            row["encoding"],
            row["fingerprint_version"],
            "headers_only" in json.loads(row["counts_as"]),
        )

    def insert(self, url_id: int, capture: Capture) -> None:
        page, sha256 = capture.page, None
        if capture.body is not None and page.raw_sha256:
            sha256 = bytes.fromhex(page.raw_sha256)
            if not self._file.value("SELECT 1 FROM bodies WHERE sha256 = ?", sha256):
                self._file.execute("INSERT INTO bodies VALUES (?, ?)", (sha256, zstd.compress(capture.body, 1)))
        self._file.execute(
            f"INSERT INTO pages (outcome, status, {_EVIDENCE}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(page.outcome, page.status, url_id, to_json(counts_as(capture))),
                *(sha256, capture.encoding, capture.fingerprint_version, to_json(capture.headers), page.to_json()),
            ),
        )

    def replace(self, url_id: int, capture: Capture, *, keep_old: bool) -> None:
        """The old record's items go with it."""
        if keep_old:
            self._file.execute(
                f"INSERT INTO versions ({_EVIDENCE}) SELECT {_EVIDENCE} FROM pages WHERE url_id = ? AND outcome = 'ok'",
                (url_id,),
            )
        old_body = self._file.value("SELECT body FROM pages WHERE url_id = ?", url_id)
        self._file.execute("DELETE FROM pages WHERE url_id = ?", (url_id,))
        self._file.execute("DELETE FROM items WHERE url_id = ?", (url_id,))
        self.insert(url_id, capture)
        self._file.execute(f"DELETE FROM bodies WHERE sha256 = ? AND {_UNUSED}", (old_body,))

    def observe(self, url_id: int, resource: Resource, change: Change | None) -> None:
        self._file.execute(
            "INSERT OR REPLACE INTO resources VALUES (?, ?, ?, ?)",
            (url_id, resource.next_at, resource.weight, to_json(resource)),
        )
        if change:
            self._file.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?)", (url_id, change.change, to_json(change)))

    def prune(self, keep: int) -> int:
        def drop(table: str, key: str, condition: str) -> int:
            ranked = f"SELECT {key}, row_number() OVER (PARTITION BY url_id ORDER BY {key} DESC) AS age FROM {table}"
            old = f"SELECT {key} FROM ({ranked} WHERE {condition}) WHERE age > ?"
            return self._file.execute(f"DELETE FROM {table} WHERE {key} IN ({old})", (keep,)).rowcount

        dropped = drop("versions", "id", "true")
        drop("changes", "cursor", f"class NOT IN {NOTABLE}")
        self._file.execute(f"DELETE FROM bodies WHERE {_UNUSED}")
        return dropped
