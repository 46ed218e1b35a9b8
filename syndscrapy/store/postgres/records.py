"""The half of a crawl's tables on PostgreSQL that holds what was fetched."""

import json
from collections.abc import Sequence

from syndscrapy.records import NOTABLE, Change, to_json
from syndscrapy.store.base import CLOCK_TOLERANCE, Capture, Note, Resource
from syndscrapy.store.postgres.batch import ID_BITS, IN_RANGE, OURS, Batch
from syndscrapy.store.rows import EVIDENCE, packed_body, page_columns, surplus
from syndscrapy.store.tables import Tables

_UNUSED = " AND ".join(
    f"NOT EXISTS (SELECT FROM {table} WHERE body = sha256 AND url_id >> {ID_BITS} = %(crawl)s)"
    for table in ("pages", "versions")
)


class PostgresRecords(Tables):
    """The pages, items, resources and notes of a crawl on PostgreSQL."""

    batch: Batch

    def begin(self, batch: Batch) -> None:
        self.batch = batch
        self._resources: dict[int, str | None] = {}
        #: Content numbers that no page has, which spares most new pages a query.
        self._unused_contents: set[int] = set()

    def now(self) -> float:
        return self.batch.now

    def count(self, name: str) -> int:
        return self.batch.counters[name]

    def add_to_counter(self, name: str, amount: int) -> None:
        self.batch.counters[name] += amount

    def record(self, url_id: int) -> str | None:
        rows = self.batch.query("SELECT record FROM pages WHERE url_id = %(id)s", id=url_id)
        return rows[0]["record"] if rows else None

    def rewrite_record(self, url_id: int, record: str) -> None:
        self.batch.query("UPDATE pages SET record = %(record)s WHERE url_id = %(id)s", id=url_id, record=record)

    def preload_contents(self, numbers: Sequence[int]) -> None:
        """To be called before any page is stored."""
        if numbers:
            query = f"SELECT content FROM pages WHERE content = ANY(%(numbers)s::bigint[]) AND {OURS}"
            self._unused_contents = {*numbers} - {row["content"] for row in self.batch.peek(query, numbers=numbers)}

    def with_content(self, number: int) -> list[tuple[int, str]]:
        if number in self._unused_contents:
            return []
        rows = self.batch.query(f"SELECT url_id, record FROM pages WHERE content = %(n)s AND {OURS}", n=number)
        return [(row["url_id"], row["record"]) for row in rows]

    def content_of(self, url_id: int) -> int | None:
        rows = self.batch.query("SELECT content FROM pages WHERE url_id = %(id)s", id=url_id)
        return rows[0]["content"] if rows else None

    def rewrite_copy(self, url_id: int, record: str, number: int) -> None:
        self._unused_contents.discard(number)
        update = "UPDATE pages SET record = %(record)s, content = %(n)s WHERE url_id = %(id)s"
        self.batch.query(update, id=url_id, record=record, n=number)

    def erase(self, url_ids: Sequence[int]) -> None:
        theirs, ids = "url_id = ANY(%(ids)s)", list(url_ids)
        versions = self.batch.query(f"DELETE FROM versions WHERE {theirs} RETURNING body", ids=ids)
        bodies = [*self._drop_pages(ids), *(row["body"] for row in versions if row["body"])]
        self.batch.query(f"DELETE FROM resources WHERE {theirs}", ids=ids)
        self.batch.query(f"DELETE FROM changes WHERE {OURS} AND {theirs}", ids=ids)
        self.batch.query(f"DELETE FROM bodies WHERE {OURS} AND sha256 = ANY(%(old)b) AND {_UNUSED}", old=bodies)

    def insert_page(self, url_id: int, capture: Capture) -> None:
        self._unused_contents.discard(capture.content_number or 0)
        columns = page_columns(url_id, capture)
        self.batch.counters.update(json.loads(columns["counts_as"]))
        self.batch.put("pages", url_id, columns | {"cursor": self.batch.next("page")})
        if columns["body"]:
            self.batch.put_body(columns["body"], packed_body(capture))

    def _drop_pages(self, ids: list[int]) -> list[bytes]:
        """With their items. Returns their bodies' hashes."""
        pages = self.batch.query("DELETE FROM pages WHERE url_id = ANY(%(ids)s) RETURNING counts_as, body", ids=ids)
        for page in pages:
            self.batch.counters.subtract(json.loads(page["counts_as"]))
        if self.count("items"):
            items = self.batch.query("DELETE FROM items WHERE url_id = ANY(%(ids)s) RETURNING 1", ids=ids)
            self.add_to_counter("items", -len(items))
        return [page["body"] for page in pages if page["body"]]

    def replace_page(self, url_id: int, capture: Capture, *, keep_old: bool) -> None:
        if keep_old:
            old = f"SELECT {EVIDENCE} FROM pages WHERE url_id = %(id)s AND outcome = 'ok'"
            self.batch.query(f"INSERT INTO versions ({EVIDENCE}) {old}", id=url_id)
        for sha256 in self._drop_pages([url_id]):
            self.batch.query(f"DELETE FROM bodies WHERE {OURS} AND sha256 = %(old)s AND {_UNUSED}", old=sha256)
        self.insert_page(url_id, capture)

    def resource(self, url_id: int) -> str | None:
        if url_id not in self._resources:
            rows = self.batch.peek("SELECT state FROM resources WHERE url_id = %(id)s", id=url_id)
            self._resources[url_id] = rows[0]["state"] if rows else None
        return self._resources[url_id]

    def observe(self, url_id: int, resource: Resource, change: Change | None) -> int | None:
        if resource.checked_at > self.now() + CLOCK_TOLERANCE:  # the worker's clock is ahead of the database's
            resource = resource.checked_no_later_than(self.now())
        state = self._resources[url_id] = to_json(resource)
        columns = {"url_id": url_id, "next_at": resource.next_at, "weight": resource.weight, "state": state}
        self.batch.put("resources", url_id, columns)
        if not change:
            return None
        cursor = self.batch.next("change")
        columns = {"cursor": cursor, "url_id": url_id, "class": change.change, "change": to_json(change)}
        self.batch.put("changes", cursor, columns)
        return cursor

    def wake(self, url_id: int) -> None:
        update = "UPDATE resources SET next_at = %(moment)s WHERE url_id = %(id)s AND next_at > %(moment)s"
        self.batch.query(update, id=url_id, moment=self.now())

    def insert_items(self, items: Sequence[tuple[str, bytes | None]], url_id: int | None) -> None:
        taken = set()
        if keys := [key for _, key in items if key]:
            query = f"SELECT key FROM items WHERE key = ANY(%(keys)b) AND key IS NOT NULL AND {OURS}"
            taken = {row["key"] for row in self.batch.query(query, keys=keys)}
        for text, key in items:
            if not key or key not in taken:
                taken.add(key)
                cursor = self.batch.next("item")
                self.batch.put("items", cursor, {"cursor": cursor, "url_id": url_id, "key": key, "item": text})
                self.add_to_counter("items", 1)

    def insert_notes(self, notes: Sequence[Note]) -> None:
        for kind, name, value in notes:
            self.batch.put("notes", (kind, name), {"kind": kind, "name": to_json(name), "value": to_json(value)})

    def prune(self, keep: int) -> int:
        def drop(table: str, key: str, ours: str, condition: str) -> int:
            old = surplus(table, key, f"{ours} AND {condition}")
            query = f"DELETE FROM {table} WHERE {ours} AND {key} IN ({old}%(keep)s) RETURNING 1"
            return len(self.batch.query(query, keep=keep))

        dropped = drop("versions", "id", f"url_id {IN_RANGE}", "true")
        drop("changes", "cursor", OURS, f"class NOT IN {NOTABLE}")
        self.batch.query(f"DELETE FROM bodies WHERE {OURS} AND {_UNUSED}")
        return dropped
