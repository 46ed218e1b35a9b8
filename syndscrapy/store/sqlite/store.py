"""The store on SQLite."""

import asyncio
import json
import sqlite3
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, get_args

from syndscrapy.records import Change, ChangeClass, State, Stats, to_json
from syndscrapy.store.base import (
    BATCH,
    SHOWN_SEEDS,
    Capture,
    KnownUrl,
    Manifest,
    Note,
    Outlook,
    PendingUrl,
    Row,
    Stall,
    Store,
)
from syndscrapy.store.counters import PENDING, RECHECK, stats_from
from syndscrapy.store.damage import FETCH_AGAIN, RESTORE, damaged, if_sound, sound_changes, stored_json
from syndscrapy.store.rows import KNOWN_URL, PENDING_URL, is_damaged, known_url_from, no_page, pending_stages
from syndscrapy.store.sqlite.file import SqliteFile
from syndscrapy.store.sqlite.stamps import CLOCK_STEP, stamp_of
from syndscrapy.store.sqlite.tables import SqliteTables
from syndscrapy.store.sqlite.text_index import SqliteTextIndex
from syndscrapy.store.sqlite.workers import Workers, job_lock

_MANIFEST = f"""
    SELECT *, (SELECT max(position) FROM seeds) AS seed_count,
        (SELECT json_group_array(url) FROM (SELECT url FROM seeds ORDER BY position LIMIT {SHOWN_SEEDS})) AS seeds
    FROM crawl"""


