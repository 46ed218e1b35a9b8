"""The store on SQLite: one file for each crawl."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from syndscrapy.errors import StoreError, UnknownCrawlError
from syndscrapy.extract.codings import zstd
from syndscrapy.records import DONE, Page, Skip, State, Stats, timestamp, to_json
from syndscrapy.store.base import (
    BATCH,
    SHOWN_SEEDS,
    Capture,
    Catalog,
    KnownUrl,
    Manifest,
    Note,
    Row,
    Stall,
    Store,
    check_crawl_id,
)
from syndscrapy.store.sqlite_file import MIGRATIONS, SqliteFile, create_private
from syndscrapy.store.sqlite_workers import Workers

SUFFIX = ".sqlite3"
PENDING = ("queued", "ready", "delayed", "waiting")

_KNOWN_URL = """
    SELECT urls.*, parents.url AS parent_url, record FROM urls
    LEFT JOIN urls AS parents ON parents.id = urls.parent LEFT JOIN pages ON url_id = urls.id WHERE """


def _counts_as(capture: Capture) -> list[str]:
    page = capture.page
    flags = {
        "pages_done" if page.outcome in DONE else f"failed:{page.cause}": True,
        "duplicates": page.outcome == "duplicate",
        "spider_errors": page.error is not None and page.error.code == "spider_error",
        "needs_browser": page.outcome == "ok" and page.render.needed and page.engine == "http",
        "headers_only": page.outcome == "ok" and capture.headers_only,
    }
    return [name for name, applies in flags.items() if applies]


class SqliteStore(Store):
    def __init__(self, crawl_id: str, file: SqliteFile, clock: Callable[[], float]) -> None:
        self.crawl_id = crawl_id
        self.file = file
        self.clock = clock
        self.workers = Workers(file.path)

    async def manifest(self) -> Manifest:
        with self.file.transaction():
            row = self.file.execute("SELECT * FROM crawl").fetchone()
            seeds = [url for (url,) in self.file.execute("SELECT url FROM seeds LIMIT ?", (SHOWN_SEEDS,))]
            count = self.file.value("SELECT max(position) FROM seeds") or 0
        options = json.loads(row["options"])
        return Manifest(
            self.crawl_id, row["spider"], options, row["state"], row["created_at"], row["revision"], seeds, count
        )

    async def seeds(self) -> list[str]:
        with self.file.transaction():
            return [url for (url,) in self.file.execute("SELECT url FROM seeds ORDER BY position")]

    async def revise(self, options: Mapping[str, Any] | None = None) -> int:
        with self.file.transaction(write=True):
            text = None if options is None else to_json(options)
            self.file.execute("UPDATE crawl SET revision = revision + 1, options = coalesce(?, options)", (text,))
            return int(self.file.value("SELECT revision FROM crawl"))

    async def set_state(self, state: State, only_from: Collection[State]) -> State:
        with self.file.transaction(write=True):
            current: State = self.file.value("SELECT state FROM crawl")
            if current not in only_from:
                return current
            self.file.execute("UPDATE crawl SET state = ?", (state,))
            if state == "cancelled":
                self.drop_frontier()
        return state

    async def is_running(self) -> bool:
        return any(self.workers.presence(name) == "alive" for name in self.workers.names())

    async def stats(self) -> Stats:
        with self.file.transaction():
            counts = dict(self.file.execute("SELECT name, value FROM counters WHERE value ORDER BY value DESC"))
            leases = self.file.execute("SELECT worker, count(*) FROM urls WHERE stage = 'leased' GROUP BY 1").fetchall()
        in_flight = sum(count for worker, count in leases if self.workers.presence(worker) == "alive")
        skipped, failed = (
            {name.removeprefix(prefix): value for name, value in counts.items() if name.startswith(prefix)}
            for prefix in ("skipped:", "failed:")
        )
        plain = ("duplicates", "repeated_links", "retries", "items", "spider_errors", "needs_browser", "headers_only")
        return Stats(
            done=counts.get("pages_done", 0),
            queued=sum(counts.get(stage, 0) for stage in (*PENDING, "leased")) - in_flight,
            in_flight=in_flight,
            failed=sum(failed.values()),
            skipped=sum(skipped.values()),
            skipped_by_reason=skipped,
            failed_by_cause=failed,
            **{name: counts.get(name, 0) for name in plain},
        )

    async def stalls(self, patience: float) -> list[Stall]:
        query = "SELECT * FROM queues WHERE queued + ready > 0 AND (held OR next_at > ?) ORDER BY id"
        with self.file.transaction():
            rows = self.file.execute(query, (self.clock() + patience,)).fetchall()
        return [
            Stall(row["origin"], row["reason"] or "its pace is that slow", None if row["held"] else row["next_at"])
            for row in rows
        ]

    async def pages(self, after: int = 0, limit: int = BATCH) -> list[Row]:
        return self._rows("SELECT cursor, record FROM pages", after, limit)

    async def items(self, after: int = 0, limit: int = BATCH) -> list[Row]:
        return self._rows("SELECT cursor, item FROM items", after, limit)

    def _rows(self, select: str, after: int, limit: int) -> list[Row]:
        with self.file.transaction():
            rows = self.file.execute(f"{select} WHERE cursor > ? ORDER BY cursor LIMIT ?", (after, limit))
            return [Row(*row) for row in rows]

    async def capture(self, cursor: int) -> Capture:
        query = "SELECT pages.*, zstd FROM pages LEFT JOIN bodies ON sha256 = body WHERE cursor = ?"
        with self.file.transaction():
            row = self.file.execute(query, (cursor,)).fetchone()
        if row is None:
            raise StoreError(f"crawl {self.crawl_id} has no page at cursor {cursor}; it may be being retried")
        return Capture(
            Page.from_json(row["record"]),
            [(name, value) for name, value in json.loads(row["headers"])],
            None if row["zstd"] is None else zstd.decompress(row["zstd"]),
            row["encoding"],
            row["fingerprint_version"],
            "headers_only" in json.loads(row["counts_as"]),
        )

    async def lookup(self, key: bytes, url: str | None = None) -> KnownUrl | None:
        with self.file.transaction():
            row = (
                self._known("urls.id = (SELECT owner FROM claims WHERE key = ?)", key)
                or self._known("urls.key = ?", key)
                or (url and self._known("urls.url = ?", url))
            )
        if not row:
            return None
        stage = row["stage"]
        if stage == "leased":
            stage = "in_flight" if self.workers.presence(row["worker"]) == "alive" else "queued"
        return KnownUrl(
            row["url"],
            "queued" if stage in PENDING else stage,
            row["depth"],
            row["parent_url"],
            row["retries"],
            row["reason"] and Skip(row["reason"], row["detail"]),
            row["target"],
            row["record"] and Page.from_json(row["record"]),
        )

    def _known(self, condition: str, value: object) -> sqlite3.Row | None:
        row: sqlite3.Row | None = self.file.execute(_KNOWN_URL + condition, (value,)).fetchone()
        return row

    async def notes(self, kind: str, name: str | None = None) -> dict[str, Any]:
        query = "SELECT name, value FROM notes WHERE kind = :kind" + (" AND name = :name" if name else "")
        with self.file.transaction():
            return {name: json.loads(value) for name, value in self.file.execute(query, {"kind": kind, "name": name})}

    async def put_notes(self, notes: Sequence[Note]) -> None:
        with self.file.transaction(write=True):
            self.insert_notes(notes)

    async def close(self) -> None:
        self.file.close()

    # The frontier calls these inside its own write transactions.

    def insert_page(self, url_id: int, capture: Capture) -> None:
        page, sha256 = capture.page, None
        if capture.body is not None and page.raw_sha256:
            sha256 = bytes.fromhex(page.raw_sha256)
            if not self.file.value("SELECT 1 FROM bodies WHERE sha256 = ?", sha256):
                self.file.execute("INSERT INTO bodies VALUES (?, ?)", (sha256, zstd.compress(capture.body, 1)))
        self.file.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(url_id, page.outcome, page.status, to_json(_counts_as(capture))),
                *(sha256, capture.encoding, capture.fingerprint_version, to_json(capture.headers), page.to_json()),
            ),
        )

    def insert_notes(self, notes: Sequence[Note]) -> None:
        for kind, name, value in notes:
            self.file.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", (kind, name, to_json(value)))

    def add_to_counter(self, name: str, amount: int) -> None:
        if amount:
            self.file.execute(
                "INSERT INTO counters VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
                (name, amount),
            )

    def drop_frontier(self) -> None:
        dead = [name for name in self.lease_holders() if self.workers.presence(name) != "alive"]
        self.file.execute(
            "UPDATE urls SET stage = 'skipped', reason = 'cancelled', detail = 'the crawl was cancelled', charged = 0"
            f" WHERE stage IN {PENDING} OR (stage = 'leased' AND worker IN (SELECT value FROM json_each(?)))",
            (to_json(dead),),
        )

    def lease_holders(self) -> list[str]:
        return [name for (name,) in self.file.execute("SELECT DISTINCT worker FROM urls WHERE stage = 'leased'")]


class SqliteCatalog(Catalog):
    """With no `directory`, crawls are temporary: each ends when its store is closed."""

    def __init__(self, directory: Path | None, clock: Callable[[], float] = time.time) -> None:
        self._directory = directory
        self._clock = clock

    def _path(self, crawl_id: str) -> Path | None:
        return self._directory and self._directory / (check_crawl_id(crawl_id) + SUFFIX)

    def _existing(self, crawl_id: str) -> Path:
        if (path := self._path(crawl_id)) and path.is_file():
            return path
        raise self._unknown(crawl_id)

    def _unknown(self, crawl_id: str) -> UnknownCrawlError:
        hint = "'syndscrapy list' shows those there, and --state-dir looks elsewhere"
        return UnknownCrawlError(f"no crawl {crawl_id!r} in {self._directory}; {hint}")

    async def create(self, crawl_id: str, spider: str, seeds: Sequence[str], options: Mapping[str, Any]) -> Store:
        if path := self._path(crawl_id):
            create_private(path)
        file = SqliteFile(path)
        try:
            with file.transaction():
                file.format()
            file.prepare()
            with file.transaction(write=True):
                if file.migrate() == 0:
                    manifest = (spider, timestamp(), to_json(options))
                    file.execute("INSERT INTO crawl VALUES ('active', 0, ?, ?, ?)", manifest)
                    file.executemany("INSERT INTO seeds VALUES (?, ?)", enumerate(seeds, 1))
        except BaseException:
            file.close()
            raise
        return SqliteStore(crawl_id, file, self._clock)

    async def open(self, crawl_id: str) -> Store:
        file = SqliteFile(self._existing(crawl_id))
        try:
            with file.transaction():
                version = file.format()
            if version == 0:  # its creator died before the first commit
                raise self._unknown(crawl_id)
            file.prepare()
            if version < len(MIGRATIONS):
                with file.transaction(write=True):
                    file.migrate()
        except BaseException:
            file.close()
            raise
        return SqliteStore(crawl_id, file, self._clock)

    async def ids(self) -> list[str]:
        files = self._directory.glob(f"*{SUFFIX}") if self._directory else ()
        return sorted(file.name.removesuffix(SUFFIX) for file in files)

    async def delete(self, crawl_id: str) -> None:
        path = self._existing(crawl_id)
        workers = Workers(path)
        for name in workers.names():
            workers.remove(name)
        try:
            for ending in ("", "-wal", "-shm"):
                path.with_name(path.name + ending).unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"cannot delete {path}: {error.strerror}") from None
