"""A fleet, from Python."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any, Self

from syndscrapy.errors import UsageError
from syndscrapy.records import Page, Status
from syndscrapy.runtime.api.corpus import CorpusCalls
from syndscrapy.runtime.api.mending import MendingCalls
from syndscrapy.runtime.api.results import pages_from
from syndscrapy.runtime.api.watching import WatchMethods
from syndscrapy.runtime.operations import lifecycle
from syndscrapy.runtime.operations.opening import detach, open_crawl, open_resume
from syndscrapy.runtime.operations.recheck import open_rechecks
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.extras import needing
from syndscrapy.settings.fleet import required_fleet
from syndscrapy.settings.sources import from_environment
from syndscrapy.spiders.loading import load_adapter
from syndscrapy.store import fleet_catalog
from syndscrapy.store.base import LEASE_SECONDS, Catalog

with needing("server", "a fleet"):
    from syndscrapy.runtime.daemon.serving import Worker

POLL_SECONDS = 0.25


class ServerRuntime(CorpusCalls, MendingCalls, WatchMethods):
    """A client of a fleet, made by `from_urls`. As a context manager it closes itself."""

    def __init__(self, catalog: Catalog, config: CrawlConfig | None) -> None:
        self._catalog = catalog
        self._given = config.given() if config else {}

    def _options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return CrawlConfig(**{**self._given, **options}).given()

    @classmethod
    async def from_urls(
        cls, redis_url: str | None = None, postgres_dsn: str | None = None, config: CrawlConfig | None = None
    ) -> Self:
        """The environment fills in a missing address. `config` is the base of the options of `submit` and `work`."""
        address = required_fleet("ServerRuntime", redis_url, postgres_dsn)
        runtime = cls(fleet_catalog(address), config)
        try:
            await runtime._catalog.check()
        except BaseException:
            await runtime.close()
            raise
        return runtime

    async def submit(
        self, urls: Iterable[str], *, crawl_id: str | None = None, spider: str | None = None, **options: Any
    ) -> Status:
        """Leave a crawl for the workers. `spider` names an adapter that is installed on them."""
        seeds = [urls] if isinstance(urls, str) else urls
        adapter = load_adapter(spider) if spider else None
        given = self._options(options)
        return await detach(await open_crawl(self._catalog, seeds, given, crawl_id, adapter))

    async def resume(self, crawl_id: str, *, retry_failed: bool = False, **options: Any) -> Status:
        """Leave the crawl for the workers again. It keeps its options, except for those given."""
        given = CrawlConfig(**options).given()
        return await detach(await open_resume(self._catalog, crawl_id, given, retry_failed=retry_failed))

    async def status(self, crawl_id: str) -> Status:
        return await lifecycle.status(self._catalog, crawl_id)

    async def pause(self, crawl_id: str) -> Status:
        """Stop the crawl until it is resumed."""
        return await lifecycle.pause(self._catalog, crawl_id)

    async def cancel(self, crawl_id: str) -> Status:
        """Stop the crawl for good, and keep its results."""
        return await lifecycle.cancel(self._catalog, crawl_id)

    async def check_now(self, crawl_id: str) -> Status:
        """Have the workers check every page, due or not."""
        async with await open_rechecks(self._catalog, crawl_id, {}) as job:
            await job.crawl.frontier.recheck(force=True)
        return await self.status(crawl_id)

    async def wait(self, crawl_id: str) -> Status:
        """Until the crawl is no longer active."""
        async with await self._catalog.open(crawl_id) as store:
            while (await store.manifest()).state == "active":
                await asyncio.sleep(POLL_SECONDS)
        return await self.status(crawl_id)

    async def pages(self, crawl_id: str) -> AsyncIterator[Page]:
        """Every record, as workers store them, until the crawl is no longer active."""
        async with await self._catalog.open(crawl_id) as store:
            cursor, config = 0, CrawlConfig(**(await store.manifest()).options)
            while True:
                is_last_look = (await store.manifest()).state != "active" and not (await store.stats()).in_flight
                async for rows in store.batches(cursor):
                    cursor = rows[-1].cursor
                    async for page in pages_from(store, rows, config):
                        yield page
                if is_last_look:
                    return
                await asyncio.sleep(POLL_SECONDS)

    async def work(self, *, once: bool = False, lease_seconds: float = LEASE_SECONDS, **options: Any) -> None:
        """Be a worker, until cancelled. With `once`, until no crawl that it may serve has work."""
        if not 1 <= lease_seconds <= 3600:
            raise UsageError("lease_seconds must be from 1 to 3600")
        given = from_environment() | self._given | options
        await Worker(self._catalog, given, lease_seconds).run(once=once)

    async def close(self) -> None:
        self._catalog.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
