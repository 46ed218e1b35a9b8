"""A crawl's tables on PostgreSQL. URLs are read in bulk, changed in memory, and written in bulk."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from syndscrapy.records import DONE
from syndscrapy.store.counters import RECHECK, in_stage
from syndscrapy.store.postgres.batch import IN_RANGE, OURS, PLACED, Batch, Columns
from syndscrapy.store.postgres.clock import rewind
from syndscrapy.store.postgres.records import PostgresRecords
from syndscrapy.store.tables import NewUrl, UrlRow

_NEW = {"charged": False, "fence": 0, "retries": 0, "crashes": 0} | dict.fromkeys(
    ("tick", "worker", "due", "waits_for", "target", "target_key", "redirects")
)
_PLACING = ("stage", "queue", "priority", "due")
_TO_LEASE = f"""
    SELECT *, (SELECT coalesce(target, url) FROM urls AS parents WHERE id = urls.parent) AS parent_url,
        (SELECT owner FROM claims WHERE {OURS} AND key = urls.key) AS owner,
        (SELECT state FROM resources WHERE url_id = urls.id AND urls.role != '') AS resource
    FROM urls WHERE id = ANY(%(ids)s::bigint[])"""
_WITH_CLAIMS = f"""
    SELECT urls.*, wanted, (SELECT owner FROM claims WHERE {OURS} AND key = wanted) AS owner
    FROM unnest(%(keys)b) AS wanted LEFT JOIN LATERAL (SELECT * FROM urls WHERE {OURS} AND key = wanted LIMIT 1) AS urls
    ON true"""


def _counter(row: UrlRow) -> str:
    return f"{row['role']}{row['stage']}:{row['reason']}" if row["reason"] else row["role"] + row["stage"]


class PostgresTables(PostgresRecords):
    """The `Tables` of a crawl on PostgreSQL, cached for one transaction."""

    def begin(self, batch: Batch) -> None:
        super().begin(batch)
        self._urls: dict[int, Columns] = {}
        self._ids: dict[bytes, int | None] = {}
        self._owners: dict[bytes, int | None] = {}
        self._addresses: dict[int, str] = {}
        #: URLs that Redis is to place anew, or to drop from the queue named here.
        self.moved: dict[int, str | None] = {}

    def _keep(self, row: Columns) -> Columns:
        self._ids[row["key"]] = row["id"]
        return self._urls.setdefault(row["id"], row)

    def _select(self, condition: str, **parameters: Any) -> list[Columns]:
        return [self._keep(row) for row in self.batch.query(f"SELECT * FROM urls WHERE {condition}", **parameters)]

    def preload(self, keys: Iterable[bytes]) -> None:
        if missing := {key for key in keys if key not in self._ids or key not in self._owners}:
            for row in self.batch.peek(_WITH_CLAIMS, keys=[*missing]):
                key = row.pop("wanted")
                self._owners.setdefault(key, row.pop("owner"))
                self._ids.setdefault(key, row["id"])
                if row["id"]:
                    self._keep(row)

    def preload_leases(self, ids: Iterable[int]) -> set[int]:
        """Read all that leasing these usually needs, and return those that exist."""
        rows = self.batch.peek(_TO_LEASE, ids="{" + ",".join(map(str, ids)) + "}")
        for row in rows:
            self._addresses[row["parent"]] = row.pop("parent_url")
            self._owners[row["key"]] = row.pop("owner")
            self._resources[row["id"]] = row.pop("resource")
            self._keep(row)
        return {row["id"] for row in rows}

    def by_key(self, key: bytes) -> UrlRow | None:
        if key not in self._ids:
            self.preload([key])
        return self._urls[url_id] if (url_id := self._ids[key]) else None

    def by_id(self, url_id: int) -> UrlRow:
        if url_id not in self._urls:
            self._keep(self.batch.peek("SELECT * FROM urls WHERE id = %(id)s", id=url_id)[0])
        return self._urls[url_id]

    def url_of(self, url_id: int | None) -> str | None:
        if url_id is None or (url_id not in self._urls and url_id in self._addresses):
            return self._addresses.get(url_id or 0)
        row = self.by_id(url_id)
        return str(row["target"] or row["url"])

    def waiting_for(self, url_id: int) -> Sequence[UrlRow]:
        if not in_stage(self.count, "waiting"):
            return []
        return self._select("stage = 'waiting' AND waits_for = %(id)s", id=url_id)

    def not_begun(self, after: int, limit: int) -> Sequence[UrlRow]:
        condition = "id > %(after)s AND id <= %(high)s AND stage IN ('queued', 'skipped') ORDER BY id LIMIT %(limit)s"
        return self._select(condition, after=max(after, self.batch.location.low), limit=limit)

    def all_urls(self, after: int, limit: int) -> Sequence[UrlRow]:
        condition = "id > %(after)s AND id <= %(high)s ORDER BY id LIMIT %(limit)s"
        return self._select(condition, after=max(after, self.batch.location.low), limit=limit)

    def due(self, moment: float, limit: int) -> Sequence[UrlRow]:
        rewind(self.batch)
        query = f"""
            WITH due AS (
                SELECT url_id, next_at FROM resources WHERE {OURS} AND next_at <= %(moment)s
                AND (SELECT stage FROM urls WHERE id = url_id) = 'done' ORDER BY next_at LIMIT %(limit)s
            ), taken AS (UPDATE resources SET next_at = NULL WHERE url_id = ANY(ARRAY(SELECT url_id FROM due)))
            SELECT urls.* FROM due, LATERAL (SELECT * FROM urls WHERE id = url_id LIMIT 1) AS urls ORDER BY next_at"""
        return [self._keep(row) for row in self.batch.query(query, moment=float(moment), limit=limit)]

    def forget_failures(self, damaged: Sequence[int]) -> Sequence[UrlRow]:
        good_once = """SELECT FROM resources WHERE url_id = pages.url_id AND state NOT LIKE '{"standing":"absent"%%'"""
        failed = f"SELECT url_id FROM pages WHERE {OURS} AND outcome NOT IN {DONE} AND NOT EXISTS ({good_once})"
        rechecked = """SELECT FROM resources WHERE url_id = pages.url_id AND state NOT LIKE '%%"checks":0,%%'"""
        raised = f"{OURS} AND counts_as LIKE '%%spider_errors%%' AND NOT EXISTS ({rechecked})"
        failed += f" UNION SELECT url_id FROM pages WHERE {raised}"
        rows = self._select(f"id = ANY(ARRAY({failed})) AND stage = 'done'")
        rows += self._select(f"id {IN_RANGE} AND listing > 0 AND detail IS NOT NULL AND stage = 'done'")
        rows += self._select("id = ANY(%(ids)s)", ids=[*{*damaged} - {row["id"] for row in rows}])
        if ids := [row["id"] for row in rows]:
            self._drop_pages(ids)
            self.batch.query("DELETE FROM resources WHERE url_id = ANY(%(ids)s)", ids=ids)
        return rows

    def queue_for(self, origin: str) -> str:
        return origin

    def insert(self, urls: Sequence[NewUrl]) -> None:
        for url in urls:
            self._put(self._keep(_NEW | url._asdict() | {"id": self.batch.location.low + self.batch.next("url")}), None)

    def update(self, row: UrlRow, **columns: Any) -> None:
        old = self._urls[row["id"]]
        self._urls[row["id"]] = new = old | columns
        self.batch.counters[_counter(old)] -= 1
        self.batch.counters["charged"] += new["charged"] - old["charged"]
        self._put(new, old)

    def _put(self, row: Columns, old: Columns | None) -> None:
        self.batch.counters[_counter(row)] += 1
        if row["stage"] in PLACED:
            if not old or any(row[name] != old[name] for name in _PLACING):
                row["tick"], self.moved[row["id"]] = self.batch.stamp(), row["queue"]
        elif old and old["stage"] == "queued" and row["stage"] == "skipped":
            row["tick"], self.moved[row["id"]] = self.batch.stamp(), old["queue"]
        self.batch.put("urls", row["id"], row)

    def claimant(self, key: bytes) -> UrlRow | None:
        if key not in self._owners:
            self.preload([key])
        return self.by_id(owner) if (owner := self._owners[key]) else None

    def claim(self, key: bytes, owner: int) -> None:
        if not self.claimant(key):
            self._owners[key] = owner
            self.batch.put("claims", key, {"key": key, "owner": owner})

    def release(self, key: bytes, owner: int) -> None:
        if (row := self.claimant(key)) and row["id"] == owner:
            self._owners[key] = None
            self.batch.query(f"DELETE FROM claims WHERE {OURS} AND key = %(key)s", key=key)

    def claims_of(self, owner: int) -> list[bytes]:
        return [row["key"] for row in self.batch.query("SELECT key FROM claims WHERE owner = %(id)s", id=owner)]

    def heartbeat(self, worker: str, seconds: float) -> None:
        self.batch.put("workers", worker, {"name": worker, "expires": self.now() + seconds})

    def take_back(self, worker: str, *, crashed: bool, kept: Iterable[bytes] = ()) -> None:
        kept = set(kept)
        for row in self._select(f"{OURS} AND stage = 'leased' AND worker = %(worker)s", worker=worker):
            if row["key"] not in kept:
                self.update(row, stage="ready", worker=None, crashes=row["crashes"] + crashed)

    def expire_workers(self, moment: float = math.inf) -> None:
        """Free the leases of the workers that had expired by `moment`, and still have."""
        query = f"DELETE FROM workers WHERE {OURS} AND expires <= %(moment)s RETURNING name"
        for row in self.batch.query(query, moment=min(moment, self.now())):
            self.take_back(row["name"], crashed=True)

    def drop_frontier(self) -> None:
        self.expire_workers()
        for where in (f"{OURS} AND stage IN {PLACED}", f"waits_for {IN_RANGE} AND stage = 'waiting'"):
            query = f"SELECT role, stage, count(*), sum(charged::int) AS charged FROM urls WHERE {where} GROUP BY 1, 2"
            for group in self.batch.query(query):
                self.add_to_counter(group["role"] + group["stage"], -group["count"])
                if group["role"] == RECHECK:
                    self.add_to_counter("done", group["count"])
                else:
                    self.add_to_counter(group["role"] + "skipped:cancelled", group["count"])
                    self.add_to_counter("charged", -group["charged"])
            self.batch.query(f"UPDATE urls SET stage = 'done', role = '' WHERE {where} AND role = '{RECHECK}'")
            skipped = "stage = 'skipped', reason = 'cancelled', detail = 'the crawl was cancelled', charged = false"
            self.batch.query(f"UPDATE urls SET {skipped} WHERE {where}")
        self.moved.clear()
