"""The back ends on which the contract suites of the frontier and the store run."""

import pytest
from daemons import emptied_daemons

from syndscrapy.frontier import open_frontier
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.postgres.catalog import PostgresCatalog
from syndscrapy.store.postgres.servers import Servers, key_prefix
from syndscrapy.store.sqlite.catalog import SqliteCatalog


class Backend:
    """A back end supplies `catalog` and `kill`, and runs on this clock."""

    _now = 1_000_000.0

    def _clock(self):
        self._now += 1e-5
        return self._now

    async def advance(self, seconds):
        self._now += seconds

    async def join(self, **options):
        """A new worker on the crawl "t", with a connection of its own."""
        store = await self.catalog.create("t", "site", ["http://a/"], {})
        return store, await open_frontier(store, CrawlConfig(**{"delay": 0, "per_host_concurrency": 1000} | options))


class Sqlite(Backend):
    def __init__(self, directory):
        self.catalog = SqliteCatalog(directory, self._clock)

    async def kill(self, store, frontier):
        """End a worker without its saying goodbye, and let as much time pass as its back end needs to notice."""
        store.workers._own.pop(frontier.worker).close()
        await store.close()
        await self.advance(1)


class Fleet(Backend):
    def __init__(self, redis, postgres):
        self.daemons, self.redis = (redis, postgres), redis.client
        self.catalog = PostgresCatalog(Servers(redis.url, postgres.dsn, self._clock))

    async def kill(self, store, frontier):
        """Only its leases run out: the other workers would have renewed theirs."""
        store.location.query("UPDATE workers SET expires = 0 WHERE name = %(name)s", name=frontier.worker)
        self.redis.zadd(key_prefix(store.location.token) + "workers", {frontier.worker: 0})


@pytest.fixture
def fleet_backend():
    backend = Fleet(*emptied_daemons())
    yield backend
    backend.catalog.servers.close()


@pytest.fixture(params=["sqlite", "fleet"])
def backend(request, tmp_path):
    return Sqlite(tmp_path / "state") if request.param == "sqlite" else request.getfixturevalue("fleet_backend")
