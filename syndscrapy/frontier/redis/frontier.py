"""A fleet's frontier. Redis says whose turn it is, and PostgreSQL, which holds every URL, has the last word."""

import secrets
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Self

from syndscrapy.errors import StoreError, UnknownCrawlError
from syndscrapy.frontier.base import CRASHES_TO_RUN_ALONE, Entry, Grant, HostOrder, Item, Lease, Settlement
from syndscrapy.frontier.claims import Claims, budget_left, has_work
from syndscrapy.frontier.copies import content_number
from syndscrapy.frontier.redis.claims import OfferReview
from syndscrapy.frontier.redis.origins import lift_holds, store_orders
from syndscrapy.frontier.redis.queues import Offer
from syndscrapy.frontier.redis.session import Session
from syndscrapy.frontier.tabled import ROWS_AT_ONCE, Result, TabledFrontier
from syndscrapy.records import Page, State
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture, Note
from syndscrapy.store.counters import in_stage
from syndscrapy.store.postgres.batch import NOW, OURS
from syndscrapy.store.postgres.clock import end_far_waits
from syndscrapy.store.postgres.store import PostgresStore
from syndscrapy.store.postgres.tables import PostgresTables

#: How often one `lease` asks Redis, if offers turn out to be stale or it has to be refilled.
ROUNDS = 4
#: The `wait` while Redis is behind.
SOON = 0.02

_HEADER = f"""
    SELECT state, revision, serials, counters, {NOW} AS now, (SELECT min(expires) FROM workers WHERE {OURS}) AS expiry
    FROM crawls WHERE {OURS}"""


