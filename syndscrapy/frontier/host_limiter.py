"""The last word on a host's pace, shared by all crawls of a process.

The frontier spaces leases, but a request may start later than its lease, and some have none, such as robots.txt.
"""

import asyncio
import math
import time
from dataclasses import dataclass, field
from typing import Protocol
from weakref import WeakKeyDictionary

from cachetools import TLRUCache

from syndscrapy.store.base import Store
from syndscrapy.store.sqlite.store import SqliteStore

#: How long after its next turn an idle host is remembered, for a crawl that wants a longer gap.
IDLE_SECONDS = 600


class HostLimiter(Protocol):
    """Holds requests back so that each host gets no more than its concurrency and pace allow."""

    async def enter(self, name: str, *, slots: int, gap_before: float, gap_after: float) -> None:
        """Wait for the host's turn. Every call that returns needs one `leave`."""

    def leave(self, name: str, slots: int) -> None: ...

    async def close(self) -> None: ...


@dataclass
class _Host:
    last_start: float = float("-inf")
    next_start: float = float("-inf")
    #: The concurrency limit of each request in flight, so that the strictest crawl wins.
    limits: list[int] = field(default_factory=list)
    waiting: int = 0
    line: asyncio.Lock = field(default_factory=asyncio.Lock)
    freed: asyncio.Event = field(default_factory=asyncio.Event)


def _expiry(_: str, host: _Host, now: float) -> float:
    return math.inf if host.limits or host.waiting else max(host.next_start, now) + IDLE_SECONDS


class LocalHostLimiter:
    """The `HostLimiter` of one event loop."""

    def __init__(self) -> None:
        self._hosts = TLRUCache[str, _Host](math.inf, _expiry)

    async def enter(self, name: str, *, slots: int, gap_before: float, gap_after: float) -> None:
        host = self._hosts.get(name) or _Host()
        host.waiting += 1
        self._hosts[name] = host  # storing a host works out its expiry
        try:
            async with host.line:
                while len(host.limits) >= min(host.limits, default=slots) or len(host.limits) >= slots:
                    host.freed.clear()
                    await host.freed.wait()
                while (wait := max(host.next_start, host.last_start + gap_before) - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                host.last_start = time.monotonic()
                host.next_start = host.last_start + gap_after
                host.limits.append(slots)
        finally:
            host.waiting -= 1

    def leave(self, name: str, slots: int) -> None:
        host = self._hosts[name]
        host.limits.remove(slots)
        host.freed.set()
        self._hosts[name] = host

    async def close(self) -> None:
        """It outlives each crawl."""


_limiters: WeakKeyDictionary[asyncio.AbstractEventLoop, LocalHostLimiter] = WeakKeyDictionary()


def shared_limiter() -> LocalHostLimiter:
    loop = asyncio.get_running_loop()
    if loop not in _limiters:
        for ended in [other for other in _limiters if other.is_closed()]:  # a limiter's locks keep its loop alive
            del _limiters[ended]
        _limiters[loop] = LocalHostLimiter()
    return _limiters[loop]


def host_limiter_for(store: Store) -> HostLimiter:
    if isinstance(store, SqliteStore):
        return shared_limiter()
    from syndscrapy.frontier.redis.host_limiter import RedisHostLimiter
    from syndscrapy.store.postgres.store import PostgresStore

    assert isinstance(store, PostgresStore)
    return RedisHostLimiter(store.location.servers, store.lease_seconds)