class SqliteStore(Store):
    """One crawl, in its SQLite file."""

    def __init__(self, crawl_id: str, file: SqliteFile, clock: Callable[[], float]) -> None:
        self.crawl_id = crawl_id
        self.file = file
        self.clock = clock
        self.tables = SqliteTables(file, clock)
        self.workers = Workers(file.path)

    async def manifest(self) -> Manifest:
        (row,) = await self.file.rows(_MANIFEST)
        seeds, count = json.loads(row["seeds"]), row["seed_count"] or 0
        options = stored_json(row["options"], "the list of options", self.crawl_id)
        return Manifest(
            self.crawl_id, row["spider"], options, row["state"], row["created_at"], row["revision"], seeds, count
        )

    async def seeds(self) -> list[str]:
        async with self.file.transaction():
            return [url for (url,) in self.file.execute("SELECT url FROM seeds ORDER BY position")]

    async def revise(self, options: Mapping[str, Any] | None = None) -> int:
        async with self.file.transaction(write=True):
            self.file.migrate()
            text = None if options is None else to_json(options)
            self.file.execute("UPDATE crawl SET revision = revision + 1, options = coalesce(?, options)", (text,))
            return int(self.file.value("SELECT revision FROM crawl"))

    async def set_state(self, state: State, only_from: Collection[State]) -> State:
        async with self.file.transaction(write=True):
            current: State = self.file.value("SELECT state FROM crawl")
            if current not in only_from:
                return current
            self.file.execute("UPDATE crawl SET state = ?", (state,))
            if state == "cancelled":
                self.drop_frontier()
        return state

    async def is_running(self) -> bool:
        return any(self.workers.is_working(name) for name in self.workers.names())

    async def stats(self) -> Stats:
        async with self.file.transaction():
            counts = dict(self.file.execute("SELECT name, value FROM counters WHERE value ORDER BY value DESC"))
            query = "SELECT worker, count(*) FROM urls WHERE stage = 'leased' AND role = '' GROUP BY 1"
            leases = self.file.execute(query).fetchall() if counts.get("leased") else []
        in_flight = sum(count for worker, count in leases if self.workers.presence(worker) == "alive")
        return stats_from(counts, in_flight)

    async def stalls(self, patience: float) -> list[Stall]:
        query = "SELECT * FROM queues WHERE queued + ready > 0 AND (held OR next_at > ?) ORDER BY id"
        rows = await self.file.rows(query, (self.clock() + patience,))
        return [
            Stall(row["origin"], row["reason"] or "its pace is that slow", None if row["held"] else row["next_at"])
            for row in rows
        ]

    async def pages(self, after: int = 0, limit: int = BATCH) -> list[Row]:
        return await self._rows("record", "pages", after, limit)

    async def page_cursors(self) -> list[int]:
        async with self.file.transaction():
            return [cursor for (cursor,) in self.file.execute("SELECT cursor FROM pages")]

    def text_index(self) -> SqliteTextIndex:
        return SqliteTextIndex(self.file)

    async def items(self, after: int = 0, limit: int = BATCH) -> list[Row]:
        return await self._rows("item", "items", after, limit)

    async def _rows(self, column: str, table: str, after: int, limit: int) -> list[Row]:
        check = f"typeof({column}) = 'text' AND json_valid({column})"
        check += """ AND instr(record, '"outcome":')""" if table == "pages" else ""
        query = f"SELECT cursor, {column}, {check} FROM {table} WHERE cursor > ? ORDER BY cursor LIMIT ?"
        async with self.file.transaction():
            rows = self.file.execute(query, (after, limit)).fetchall()
            for cursor, text, is_sound in rows:
                if not (is_sound or if_sound(json.loads, text)):  # SQLite alone would refuse NaN
                    url = self.file.value(f"SELECT url FROM {table} JOIN urls ON id = url_id WHERE cursor = ?", cursor)
                    fix = FETCH_AGAIN if table == "pages" else RESTORE
                    raise damaged(f"the {column} for {url}", self.crawl_id, fix)
        return [Row(cursor, text) for cursor, text, _ in rows]

    async def damaged_pages(self) -> list[int]:
        query = "SELECT url_id, record, state FROM pages LEFT JOIN resources USING (url_id)"
        async with self.file.transaction():
            return [url_id for url_id, record, state in self.file.execute(query) if is_damaged(record, state)]

    async def capture(self, cursor: int) -> Capture:
        async with self.file.transaction():
            capture = self.tables.capture("pages", "cursor = ?", cursor)
        if capture is None:
            raise no_page(self.crawl_id, cursor)
        return capture

    async def version(self, key: bytes, back: int = 0) -> Capture | None:
        of_url = "url_id = (SELECT id FROM urls WHERE key = ?)"
        async with self.file.transaction():
            if not back:
                return self.tables.capture("pages", of_url, key)
            return self.tables.capture("versions", f"{of_url} ORDER BY id DESC LIMIT 1 OFFSET ?", key, back - 1)

    async def changes(
        self, after: int = 0, limit: int = BATCH, classes: Collection[ChangeClass] | None = None
    ) -> list[Change]:
        query = (
            "SELECT cursor, change FROM changes WHERE cursor > ? AND class IN (SELECT value FROM json_each(?))"
            " ORDER BY cursor LIMIT ?"
        )
        wanted = to_json(list(classes or get_args(ChangeClass)))

        async def read(after: int, limit: int) -> list[Row]:
            async with self.file.transaction():
                return [Row(*row) for row in self.file.execute(query, (after, wanted, limit))]

        return await sound_changes(read, after, limit)

    async def latest_changes(self, limit: int, classes: Collection[ChangeClass], before: int = 2**62) -> list[Change]:
        query = (
            "SELECT cursor, change FROM changes WHERE cursor < ? AND class IN (SELECT value FROM json_each(?))"
            " ORDER BY cursor DESC LIMIT ?"
        )
        async with self.file.transaction():
            rows = self.file.execute(query, (before, to_json(list(classes)), limit))
            return [Change.from_json(text, cursor) for cursor, text in rows]

    async def reschedule(self, moment: float) -> None:
        async with self.file.transaction(write=True):
            self.file.execute("UPDATE resources SET next_at = ? WHERE next_at IS NOT NULL", (moment,))

    async def outlook(self) -> Outlook:
        return Outlook(*(await self.file.rows("SELECT min(next_at), total(weight) FROM resources"))[0])

    async def prune(self, keep: int) -> int:
        async with self.file.transaction(write=True):
            return self.tables.prune(keep)

    async def sitemap_problems(self, limit: int) -> dict[str, str]:
        query = (
            "SELECT url, detail FROM urls WHERE listing AND detail IS NOT NULL AND stage = 'done' ORDER BY id LIMIT ?"
        )
        async with self.file.transaction():
            return dict(self.file.execute(query, (limit,)))

    async def pending(
        self, after: int = 0, limit: int = BATCH, *, reason: str | None = None, only_skipped: bool = False
    ) -> list[PendingUrl]:
        wanted = f"{pending_stages(only_skipped=only_skipped)} AND (?2 IS NULL OR reason = ?2)"
        async with self.file.transaction():
            rows = self.file.execute(f"{PENDING_URL} id > ?1 AND {wanted} ORDER BY id LIMIT ?3", (after, reason, limit))
            return [
                PendingUrl(row["id"], row["url"], row["reason"], row["detail"], row["parent_url"], bool(row["is_new"]))
                for row in rows
            ]

    async def lookup(self, key: bytes, url: str | None = None) -> KnownUrl | None:
        async with self.file.transaction():
            owner = self.file.value("SELECT owner FROM claims WHERE key = ?", key)
            row = (
                (owner and self._known("urls.id = ?", owner))
                or self._known("urls.key = ?", key)
                or (url and self._known("urls.url = ?", url))
                or (url and self._known("urls.target = ?", url))
                or (url and self._known("instr(urls.redirects, ?)", to_json(url)))
            )
        if not row:
            return None
        is_alive = row["stage"] == "leased" and self.workers.presence(row["worker"]) == "alive"
        return known_url_from(row, worker_is_alive=is_alive)

    def _known(self, condition: str, value: object) -> sqlite3.Row | None:
        row: sqlite3.Row | None = self.file.execute(KNOWN_URL + condition, (value,)).fetchone()
        return row

    async def notes(self, kind: str, name: str | None = None) -> dict[str, Any]:
        query = "SELECT name, value FROM notes WHERE kind = :kind" + (" AND name = :name" if name else "")
        rows = await self.file.rows(query, {"kind": kind, "name": name})
        return {name: stored_json(value, f"the note on {kind}", self.crawl_id) for name, value in rows}

    async def put_notes(self, notes: Sequence[Note]) -> None:
        async with self.file.transaction(write=True):
            self.tables.insert_notes(notes)

    async def change_note(self, kind: str, name: str, change: Callable[[Any], Any]) -> tuple[Any, Any]:
        async with self.file.transaction(write=True):
            row = self.file.execute("SELECT value FROM notes WHERE kind = ? AND name = ?", (kind, name)).fetchone()
            old = stored_json(row[0], f"the note on {kind}", self.crawl_id) if row else None
            self.tables.insert_notes([Note(kind, name, new := change(old))])
        return old, new

    @asynccontextmanager
    async def lock(self, name: str, *, is_temporary: bool = False) -> AsyncIterator[bool]:
        with job_lock(self.file.path, name, is_temporary=is_temporary) as is_ours:
            yield is_ours

    async def stamp(self) -> str:
        if await self.file.checkpoint():
            await asyncio.sleep(CLOCK_STEP)
        return stamp_of(str(self.file.path))

    async def close(self) -> None:
        await self.file.close_in_thread()

    # The frontier calls these inside its own write transactions.

    def drop_frontier(self) -> None:
        dead = [name for name in self.lease_holders() if self.workers.presence(name) != "alive"]
        waiting = f"(stage IN {PENDING} OR (stage = 'leased' AND worker IN (SELECT value FROM json_each(?))))"
        for update in (
            f"stage = 'done', role = '' WHERE role = '{RECHECK}' AND",
            "stage = 'skipped', reason = 'cancelled', detail = 'the crawl was cancelled', charged = 0 WHERE",
        ):
            self.file.execute(f"UPDATE urls SET {update} {waiting}", (to_json(dead),))

    def lease_holders(self) -> list[str]:
        return [name for (name,) in self.file.execute("SELECT DISTINCT worker FROM urls WHERE stage = 'leased'")]
