"""A fleet's two servers.

Their clients block, on a few threads. A transaction there ends at the database's pace, whereas on the event loop it
would keep its crawl locked while pages are parsed.
"""

import asyncio
import math
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from syndscrapy.errors import StoreError
from syndscrapy.store.postgres.addresses import check_redis_url
from syndscrapy.store.postgres.outages import OutageError, Outages
from syndscrapy.store.postgres.pool import MAX_CONNECTIONS, Pool
from syndscrapy.store.postgres.redis_migrations import migrate

RETRY_SECONDS = 0.25

_PASSING = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError, redis.OutOfMemoryError)
_DEMOTED = re.compile("READONLY|MASTERDOWN|Link with MASTER is down")
_PASSING_REPLY = re.compile(f"BUSY|MISCONF|OOM|NOREPLICAS|{_DEMOTED.pattern}")

Result = TypeVar("Result")


class Servers:
    """The clients of a fleet's Redis and PostgreSQL. Any event loop may use them.

    A `clock` stands in for both servers' own.
    """

    def __init__(self, redis_url: str, postgres_dsn: str, clock: Callable[[], float] | None = None) -> None:
        self.clock = clock
        #: How long a patient caller waits for an outage to end.
        self.patience = math.inf
        self._outages = Outages()
        self.postgres = Pool(postgres_dsn, self._outages)
        check_redis_url(redis_url)
        self.redis_client = redis.Redis.from_url(
            redis_url, socket_connect_timeout=5, socket_timeout=10, retry=Retry(NoBackoff(), 0), protocol=2
        )
        #: Gives the callable for a Lua source.
        self.script = cache(self.redis_client.register_script)
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, "syndscrapy-fleet")
        #: For calls to Redis alone, which must not queue behind transactions that wait for a lock.
        self._quick_thread = ThreadPoolExecutor(1, "syndscrapy-redis")

    @contextmanager
    def redis(self) -> Iterator[redis.Redis]:
        try:
            yield self.redis_client
            self._outages.end("Redis")
        except redis.AuthenticationError as error:
            raise StoreError(f"Redis: {error}; check SYNDSCRAPY_REDIS_URL") from error
        except redis.RedisError as error:
            if isinstance(error, redis.ReadOnlyError) or _DEMOTED.search(str(error)):
                self.redis_client.connection_pool.disconnect(inuse_connections=False)  # new ones find the new primary
            if isinstance(error, _PASSING) or _PASSING_REPLY.search(str(error)):
                raise OutageError("Redis", str(error), "SYNDSCRAPY_REDIS_URL") from error
            raise StoreError(f"Redis: {error}; 'syndscrapy doctor' may name the cause") from error

    async def run(
        self, work: Callable[[], Result], *, patient: bool = False, at_most: float | None = None, quick: bool = False
    ) -> Result:
        """`work` may be run again after a failure, even one that hid its success."""
        loop, since = asyncio.get_running_loop(), None
        while True:
            try:
                return await loop.run_in_executor(self._quick_thread if quick else self._threads, work)
            except OutageError as error:
                if since is None:  # the connection may only have been stale
                    since = time.monotonic()
                    continue
                if not patient or time.monotonic() - since > min(self.patience, at_most or math.inf):
                    raise
                self._outages.begin(error)
            await asyncio.sleep(RETRY_SECONDS)

    async def check(self, *, patient: bool = False, at_most: float | None = None) -> None:
        """Raise `StoreError` unless both answer, and take writes."""

        def ping() -> None:
            with self.postgres.connection() as connection, self.redis() as client:
                connection.execute("UPDATE format SET version = version WHERE false")
                migrate(client)
                client.unlink("syndscrapy:nothing")

        await self.run(ping, patient=patient, at_most=at_most)

    def drop_keys(self, token: str) -> None:
        with self.redis() as client:
            cursor = None
            while cursor != 0:
                cursor, keys = client.scan(cursor or 0, f"{key_prefix(token)}*", 1000)
                if keys:
                    client.unlink(*keys)

    def close(self) -> None:
        """They connect again if they are used again."""
        self.postgres.close()
        self.redis_client.connection_pool.disconnect(inuse_connections=False)


def key_prefix(token: str) -> str:
    return f"syndscrapy:crawl:{token}:"
