"""The store on PostgreSQL."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, get_args

from redis.lock import Lock

from syndscrapy.errors import StoreError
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
from syndscrapy.store.counters import stats_from
from syndscrapy.store.damage import FETCH_AGAIN, RESTORE, damaged, if_sound, sound_changes, stored_json
from syndscrapy.store.postgres.batch import (
    ID_BITS,
    IN_RANGE,
    NOW,
    OURS,
    PLACED,
    STAMP,
    Columns,
    CrawlLocation,
    storable,
)
from syndscrapy.store.postgres.clock import LONGEST_WAIT, WAS_AHEAD, rewind
from syndscrapy.store.postgres.migrations import RAISE_FORMAT
from syndscrapy.store.postgres.servers import Result, key_prefix
from syndscrapy.store.postgres.tables import PostgresTables
from syndscrapy.store.postgres.text_index import PostgresTextIndex
from syndscrapy.store.rows import (
    EVIDENCE,
    KNOWN_URL,
    PENDING_URL,
    capture_from,
    is_damaged,
    known_url_from,
    no_page,
    pending_stages,
)

_ALIVE = f"SELECT name FROM workers WHERE {OURS} AND expires > {NOW} AND expires <= {NOW} + {LONGEST_WAIT}"
_OF_KEY = f"url_id = (SELECT id FROM urls WHERE {OURS} AND key = %(key)s)"
_NOTES = f"SELECT name, value FROM notes WHERE {OURS} AND kind = %(kind)s"
_NOTE = _NOTES + " AND md5(name) = md5(%(name)s::text)"
_LARGEST = 2**63 - 1


class PostgresStore(Store):
    """One crawl of a fleet."""

    def __init__(self, location: CrawlLocation, lease_seconds: float, *, patient: bool) -> None:
        self.crawl_id = location.crawl_id
        self.location = location
        self.lease_seconds = lease_seconds
        #: Whether its calls wait out an outage, as those of a running crawl do.
        self.patient = patient

    async def _query(self, query: str, **parameters: Any) -> list[Columns]:
        return await self.location.servers.run(partial(self.location.query, query, **parameters), patient=self.patient)

    async def _crawl(self, columns: str) -> Columns:
        return self.location.one(await self._query(f"SELECT {columns} FROM crawls WHERE {OURS}"))

    async def _write(self, change: Callable[[PostgresTables], Result]) -> Result:
        def transact() -> Result:
            with self.location.transaction() as batch:
                (tables := PostgresTables()).begin(batch)
                return change(tables)

        return await self.location.servers.run(transact, patient=self.patient)

    async def manifest(self) -> Manifest:
        row = await self._crawl(f"*, ARRAY(SELECT url FROM seeds WHERE {OURS} ORDER BY position LIMIT {SHOWN_SEEDS})")
        facts = {name: row[name] for name in ("spider", "state", "created_at", "revision", "seed_count")}
        options = stored_json(row["options"], "the list of options", self.crawl_id)
        return Manifest(self.crawl_id, options=options, seeds=row["array"], **facts)

    async def seeds(self) -> list[str]:
        return [row["url"] for row in await self._query(f"SELECT url FROM seeds WHERE {OURS} ORDER BY position")]

    async def raise_format(self) -> None:
        await self._query(RAISE_FORMAT)

    async def revise(self, options: Mapping[str, Any] | None = None) -> int:
        await self.raise_format()
        update = "UPDATE crawls SET revision = revision + 1, options = coalesce(%(options)s, options)"
        text = None if options is None else to_json(options)
        rows = await self._query(f"{update} WHERE {OURS} RETURNING revision", options=text)
        return int(self.location.one(rows)["revision"])

    async def set_state(self, state: State, only_from: Collection[State]) -> State:
        def change(tables: PostgresTables) -> State:
            header = tables.batch.header
            if header["state"] in only_from:
                header["state"] = state
                if state == "cancelled":
                    tables.drop_frontier()
            current: State = header["state"]
            return current

        if (result := await self._write(change)) == "cancelled":
            with suppress(StoreError):  # what is left in Redis is never read
                await self.location.servers.run(partial(self.location.servers.drop_keys, self.location.token))
        return result

    async def is_running(self) -> bool:
        return bool(await self._query(_ALIVE))

    async def stats(self) -> Stats:
        leased = f"SELECT count(*) FROM urls WHERE {OURS} AND stage = 'leased' AND worker = ANY(ARRAY({_ALIVE}))"
        row = await self._crawl(f"counters, ({leased} AND role = '') AS in_flight")
        return stats_from(dict(sorted(row["counters"].items(), key=lambda pair: -pair[1])), row["in_flight"])

    async def stalls(self, patience: float) -> list[Stall]:
        rest_until = f"CASE WHEN rest_until <= {NOW} + {LONGEST_WAIT} THEN rest_until END"
        until = f"greatest({rest_until}, {NOW} + CASE WHEN delay > %(patience)s THEN delay ELSE 0 END)"
        query = f"SELECT *, {until} AS until FROM origins WHERE {OURS} AND (held OR {until} > {NOW} + %(patience)s)"
        if not (rows := await self._query(query + " ORDER BY origin", patience=float(patience))):
            return []
        query = f"SELECT DISTINCT queue FROM urls WHERE {OURS} AND stage IN {PLACED} AND queue = ANY(%(origins)s)"
        waiting = {row["queue"] for row in await self._query(query, origins=[row["origin"] for row in rows])}
        return [
            Stall(row["origin"], row["reason"] or "its pace is that slow", None if row["held"] else row["until"])
            for row in rows
            if row["origin"] in waiting
        ]

    async def pages(self, after: int = 0, limit: int = BATCH) -> list[Row]:
        return await self._sound_rows("record", "pages", after, limit)

    async def page_cursors(self) -> list[int]:
        return list((await self._crawl(f"ARRAY(SELECT cursor FROM pages WHERE {OURS})"))["array"])

    def text_index(self) -> PostgresTextIndex:
        return PostgresTextIndex(self._query)

    async def items(self, after: int = 0, limit: int = BATCH) -> list[Row]:
        return await self._sound_rows("item", "items", after, limit)

    async def _sound_rows(self, column: str, table: str, after: int, limit: int) -> list[Row]:
        rows = await self._rows(column, table, after, limit)
        for cursor, text in rows:
            if (value := if_sound(json.loads, text)) is None or (table == "pages" and not value):
                url_id = f"SELECT url_id FROM {table} WHERE {OURS} AND cursor = {cursor}"
                url = (await self._crawl(f"(SELECT url FROM urls WHERE id = ({url_id}))"))["url"]
                raise damaged(f"the {column} for {url}", self.crawl_id, FETCH_AGAIN if table == "pages" else RESTORE)
        return rows

    async def damaged_pages(self) -> list[int]:
        columns, found, after = "url_id, record, (SELECT state FROM resources WHERE url_id = pages.url_id)", [], 0
        query = f"SELECT cursor, {columns} FROM pages WHERE {OURS} AND cursor > %(after)s ORDER BY cursor LIMIT {BATCH}"
        while rows := await self._query(query, after=after):
            found += [row["url_id"] for row in rows if is_damaged(row["record"], row["state"])]
            after = rows[-1]["cursor"]
        return found

    async def changes(
        self, after: int = 0, limit: int = BATCH, classes: Collection[ChangeClass] | None = None
    ) -> list[Change]:
        wanted = list(classes or get_args(ChangeClass))
        read = partial(self._rows, "change", "changes", only="class = ANY(%(wanted)s)", wanted=wanted)
        return await sound_changes(read, after, limit)

    async def _rows(
        self, column: str, table: str, after: int, limit: int, only: str = "true", **more: Any
    ) -> list[Row]:
        query = f"SELECT cursor, {column} FROM {table} WHERE {OURS} AND cursor > %(after)s AND {only} ORDER BY cursor"
        rows = await self._query(query + " LIMIT %(limit)s", after=min(after, _LARGEST), limit=limit, **more)
        return [Row(row["cursor"], row[column]) for row in rows]

    async def _capture(self, table: str, condition: str, **parameters: Any) -> Capture | None:
        body = f"(SELECT zstd FROM bodies WHERE {OURS} AND sha256 = body)"
        rows = await self._query(f"SELECT {EVIDENCE}, {body} FROM {table} WHERE {condition}", **parameters)
        return capture_from(rows[0]) if rows else None

    async def capture(self, cursor: int) -> Capture:
        if not (capture := await self._capture("pages", f"{OURS} AND cursor = %(cursor)s", cursor=cursor)):
            raise no_page(self.crawl_id, cursor)
        return capture

    async def version(self, key: bytes, back: int = 0) -> Capture | None:
        if not back:
            return await self._capture("pages", _OF_KEY, key=key)
        return await self._capture("versions", f"{_OF_KEY} ORDER BY -id LIMIT 1 OFFSET %(n)s", key=key, n=back - 1)

    async def latest_changes(self, limit: int, classes: Collection[ChangeClass], before: int = 2**62) -> list[Change]:
        query = f"SELECT cursor, change FROM changes WHERE {OURS} AND cursor < %(before)s AND class = ANY(%(wanted)s)"
        rows = await self._query(
            f"{query} ORDER BY cursor DESC LIMIT %(n)s", before=before, wanted=list(classes), n=limit
        )
        return [Change.from_json(row["change"], row["cursor"]) for row in rows]

    async def reschedule(self, moment: float) -> None:
        update = f"UPDATE resources SET next_at = %(moment)s WHERE {OURS} AND next_at IS NOT NULL"
        await self._write(lambda tables: tables.batch.query(update, moment=float(moment)))

    async def outlook(self) -> Outlook:
        columns = f"min(next_at), coalesce(sum(weight), 0) AS sum, {WAS_AHEAD} AS was_ahead"
        (row,) = await self._query(query := f"SELECT {columns} FROM resources WHERE {OURS}")
        if row["was_ahead"]:
            await self._write(lambda tables: rewind(tables.batch))
            (row,) = await self._query(query)
        return Outlook(row["min"], row["sum"])

    async def prune(self, keep: int) -> int:
        return await self._write(lambda tables: tables.prune(keep))

    async def sitemap_problems(self, limit: int) -> dict[str, str]:
        faulty = f"id {IN_RANGE} AND listing > 0 AND detail IS NOT NULL AND stage = 'done'"
        rows = await self._query(f"SELECT url, detail FROM urls WHERE {faulty} ORDER BY id LIMIT %(n)s", n=limit)
        return {row["url"]: row["detail"] for row in rows}

    async def pending(
        self, after: int = 0, limit: int = BATCH, *, reason: str | None = None, only_skipped: bool = False
    ) -> list[PendingUrl]:
        wanted = f"{pending_stages(only_skipped=only_skipped)} AND (%(reason)s::text IS NULL OR reason = %(reason)s)"
        query = f"{PENDING_URL} id > %(low)s + %(after)s AND id <= %(high)s AND {wanted} ORDER BY id LIMIT %(n)s"
        rows = await self._query(query, after=min(after, 2**ID_BITS), reason=storable(reason), n=limit)
        return [PendingUrl(row.pop("id") % 2**ID_BITS, **row) for row in rows]

    async def lookup(self, key: bytes, url: str | None = None) -> KnownUrl | None:
        conditions = [
            f"urls.id = coalesce((SELECT owner FROM claims WHERE {OURS} AND key = %(key)s),"
            f" (SELECT id FROM urls WHERE {OURS} AND key = %(key)s))"
        ]
        if url:
            slowly = ("urls.url = %(url)s", "urls.target = %(url)s", "strpos(urls.redirects, %(quoted)s) > 0")
            conditions += [f"urls.id = (SELECT min(id) FROM urls WHERE id {IN_RANGE} AND {each})" for each in slowly]
        for condition in conditions:
            for row in await self._query(KNOWN_URL + condition, key=key, url=storable(url), quoted=to_json(url)):
                alive = await self._query(_ALIVE) if row["worker"] else []
                return known_url_from(row, worker_is_alive={"name": row["worker"]} in alive)
        return None

    async def notes(self, kind: str, name: str | None = None) -> dict[str, Any]:
        rows = await self._query(_NOTE if name else _NOTES, kind=kind, name=to_json(name))
        return {
            json.loads(row["name"]): stored_json(row["value"], f"the note on {kind}", self.crawl_id) for row in rows
        }

    async def put_notes(self, notes: Sequence[Note]) -> None:
        if notes:
            await self._write(lambda tables: tables.insert_notes(notes))

    async def change_note(self, kind: str, name: str, change: Callable[[Any], Any]) -> tuple[Any, Any]:
        def rewrite(tables: PostgresTables) -> tuple[Any, Any]:
            rows = tables.batch.query(_NOTE, kind=kind, name=to_json(name))
            old = stored_json(rows[0]["value"], f"the note on {kind}", self.crawl_id) if rows else None
            tables.insert_notes([Note(kind, name, new := change(old))])
            return old, new

        return await self._write(rewrite)

    @asynccontextmanager
    async def lock(self, name: str, *, is_temporary: bool = False) -> AsyncIterator[bool]:
        servers, key = self.location.servers, f"{key_prefix(self.location.token)}duty:{name}"
        lock = Lock(servers.redis_client, key, self.lease_seconds, blocking=False, thread_local=False)

        async def call(step: Callable[[], Result], *, patient: bool = False) -> Result:
            def in_redis() -> Result:
                with servers.redis():
                    return step()

            return await servers.run(in_redis, patient=patient, quick=True)

        async def keep() -> None:
            while True:
                await asyncio.sleep(self.lease_seconds / 4)
                with suppress(StoreError):  # a Redis that restarts forgets who has it
                    await call(lambda: lock.reacquire() if lock.owned() else lock.acquire())

        if not await call(lock.acquire, patient=True):
            yield False
            return
        keeping = asyncio.create_task(keep())
        try:
            yield True
        finally:
            keeping.cancel()
            with suppress(StoreError):
                await call(lock.release)

    async def stamp(self) -> str:
        return str((await self._crawl(f"{STAMP} AS stamp"))["stamp"])

    async def close(self) -> None:
        """The connections belong to the catalog."""
