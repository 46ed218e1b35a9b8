"""Listing, pausing, cancelling and deleting crawls. A crawl that runs in another process notices within a second."""

import asyncio
import time

from syndscrapy.errors import StateError, StoreError, UnknownCrawlError
from syndscrapy.records import Status
from syndscrapy.reports.status import read_status
from syndscrapy.store.base import Catalog, Store

#: How long `delete` lets a running crawl's requests finish.
DRAIN_SECONDS = 60


async def status(catalog: Catalog, crawl_id: str) -> Status:
    async with await catalog.open(crawl_id) as store:
        return await read_status(store)


async def pause(catalog: Catalog, crawl_id: str) -> Status:
    async with await catalog.open(crawl_id) as store:
        if (state := await store.set_state("paused", only_from=("active", "completed"))) != "paused":
            raise StateError(f"crawl {crawl_id!r} is {state}, so there is nothing to pause")
        return await read_status(store)


async def _cancel(store: Store) -> None:
    await store.set_state("cancelled", only_from=("active", "paused", "completed", "failed"))


async def cancel(catalog: Catalog, crawl_id: str) -> Status:
    async with await catalog.open(crawl_id) as store:
        await _cancel(store)
        return await read_status(store)


async def delete(catalog: Catalog, crawl_id: str) -> None:
    try:
        async with await catalog.open(crawl_id) as store:
            if await store.is_running():
                await _cancel(store)
                deadline = time.monotonic() + DRAIN_SECONDS
                while await store.is_running() and time.monotonic() < deadline:
                    await asyncio.sleep(0.05)
    except (StoreError, UnknownCrawlError):  # a damaged or half-made crawl can be deleted too
        pass
    await catalog.delete(crawl_id)
