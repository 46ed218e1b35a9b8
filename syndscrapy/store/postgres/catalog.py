"""All the crawls of a fleet."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from syndscrapy.errors import StoreError, UnknownCrawlError
from syndscrapy.records import timestamp, to_json
from syndscrapy.store.base import LEASE_SECONDS, Catalog, check_crawl_id
from syndscrapy.store.postgres.batch import IN_RANGE, OURS, STAMP, Columns, CrawlLocation
from syndscrapy.store.postgres.migrations import RAISE_FORMAT
from syndscrapy.store.postgres.pool import MAX_IDLE_SECONDS
from syndscrapy.store.postgres.servers import Servers
from syndscrapy.store.postgres.store import PostgresStore

_CREATE = """
    WITH made AS (
        INSERT INTO crawls (crawl_id, spider, created_at, options, seed_count)
        SELECT %(id)s, %(spider)s, %(created_at)s, %(options)s, %(count)s
        WHERE NOT EXISTS (SELECT FROM crawls WHERE crawl_id = %(id)s) ON CONFLICT DO NOTHING RETURNING crawl
    )
    INSERT INTO seeds SELECT crawl, position, url
    FROM made, json_array_elements_text(%(seeds)s) WITH ORDINALITY AS given (url, position)"""
_SUMMARIES = "syndscrapy:summaries"
_BY_CRAWL = ("seeds", "notes", "workers", "origins", "claims", "pages", "resources", "changes", "bodies", "items")


class PostgresCatalog(Catalog):
    """The crawls of a fleet. If `patient`, it and its stores wait out an outage."""

    label, has_workers = "fleet", True

    def __init__(self, servers: Servers, lease_seconds: float = LEASE_SECONDS, *, patient: bool = False) -> None:
        self.servers = servers
        self.lease_seconds = lease_seconds
        self._patient = patient
        # A frozen worker must let go of a crawl's lock before the leases of those who wait for it run out.
        servers.postgres.idle_seconds = min(lease_seconds / 2, MAX_IDLE_SECONDS)

    async def _query(self, query: str, **parameters: Any) -> list[Columns]:
        nowhere = CrawlLocation(self.servers, "", 0, "")
        return await self.servers.run(lambda: nowhere.query(query, **parameters), patient=self._patient)

    async def create(
        self, crawl_id: str, spider: str, seeds: Sequence[str], options: Mapping[str, Any]
    ) -> PostgresStore:
        check_crawl_id(crawl_id)
        await self.servers.check(patient=self._patient)
        manifest = {"spider": spider, "created_at": timestamp(), "options": to_json(options), "count": len(seeds)}
        await self._query(RAISE_FORMAT)
        await self._query(_CREATE, id=crawl_id, seeds=json.dumps(seeds), **manifest)
        return await self.open(crawl_id)

    async def open(self, crawl_id: str) -> PostgresStore:
        query = "SELECT crawl_id, crawl, token FROM crawls WHERE crawl_id = %(id)s"
        for row in await self._query(query, id=check_crawl_id(crawl_id)):
            return PostgresStore(CrawlLocation(self.servers, **row), self.lease_seconds, patient=self._patient)
        raise UnknownCrawlError(f"no crawl {crawl_id!r} in the fleet; 'syndscrapy list' shows those there")

    async def ids(self) -> list[str]:
        return sorted(row["crawl_id"] for row in await self._query("SELECT crawl_id FROM crawls"))

    async def stamps(self) -> dict[str, str]:
        rows = await self._query(f"SELECT crawl_id, {STAMP} AS stamp FROM crawls ORDER BY crawl")
        return {row["crawl_id"]: row["stamp"] for row in rows}

    async def delete(self, crawl_id: str) -> None:
        location = (await self.open(crawl_id)).location

        def delete() -> None:
            with location.transaction() as batch:
                batch.query(f"DELETE FROM versions WHERE url_id {IN_RANGE}")
                for table in (*_BY_CRAWL, "urls", "crawls"):
                    batch.query(f"DELETE FROM {table} WHERE {OURS}")
            with suppress(StoreError):  # what is left in Redis is never read
                self.servers.drop_keys(location.token)

        await self.servers.run(delete)
        await self._in_cache("HDEL", crawl_id)

    async def _in_cache(self, command: str, *arguments: str) -> Any:
        def send() -> Any:
            with suppress(StoreError), self.servers.redis() as client:
                return client.execute_command(command, _SUMMARIES, *arguments)  # type: ignore[no-untyped-call]

        return await self.servers.run(send)

    async def summaries(self) -> dict[str, str]:
        return {name.decode(): text.decode() for name, text in (await self._in_cache("HGETALL") or {}).items()}

    async def keep_summaries(self, summaries: Mapping[str, str]) -> None:
        if summaries:
            await self._in_cache("HSET", *(part for pair in summaries.items() for part in pair))

    async def check(self, wait: float = 0) -> None:
        await self.servers.check(patient=wait > 0, at_most=wait)

    def for_worker(self, lease_seconds: float) -> "PostgresCatalog":
        return PostgresCatalog(self.servers, lease_seconds, patient=True)

    def limit_patience(self, seconds: float) -> None:
        self.servers.patience = seconds

    def close(self) -> None:
        self.servers.close()
