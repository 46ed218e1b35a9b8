"""One worker's dealings with a crawl's two servers: each commit, then the news of it. Everything here blocks."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from syndscrapy.errors import StoreError
from syndscrapy.frontier.admission import Admission
from syndscrapy.frontier.redis.claims import Held
from syndscrapy.frontier.redis.queues import Move, Order, Queues, Release
from syndscrapy.store.postgres.batch import NOW, OURS, CrawlLocation
from syndscrapy.store.postgres.tables import PostgresTables

_RENEW = f"""
    INSERT INTO workers SELECT crawl, %(worker)s, {NOW} + %(seconds)s FROM crawls WHERE {OURS}
    ON CONFLICT (crawl, name) DO UPDATE SET expires = excluded.expires"""


@dataclass
class RedisUpdate:
    """What Redis is to be told, besides the URLs that the transaction moved."""

    moves: list[Move] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    releases: list[Release] = field(default_factory=list)


class Session:
    """One worker's transactions on a crawl, each followed by an update of Redis."""

    def __init__(
        self, location: CrawlLocation, tables: PostgresTables, urls: Admission, worker: str, seconds: float
    ) -> None:
        self._location = location
        self._tables = tables
        self._urls = urls
        self._worker = worker
        self._seconds = seconds
        self.queues = Queues(location, worker, seconds, urls.config)
        #: By key and fence.
        self.held: dict[tuple[bytes, int], Held] = {}
        #: A call has failed, so either server may hold leases for this worker that it has not heard of.
        self._out_of_sync = False
        self._trusted_from = 0.0

    @contextmanager
    def transaction(self) -> Iterator[RedisUpdate]:
        update, tables = RedisUpdate(), self._tables
        try:
            with self._location.transaction() as batch:
                tables.begin(batch)
                yield update
                if batch.header["state"] == "cancelled":
                    tables.drop_frontier()
                tables.heartbeat(self._worker, self._seconds)
        except BaseException:
            self._urls.forget()
            raise
        moved = (self.queues.move(tables.by_id(n), origin, batch.now) for n, origin in tables.moved.items() if origin)
        update.moves += moved
        if batch.header["state"] != "cancelled" and (batch.tick or update.moves or update.releases):
            try:
                self.queues.apply(
                    batch.last_tick, batch.tick or batch.last_tick, update.moves, update.orders, update.releases
                )
            except StoreError:  # the commit stands, and a refill will bring Redis up to date
                self._out_of_sync = True

    @contextmanager
    def call(self) -> Iterator[None]:
        """Around everything that the frontier does."""
        started = time.monotonic()
        try:
            yield
        except BaseException:
            self._out_of_sync = True
            raise
        finally:
            if self._out_of_sync or time.monotonic() - started > self._seconds / 4:
                self._trusted_from = time.monotonic() + self._seconds / 2

    def may_expire_workers(self) -> bool:
        """Not just after a delay of its own, which may have kept the others from renewing too."""
        return time.monotonic() >= self._trusted_from

    def recover(self) -> None:
        if self._out_of_sync:
            self.renew()
            with self.transaction():
                self._out_of_sync = False
                self._tables.take_back(self._worker, crashed=False, kept=(key for key, _ in self.held))

    def renew(self) -> None:
        self._location.query(_RENEW, worker=self._worker, seconds=float(self._seconds))
        self.queues.renew(held.token for held in self.held.values())

    def leave(self) -> None:
        self.held.clear()
        with self.transaction():
            self._tables.take_back(self._worker, crashed=False)
        self._location.query(f"DELETE FROM workers WHERE {OURS} AND name = %(worker)s", worker=self._worker)
        with suppress(StoreError):
            self.queues.renew((), leaving=True)
