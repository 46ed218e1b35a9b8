"""Giving a pipeline that writes in batches the items that a killed run may have left in its buffer.

An item is stored, and its request acknowledged, once the pipelines have returned it. So each run notes where in the
crawl's items it began, and withdraws that note when its pipelines have closed. Meanwhile it holds a lock on its name.
A note whose lock is free is a dead run's. On a fleet that lock outlives its holder by up to a lease.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any

from scrapy.utils.defer import ensure_awaitable

from syndscrapy.core.services import Services, logger
from syndscrapy.errors import StoreError
from syndscrapy.store.base import LEASE_SECONDS
from syndscrapy.store.notes import PIPELINE_RUNS, unclosed_runs

#: How often the other runs are looked at.
POLL_SECONDS = 1.0


class ItemReplay:
    """Calls `replay_item(item)` of each pipeline that has it, with the stored items of runs that did not close."""

    def __init__(self, services: Services, pipelines: Sequence[Any]) -> None:
        self._services, self._pipelines = services, pipelines
        self._store, self._name = services.open_crawl.store, services.open_crawl.frontier.worker
        self._locks = AsyncExitStack()
        #: The runs whose items the pipelines have been given, and whether they have written those.
        self._given: set[str] = set()
        self._is_written = False
        #: The earlier runs that have not closed, and may be dead. Any whose lock is held at `_sure_at` was alive.
        self._doubtful: set[str] = set()
        self._sure_at = time.monotonic() + LEASE_SECONDS + POLL_SECONDS
        self._closing = asyncio.Event()
        self._polling: asyncio.Task[None] | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether the spider should stay open, as an earlier run may yet prove dead."""
        return bool(self._doubtful) and not self._services.stop_reason

    async def open(self) -> None:
        """Call it once the pipelines are open."""
        with self._stopping_on_error():
            await self._lock(self._name)
            self._doubtful = set(await unclosed_runs(self._store))
            cursor = await self._take_over()
            async for rows in self._store.batches(cursor, items=True):
                cursor = rows[-1].cursor
            await PIPELINE_RUNS.put(self._store, self._name, cursor)
            self._given.add(self._name)
            self._polling = asyncio.create_task(self._poll())

    @contextmanager
    def _stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # to go on would leave the gap for good
            logger.exception("Stopping: the stored items could not be replayed")
            self._services.stop("replay_error", error)

    async def _lock(self, run: str) -> bool:
        async with AsyncExitStack() as attempt:
            if is_ours := await attempt.enter_async_context(self._store.lock(f"replay {run}", is_temporary=True)):
                self._locks.push_async_exit(attempt.pop_all())
        return is_ours

    async def _poll(self) -> None:
        with self._stopping_on_error():
            while not self._closing.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), POLL_SECONDS)
                with suppress(StoreError):  # the notes stay, and the status tells of any that nobody takes over
                    await self._take_over()

    async def _take_over(self) -> int:
        """Replay for the runs that have died. Returns the cursor of the last item that it read, or 0."""
        is_sure = time.monotonic() > self._sure_at
        others = (await unclosed_runs(self._store)).keys() - self._given
        free = [name for name in others if await self._lock(name)]
        unclosed = await unclosed_runs(self._store) if free else {}  # a run that closes frees its lock too
        dead = {name: unclosed[name] for name in free if name in unclosed}
        cursor = await self._replay(min(dead.values())) if dead else 0
        self._given.update(dead)
        self._doubtful &= set() if is_sure else others.difference(free)
        return cursor

    async def _replay(self, cursor: int) -> int:
        count = 0
        async for rows in self._store.batches(cursor, items=True):
            cursor, count = rows[-1].cursor, count + len(rows)
            for row in rows:
                for pipeline in self._pipelines:
                    await ensure_awaitable(pipeline.replay_item(json.loads(row.json)))
        if count:
            self._services.count("items/replayed", count)
            logger.info("Replayed %d stored items of a run that did not close", count)
        return cursor

    async def close_pipelines(self, close: Callable[[], Awaitable[None]]) -> None:
        """After a last look at the other runs."""
        self._closing.set()
        if self._polling:
            await self._polling
        await close()
        self._is_written = True

    async def close(self) -> None:
        async with self._locks:
            if self._is_written and not self._services.failure:
                await self._store.put_notes([PIPELINE_RUNS.note(name, False) for name in self._given])
