"""The frontier on SQLite. It shares the store's file, so one transaction settles a page with its links and items."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from sqlite3 import Row

from syndscrapy.frontier.base import (
    CRASHES_TO_RUN_ALONE,
    LEASE_SECONDS,
    TRAP,
    Entry,
    Frontier,
    Grant,
    HostOrder,
    Item,
    Lease,
    NoRecord,
    Observation,
    Postponement,
    Settlement,
)
from syndscrapy.frontier.sqlite_turns import Turn, Turns
from syndscrapy.frontier.sqlite_urls import REACHED, UrlTable
from syndscrapy.policy.urls import origin_of, url_key
from syndscrapy.records import DONE, NOTABLE, Page, Skip, State, to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture, Note
from syndscrapy.store.counters import RECHECK
from syndscrapy.store.sqlite import SqliteStore

RECONSIDERED_AT_ONCE = RECHECKED_AT_ONCE = 5000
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
            self._file.execute(  # a delay may have been shortened, or lifted
                "UPDATE queues SET next_at = min(next_at, max(rest_until, leased_at + max(pace, ?, delay * ?)))"
                " WHERE next_at > ?",
                (config.delay, not config.ignore_robots, store.clock()),
            )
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

    async def add_listed(self, lease: Lease, entries: Sequence[Entry], *, wake: bool = False) -> None:
        with self._writing():
            if row := self._leased(lease):
                self._urls.admit(entries, 1, row, self._store.clock() if wake else None)

    async def recheck(self, limit: int | None = None, *, force: bool = False) -> int:
        due = (
            "SELECT id, url FROM resources JOIN urls ON id = url_id WHERE next_at <= ? AND stage = 'done'"
            " ORDER BY next_at LIMIT ?"
        )
        count = 0
        while limit is None or count < limit:
            with self._writing():
                most = RECHECKED_AT_ONCE if limit is None else min(limit - count, RECHECKED_AT_ONCE)
                rows = self._file.execute(due, (math.inf if force else self._store.clock(), most)).fetchall()
                for row in rows:
                    self._file.execute("UPDATE resources SET next_at = NULL WHERE url_id = ?", (row["id"],))
                    self._start_over(row, RECHECK)
            count += len(rows)
            if len(rows) < most:
                break
        return count

    def _start_over(self, row: Row, role: str) -> None:
        self._file.execute(
            "UPDATE urls SET stage = 'ready', role = iif(listing, role, ?), retries = 0, crashes = 0, queue = ?,"
            " target = NULL, target_key = NULL, redirects = NULL WHERE id = ?",
            (role, self._urls.queue_for(origin_of(row["url"])), row["id"]),
        )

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
            if state not in ("active", "completed"):
                return Grant(state, revision)
            shared = self._file.in_stage("leased") > len(self._held)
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

    def _leased(self, lease: Lease) -> Row | None:
        row = self._urls.by_key(lease.key)
        is_current = row and (row["stage"], row["fence"], row["worker"]) == ("leased", lease.fence, self.worker)
        return row if is_current else None

    def _settle(self, settlement: Settlement) -> Page | None:
        lease, fate, page = settlement.lease, settlement.fate, None
        if not (row := self._leased(lease)):
            return None
        turn = self._held[lease.key]
        if not settlement.requested:
            undo = "UPDATE queues SET next_at = ? WHERE id = ? AND next_at = ?"
            self._file.execute(undo, (turn.start, row["queue"], turn.end))
        if isinstance(fate, Capture):
            page = self._record(row, fate, settlement.observation)
        elif isinstance(fate, NoRecord):
            self._keep_record(row, fate)
        elif isinstance(fate, Skip):
            self._release_claim(row)
            # If a sound page has linked to it meanwhile, the doubt behind the skip is gone.
            self._urls.place(row, None if fate.reason == TRAP and lease.doubted and not row["doubted"] else fate)
        else:
            if fate.priority is not None and lease.doubted == row["doubted"]:
                self._file.execute("UPDATE urls SET priority = ? WHERE id = ?", (fate.priority, row["id"]))
            if turn.was_queued and not (fate.seconds or fate.retry or fate.hop):
                self._urls.place(row, None)
            else:
                self._postpone(row, fate)
        repeats = self._urls.admit(settlement.found, row["depth"] + 1, row)
        self._store.add_to_counter("repeated_links", 0 if lease.resource else repeats)
        if seen := settlement.observation:
            self._store.records.observe(row["id"], seen.resource, seen.change)
            self._store.add_to_counter(f"check:{seen.verdict}", seen.verdict is not None)
        self._insert_items(settlement.items, row["id"])
        self._store.insert_notes(settlement.notes)
        self._file.execute(
            "UPDATE urls SET stage = iif(charged, 'ready', 'queued') WHERE stage = 'waiting' AND waits_for = ?",
            (row["id"],),
        )
        return page

    def _record(self, row: Row, capture: Capture, seen: Observation | None) -> Page:
        if capture.page.depth != row["depth"]:  # a shorter path turned up while it was in flight
            page = replace(capture.page, depth=row["depth"], parent_url=self._urls.url_of(row["parent"]))
            capture = replace(capture, page=page)
        if row["role"] == RECHECK:
            keep = bool(seen and seen.change and seen.change.change in NOTABLE)
            self._store.records.replace(row["id"], capture, keep_old=keep)
            self._give_up_claims(row, row["target_key"] if capture.page.outcome == "ok" else None)
        else:
            self._store.records.insert(row["id"], capture)
        self._file.execute("UPDATE urls SET stage = 'done', role = '', worker = NULL WHERE id = ?", (row["id"],))
        if capture.page.outcome != "ok":
            self._release_claim(row)
        elif row["target_key"]:
            linked, owner = self._urls.by_key(row["target_key"]), self._urls.by_key(row["key"])
            if linked and owner and linked["stage"] in ("queued", "skipped"):
                self._urls.mark_reached(linked, owner)
        return capture.page

    def _keep_record(self, row: Row, fate: NoRecord) -> None:
        """The row goes back to where its standing record says that its redirects lead."""
        record = self._file.value("SELECT record FROM pages WHERE url_id = ? AND ?", row["id"], row["role"] == RECHECK)
        target = key = None
        if record and '"redirects":[]' not in record:
            page = Page.from_json(record)
            target, key = page.final_url, url_key(page.final_url, self.config.merge_trailing_slash)
            self._give_up_claims(row, key if page.outcome == "ok" else None)
        else:
            self._give_up_claims(row, None)
        self._file.execute(
            "UPDATE urls SET stage = 'done', role = iif(listing, role, ''), worker = NULL, detail = ?, target = ?,"
            " target_key = ? WHERE id = ?",
            (fate.problem, target, key, row["id"]),
        )

    def _give_up_claims(self, row: Row, kept: bytes | None) -> None:
        """Pages that a URL used to redirect to are fetched for themselves, if they are linked."""
        query = "DELETE FROM claims WHERE owner = ? AND key IS NOT ? RETURNING key"
        for (key,) in self._file.execute(query, (row["id"], kept)).fetchall():
            if (linked := self._urls.by_key(key)) and linked["reason"] == REACHED:
                self._urls.place(linked, None)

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
                rest = max(order.rest, order.pace)
                self._file.execute(
                    "UPDATE queues SET delay = coalesce(:delay, delay), pace = max(pace, :pace), held = held OR :hold,"
                    " next_at = max(next_at, :until), rest_until = max(rest_until, :until),"
                    " reason = coalesce(:reason, reason) WHERE id = :queue",
                    asdict(order)
                    | {"until": rest and self._store.clock() + rest, "queue": self._urls.queue_for(order.origin)},
                )

    async def reconsider(self, judge: Callable[[str], Skip | None]) -> None:
        after: int | None = 0
        while after is not None:
            with self._writing():
                after = self._urls.reconsider(judge, after, RECONSIDERED_AT_ONCE)

    async def retry_failed(self) -> int:
        failed = (
            f"SELECT url_id FROM pages LEFT JOIN resources USING (url_id) WHERE outcome NOT IN {DONE}"
            " AND coalesce(json_extract(state, '$.standing'), 'absent') = 'absent'"
        )
        with self._writing():
            query = f"SELECT * FROM urls WHERE stage = 'done' AND (id IN ({failed}) OR (listing AND detail NOT NULL))"
            rows = self._file.execute(query).fetchall()
            self._file.execute(f"DELETE FROM items WHERE url_id IN ({failed})")
            for row in rows:
                self._file.execute("DELETE FROM pages WHERE url_id = ?", (row["id"],))
                self._file.execute("DELETE FROM resources WHERE url_id = ?", (row["id"],))
                if row["request"] is None:
                    self._start_over(row, "")
                else:  # a spider's request is stored only as last redirected
                    update = "UPDATE urls SET stage = 'ready', retries = 0, crashes = 0 WHERE id = ?"
                    self._file.execute(update, (row["id"],))
        return len(rows)

    async def finish(self) -> State:
        with self._writing():
            budget = Turns(self._file, self._urls, self.config, self.worker, 0).budget
            begun = self._file.in_stage("ready", "delayed", "waiting", "leased")
            if not begun and (budget <= 0 or not self._file.in_stage("queued")):
                ending = "completed" if self._file.count("pages_done") else "failed"
                self._file.execute("UPDATE crawl SET state = ? WHERE state = 'active'", (ending,))
            state: State = self._file.value("SELECT state FROM crawl")
        return state

    async def close(self) -> None:
        self._store.workers.remove(self.worker)
