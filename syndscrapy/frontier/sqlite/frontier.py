"""The frontier on SQLite. It shares the store's file, so one transaction settles a page with its links and items."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict
from typing import Self

from syndscrapy.frontier.base import CRASHES_TO_RUN_ALONE, Grant, HostOrder, Settlement
from syndscrapy.frontier.claims import Claims, has_work
from syndscrapy.frontier.sqlite.turns import Turn, Turns
from syndscrapy.frontier.tabled import Result, TabledFrontier
from syndscrapy.records import Page, State
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import CLOCK_TOLERANCE
from syndscrapy.store.counters import in_stage
from syndscrapy.store.sqlite.clock import rewind
from syndscrapy.store.sqlite.store import SqliteStore

LIVENESS_CHECK_SECONDS = 0.5

_HEADER = "SELECT state, revision, leased_at, (SELECT max(id) FROM queues) FROM crawl"


class SqliteFrontier(TabledFrontier):
    """The frontier of a local crawl."""

    def __init__(self, store: SqliteStore, config: CrawlConfig, worker: str) -> None:
        super().__init__(store.tables, config, worker)
        self._store = store
        self._file = store.file
        self._held: dict[bytes, Turn] = {}
        self._next_liveness_check = 0.0

    @classmethod
    async def join(cls, store: SqliteStore, config: CrawlConfig) -> Self:
        async with store.file.transaction(write=True):
            store.file.migrate()
            frontier = cls(store, config, store.workers.join())
            store.file.execute("UPDATE queues SET held = 0 WHERE held")
            store.file.execute(  # a delay may have been shortened, or lifted
                "UPDATE queues SET next_at = min(next_at, max(rest_until, leased_at + max(pace, ?, delay * ?)))"
                " WHERE next_at > ?",
                (config.delay, not config.ignore_robots, store.clock()),
            )
            frontier._take_back(store.clock())
            for name in store.workers.names():
                if store.workers.presence(name) == "dead":
                    store.workers.remove(name)
        return frontier

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[None]:
        try:
            async with self._file.transaction(write=True):
                yield
        except BaseException:
            self._urls.forget()
            raise

    async def _write(self, change: Callable[[], Result]) -> Result:
        async with self._writing():
            return change()

    async def _damaged_pages(self) -> list[int]:
        return await self._store.damaged_pages()

    async def lease(self, limit: int) -> Grant:
        async with self._writing():
            now = self._store.clock()
            state, revision, leased_at, origins = self._file.execute(_HEADER).fetchone()
            if state not in ("active", "completed"):
                return Grant(state, revision)
            if leased_at > now + CLOCK_TOLERANCE:
                rewind(self._file, now)
                self._next_liveness_check = 0
            shared = in_stage(self._store.tables.count, "leased") > len(self._held)
            if shared and now >= self._next_liveness_check:
                self._take_back(now)
            if any(turn.lease.crashes >= CRASHES_TO_RUN_ALONE for turn in self._held.values()):
                limit = 0
            turns = Turns(self._file, Claims(self._urls, self.worker, now + self.lease_seconds), self.config, now)
            per_host = self.config.per_host_concurrency if origins != 1 else 0  # a lone host needs no reserve
            share = self._reserve.share(limit, per_host, now)
            taken, wait = turns.take(limit, share, idle=not self._held)
            if taken and now > leased_at + 1:
                self._file.execute("UPDATE crawl SET leased_at = ?", (now,))
        self._reserve.leased(turn.lease for turn in taken)
        self._held |= {turn.lease.key: turn for turn in taken}
        return Grant(state, revision, [turn.lease for turn in taken], wait, shared)

    def _take_back(self, now: float) -> None:
        """Free the leases of workers that are gone, and those that a frozen worker has let expire."""
        self._next_liveness_check = now + LIVENESS_CHECK_SECONDS
        for name in self._store.lease_holders():
            if name != self.worker:
                presence = self._store.workers.presence(name)
                self._file.execute(
                    "UPDATE urls SET stage = 'ready', worker = NULL, crashes = crashes + ?"
                    " WHERE stage = 'leased' AND worker = ? AND (? OR due <= ?)",
                    (presence != "left", name, presence != "alive", now),
                )

    async def renew(self) -> None:
        self._store.workers.heartbeat(self.worker)
        async with self._writing():
            expiry = self._store.clock() + self.lease_seconds
            self._file.execute("UPDATE urls SET due = ? WHERE stage = 'leased' AND worker = ?", (expiry, self.worker))

    async def settle(self, settlements: Sequence[Settlement]) -> list[Page | None]:
        async with self._writing():
            stored = [self._settle(settlement) for settlement in settlements]
            if self._file.value("SELECT state FROM crawl") == "cancelled":
                self._store.drop_frontier()
        self._reserve.settled(settlements, self._store.clock())
        for settlement in settlements:
            if (turn := self._held.get(settlement.lease.key)) and turn.lease.fence == settlement.lease.fence:
                del self._held[settlement.lease.key]
        return stored

    def _settle(self, settlement: Settlement) -> Page | None:
        if not (row := self._settling.leased(settlement.lease)):
            return None
        turn = self._held[settlement.lease.key]
        if not settlement.requested:
            undo = "UPDATE queues SET next_at = ? WHERE id = ? AND next_at = ?"
            self._file.execute(undo, (turn.start, row["queue"], turn.end))
        return self._settling.settle(row, settlement, was_queued=turn.was_queued)

    async def adjust(self, orders: Sequence[HostOrder]) -> None:
        async with self._writing():
            for order in orders:
                rest, queue = max(order.rest, order.pace), self._store.tables.queue_for(order.origin)
                self._file.execute(
                    "UPDATE queues SET delay = coalesce(:delay, delay), pace = max(pace, :pace), held = held OR :hold,"
                    " next_at = max(next_at, :until), rest_until = max(rest_until, :until),"
                    " reason = coalesce(:reason, reason) WHERE id = :queue",
                    asdict(order) | {"until": rest and self._store.clock() + rest, "queue": queue},
                )

    async def finish(self) -> State:
        async with self._writing():
            if not has_work(self.config, self._store.tables.count):
                ending = "completed" if self._store.tables.count("pages_done") else "failed"
                self._file.execute("UPDATE crawl SET state = ? WHERE state = 'active'", (ending,))
            state: State = self._file.value("SELECT state FROM crawl")
        return state

    async def close(self) -> None:
        self._store.workers.remove(self.worker)