class RedisFrontier(TabledFrontier):
    """The frontier of a fleet's crawl."""

    def __init__(self, store: PostgresStore, config: CrawlConfig) -> None:
        self._tables = PostgresTables()
        super().__init__(self._tables, config, secrets.token_hex(4))
        self._store = store
        self.location = store.location
        self.lease_seconds = store.lease_seconds
        self._session = Session(self.location, self._tables, self._urls, self.worker, self.lease_seconds)
        self._queues = self._session.queues
        self._one_at_a_time = threading.Lock()
        self._patient = store.patient
        self._closed = False
        #: The tick at which Redis was last doubted.
        self._doubted_at = -1

    @classmethod
    async def join(cls, store: PostgresStore, config: CrawlConfig) -> Self:
        await store.raise_format()
        frontier = cls(store, config)
        await frontier._call(frontier._join)
        frontier._patient = store.patient = True
        return frontier

    def _join(self) -> None:
        self._queues.retime()
        with self._session.transaction() as update:
            end_far_waits(self._tables.batch)
            update.orders = lift_holds(self._tables.batch)

    async def _call(self, work: Callable[[], Result]) -> Result:
        def alone() -> Result:
            with self._one_at_a_time, self._session.call():
                return work()

        return await self.location.servers.run(alone, patient=self._patient)

    async def _write(self, change: Callable[[], Result]) -> Result:
        def transact() -> Result:
            with self._session.transaction():
                return change()

        return await self._call(transact)

    async def add(self, entries: Sequence[Entry], items: Sequence[Item] = (), notes: Sequence[Note] = ()) -> None:
        """Very many entries go ahead in parts, so that others get the crawl's lock in between."""
        *ahead, last = range(0, len(entries) or 1, ROWS_AT_ONCE)
        for start in ahead:
            await super().add(entries[start : start + ROWS_AT_ONCE])
        await super().add(entries[last:], items, notes)

    async def _damaged_pages(self) -> list[int]:
        return await self._store.damaged_pages()

    async def lease(self, limit: int) -> Grant:
        return await self._call(partial(self._lease, limit))

    def _lease(self, limit: int) -> Grant:
        session, queues = self._session, self._queues
        session.recover()
        header = self.location.one(self.location.query(_HEADER))
        if header["expiry"] is not None and header["expiry"] <= header["now"] and session.may_expire_workers():
            with session.transaction():
                self._tables.expire_workers(header["now"])
            header = self.location.one(self.location.query(_HEADER))
        if header["state"] not in ("active", "completed"):
            return Grant(header["state"], header["revision"])
        tick, count = header["serials"].get("tick", 0), Counter[str](header["counters"]).__getitem__
        shared = in_stage(count, "leased") > len(session.held)
        if any(held.lease.crashes >= CRASHES_TO_RUN_ALONE for held in session.held.values()):
            limit = 0
        leases: list[Lease] = []
        share = self._reserve.share(limit, self.config.per_host_concurrency, header["now"])
        for _ in range(ROUNDS):
            try:
                room = share._replace(for_any=max(share.for_any - len(leases), 0))
                taken = queues.take(limit - len(leases), budget_left(self.config, count), room)
                review = self._claim(taken.offers) if taken.offers else None
                leases += [held.lease for held in review.taken] if review else []
                if is_overdue := queues.is_overdue(taken.mark, tick):
                    queues.refill(taken.mark, tick)
            except StoreError:
                for lease in leases:  # nobody will hear of them, so `recover` must give them back
                    del session.held[lease.key, lease.fence]
                raise
            is_short = bool(review and review.releases)
            if (review and review.is_closed) or len(leases) == limit or not (is_short or is_overdue):
                break
        wait, shared = taken.wait, shared or taken.shared
        if taken.mark < tick or is_short:
            wait = SOON if wait is None else min(wait, SOON)
        elif not has_work(self.config, count):
            wait = None
        elif wait is None and not (shared or session.held) and self._doubts_redis(tick):
            wait = SOON
        self._reserve.leased(leases)
        return Grant(header["state"], header["revision"], leases, wait, shared)

    def _doubts_redis(self, tick: int) -> bool:
        """It has nothing to offer, though there is work: keys were evicted, or PostgreSQL went back to a backup."""
        if tick == self._doubted_at or self.location.query(f"SELECT 1 FROM origins WHERE {OURS} AND held LIMIT 1"):
            return False
        self._queues.start_afresh()
        self._doubted_at = tick
        return True

    def _claim(self, offers: Sequence[Offer]) -> OfferReview:
        with self._session.transaction() as update:
            claims = Claims(self._urls, self.worker, self._tables.now() + self.lease_seconds)
            review = OfferReview(self._tables, claims, self._queues)
            review.judge(offers, idle=not self._session.held)
            update.moves, update.releases = review.moves, review.releases
        self._session.held |= {(held.lease.key, held.lease.fence): held for held in review.taken}
        return review

    async def renew(self) -> None:
        await self._call(self._session.renew)

    async def settle(self, settlements: Sequence[Settlement]) -> list[Page | None]:
        return await self._call(partial(self._settle, settlements)) if settlements else []

    def _settle(self, settlements: Sequence[Settlement]) -> list[Page | None]:
        leases = [each.lease for each in settlements]
        keys = [entry.key for each in settlements for entry in self._urls.unseen(each.found, each.lease.depth + 1)]
        pages: list[Page | None] = []
        with self._session.transaction() as update:
            self._tables.preload([*keys, *(lease.key for lease in leases)])
            numbers = (
                content_number(each.result.page, self.config)
                for each in settlements
                if isinstance(each.result, Capture)
            )
            self._tables.preload_contents(list(filter(None, numbers)))
            for settlement, lease in zip(settlements, leases, strict=True):
                page = None
                if held := self._session.held.get((lease.key, lease.fence)):
                    update.releases.append((held.token, not settlement.requested))
                    if row := self._settling.leased(lease):
                        page = self._settling.settle(row, settlement, was_queued=held.was_queued)
                pages.append(page)
        self._reserve.settled(settlements, self._tables.now())
        for lease in leases:
            self._session.held.pop((lease.key, lease.fence), None)
        return pages

    async def adjust(self, orders: Sequence[HostOrder]) -> None:
        def store() -> None:
            with self._session.transaction() as update:
                update.orders = store_orders(self._tables.batch, orders)

        if orders := [order for order in orders if order != HostOrder(order.origin)]:
            await self._call(store)

    async def finish(self) -> State:
        def end() -> State:
            batch, count = self._tables.batch, self._tables.count
            if batch.header["state"] == "active" and not has_work(self.config, count):
                batch.header["state"] = "completed" if count("pages_done") else "failed"
            state: State = batch.header["state"]
            return state

        return await self._write(end)

    async def close(self) -> None:
        if not self._closed:
            self._closed, self._patient = True, False
            with suppress(StoreError, UnknownCrawlError):  # its leases expire by themselves
                await self._call(self._session.leave)
