"""The frontier on SQLite. It shares the store's file, so one transaction settles a page with its links and items."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from sqlite3 import Row

from syndscrapy.frontier.base import (
    CRASHES_TO_RUN_ALONE,
    LEASE_SECONDS,
    Entry,
    Frontier,
    Grant,
    HostOrder,
    Item,
    Postponement,
    Settlement,
)
from syndscrapy.frontier.sqlite_turns import Turn, Turns
from syndscrapy.frontier.sqlite_urls import UrlTable
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import DONE, Page, Skip, State, to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture, Note
from syndscrapy.store.sqlite import SqliteStore

RECONSIDERED_AT_ONCE = 5000
SECONDS_BETWEEN_ROLL_CALLS = 0.5


class SqliteFrontier(Frontier):
    def __init__(self, store: SqliteStore, config: CrawlConfig) -> None:
        self.config = config
        self._store = store
        self._file = store.file
        self._urls = UrlTable(store.file, lambda: self.config)
        self._held: dict[bytes, Turn] = {}
        self._next_roll_call = 0.0
        with self._writing():
            self.worker = store.workers.join()
            self._file.execute("UPDATE queues SET held = 0 WHERE held")
            self._take_back(store.clock())
            for name in store.workers.names():
                if store.workers.presence(name) == "dead":
                    store.workers.remove(name)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._file.transaction(write=True):
                yield
        except BaseException:
            self._urls.forget()
            raise

    async def add(self, entries: Sequence[Entry], items: Sequence[Item] = (), notes: Sequence[Note] = ()) -> None:
        with self._writing():
            self._urls.admit(entries, 0, None)
            self._insert_items(items, None)
            self._store.insert_notes(notes)

    def knows(self, key: bytes) -> bool:
        return self._urls.remembers(key)

    def _insert_items(self, items: Sequence[Item], url_id: int | None) -> None:
        if items:
            rows = ((url_id, item.key, item.json) for item in items)
            self._file.executemany("INSERT OR IGNORE INTO items VALUES (NULL, ?, ?, ?)", rows)

    async def lease(self, limit: int) -> Grant:
        with self._writing():
            now = self._store.clock()
            state, revision = self._file.execute("SELECT state, revision FROM crawl").fetchone()
            if state != "active":
                return Grant(state, revision)
            shared = self._file.count("leased") > len(self._held)
            if shared and now >= self._next_roll_call:
                self._take_back(now)
            if any(turn.lease.crashes >= CRASHES_TO_RUN_ALONE for turn in self._held.values()):
                limit = 0
            turns = Turns(self._file, self._urls, self.config, self.worker, now)
            taken = turns.take(limit, idle=not self._held)
            wait = turns.wait()
        self._held |= {turn.lease.key: turn for turn in taken}
        return Grant(state, revision, [turn.lease for turn in taken], wait, shared)

    def _take_back(self, now: float) -> None:
        """Free the leases of workers that are gone, and those that a frozen worker has let expire."""
        self._next_roll_call = now + SECONDS_BETWEEN_ROLL_CALLS
        for name in self._store.lease_holders():
            if name != self.worker:
                presence = self._store.workers.presence(name)
                self._file.execute(
                    "UPDATE urls SET stage = 'ready', worker = NULL, crashes = crashes + ?"
                    " WHERE stage = 'leased' AND worker = ? AND (? OR due <= ?)",
                    (presence != "left", name, presence != "alive", now),
                )

    async def renew(self) -> None:
        with self._writing():
            expiry = self._store.clock() + LEASE_SECONDS
            self._file.execute("UPDATE urls SET due = ? WHERE stage = 'leased' AND worker = ?", (expiry, self.worker))

    async def settle(self, settlements: Sequence[Settlement]) -> list[Page | None]:
        with self._writing():
            stored = [self._settle(settlement) for settlement in settlements]
            if self._file.value("SELECT state FROM crawl") == "cancelled":
                self._store.drop_frontier()
        for settlement in settlements:
            if (turn := self._held.get(settlement.lease.key)) and turn.lease.fence == settlement.lease.fence:
                del self._held[settlement.lease.key]
        return stored

    def _settle(self, settlement: Settlement) -> Page | None:
        lease, fate, page = settlement.lease, settlement.fate, None
        row = self._urls.by_key(lease.key)
        if row is None or (row["stage"], row["fence"], row["worker"]) != ("leased", lease.fence, self.worker):
            return None
        turn = self._held[lease.key]
        if not settlement.requested:
            undo = "UPDATE queues SET next_at = ? WHERE id = ? AND next_at = ?"
            self._file.execute(undo, (turn.start, row["queue"], turn.end))
        if isinstance(fate, Capture):
            page = self._record(row, fate)
        elif isinstance(fate, Skip):
            self._release_claim(row)
            self._urls.place(row, fate)
        elif turn.was_queued and not (fate.seconds or fate.retry or fate.hop):
            self._urls.place(row, None)
        else:
            self._postpone(row, fate)
        self._store.add_to_counter("repeated_links", self._urls.admit(settlement.found, row["depth"] + 1, row["id"]))
        self._insert_items(settlement.items, row["id"])
        self._store.insert_notes(settlement.notes)
        self._file.execute(
            "UPDATE urls SET stage = iif(charged, 'ready', 'queued') WHERE stage = 'waiting' AND waits_for = ?",
            (row["id"],),
        )
        return page

    def _record(self, row: Row, capture: Capture) -> Page:
        if capture.page.depth != row["depth"]:  # a shorter path turned up while it was in flight
            page = replace(capture.page, depth=row["depth"], parent_url=self._urls.url_of(row["parent"]))
            capture = replace(capture, page=page)
        self._store.insert_page(row["id"], capture)
        self._file.execute("UPDATE urls SET stage = 'done', worker = NULL WHERE id = ?", (row["id"],))
        if capture.page.outcome != "ok":
            self._release_claim(row)
        elif row["target_key"]:
            linked, owner = self._urls.by_key(row["target_key"]), self._urls.by_key(row["key"])
            if linked and owner and linked["stage"] in ("queued", "skipped"):
                self._urls.mark_reached(linked, owner)
        return capture.page

    def _postpone(self, row: Row, fate: Postponement) -> None:
        queue = row["queue"]
        if hop := fate.hop:
            self._release_claim(row)
            queue = self._urls.queue_for(origin_of(hop.url))
            self._file.execute(
                "UPDATE urls SET target = ?, target_key = ?, redirects = ?, request = ? WHERE id = ?",
                (hop.url, hop.key, to_json(hop.redirects), hop.request, row["id"]),
            )
        self._file.execute(
            "UPDATE urls SET stage = ?, queue = ?, due = ?, retries = retries + ?, crashes = 0, worker = NULL"
            " WHERE id = ?",
            ("delayed" if fate.seconds else "ready", queue, self._store.clock() + fate.seconds, fate.retry, row["id"]),
        )
        self._store.add_to_counter("retries", fate.retry)

    def _release_claim(self, row: Row) -> None:
        if row["target_key"]:
            self._file.execute("DELETE FROM claims WHERE key = ? AND owner = ?", (row["target_key"], row["id"]))

    async def adjust(self, orders: Sequence[HostOrder]) -> None:
        with self._writing():
            for order in orders:
                self._file.execute(
                    "UPDATE queues SET delay = coalesce(?, delay), next_at = max(next_at, ?), held = held OR ?,"
                    " reason = coalesce(?, reason) WHERE id = ?",
                    (
                        *(order.delay, self._store.clock() + order.rest if order.rest else 0),
                        *(order.hold, order.reason, self._urls.queue_for(order.origin)),
                    ),
                )

    async def reconsider(self, judge: Callable[[str], Skip | None]) -> None:
        after: int | None = 0
        while after is not None:
            with self._writing():
                after = self._urls.reconsider(judge, after, RECONSIDERED_AT_ONCE)

    async def retry_failed(self) -> int:
        failed = f"SELECT url_id FROM pages WHERE outcome NOT IN {DONE}"
        with self._writing():
            rows = self._file.execute(f"SELECT * FROM urls WHERE id IN ({failed})").fetchall()
            self._file.execute(f"DELETE FROM items WHERE url_id IN ({failed})")
            for row in rows:
                self._file.execute("DELETE FROM pages WHERE url_id = ?", (row["id"],))
                self._file.execute(
                    "UPDATE urls SET stage = 'ready', retries = 0, crashes = 0 WHERE id = ?", (row["id"],)
                )
                if row["request"] is None:  # a link starts over; a spider's request is stored only as last redirected
                    self._file.execute(
                        "UPDATE urls SET stage = stage, queue = ?, target = NULL, target_key = NULL, redirects = NULL"
                        " WHERE id = ?",
                        (self._urls.queue_for(origin_of(row["url"])), row["id"]),
                    )
        return len(rows)

    async def finish(self) -> State:
        with self._writing():
            budget = Turns(self._file, self._urls, self.config, self.worker, 0).budget
            begun = sum(map(self._file.count, ("ready", "delayed", "waiting", "leased")))
            if not begun and (budget <= 0 or not self._file.count("queued")):
                ending = "completed" if self._file.count("pages_done") else "failed"
                self._file.execute("UPDATE crawl SET state = ? WHERE state = 'active'", (ending,))
            state: State = self._file.value("SELECT state FROM crawl")
        return state

    async def close(self) -> None:
        self._store.workers.remove(self.worker)
