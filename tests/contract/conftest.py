"""The contract suite runs once for each back end listed here."""

import pytest

from syndscrapy.frontier import open_frontier
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.sqlite_catalog import SqliteCatalog


class Backend:
    """A back end supplies `catalog`, `advance` and `kill`."""

    async def join(self, **options):
        """A new worker on the crawl "t", with a connection of its own."""
        store = await self.catalog.create("t", "site", ["http://a/"], {})
        return store, await open_frontier(store, CrawlConfig(**{"delay": 0, "per_host_concurrency": 1000} | options))


class Sqlite(Backend):
    def __init__(self, directory):
        self._now = 1_000_000.0
        self.catalog = SqliteCatalog(directory, self._clock)

    def _clock(self):
        self._now += 1e-6
        return self._now

    async def advance(self, seconds):
        self._now += seconds

    async def kill(self, store, frontier):
        """End a worker without its saying goodbye, and let as much time pass as its back end needs to notice."""
        store.workers._own.pop(frontier.worker).close()
        await store.close()
        await self.advance(1)


@pytest.fixture(params=[Sqlite])
def backend(request, tmp_path):
    return request.param(tmp_path / "state")
