"""Giving a pipeline that writes in batches the items that a killed run may have left in its buffer.

An item is stored, and its request acknowledged, once the pipelines have returned it. So each run notes where in the
crawl's items it began, and withdraws that note when its pipelines have closed. A note that is left is a killed run's.
"""

import json
from contextlib import AsyncExitStack
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.defer import ensure_awaitable

from syndscrapy.core.crawl import Crawl
from syndscrapy.core.services import logger
from syndscrapy.store.notes import NoteKind

#: By run: the cursor after which its items lie, or false once it has closed.
_RUNS = NoteKind[int]("replay")


class ItemReplay:
    """Calls `replay_item(item)` of each pipeline that has it, with the stored items of runs that did not close."""

    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self._crawler = crawler
        self._store, self._name = crawl.store, crawl.frontier.worker
        self._locks = AsyncExitStack()
        self._taken_over: list[str] = []

    async def _lock(self, run: str) -> bool:
        return await self._locks.enter_async_context(self._store.lock(f"replay {run}", is_temporary=True))

    async def open(self, pipelines: list[Any]) -> None:
        """Call it once the pipelines are open. A run holds a lock on its name, which tells a live one from a dead."""
        await self._lock(self._name)
        starts = []
        for name, start in (await _RUNS.all(self._store)).items():
            if start is not False and await self._lock(name):
                self._taken_over.append(name)
                starts.append(start)
        cursor, count = min(starts, default=0), 0
        async for rows in self._store.batches(cursor, items=True):
            cursor = rows[-1].cursor
            for row in rows if starts else ():
                count += 1
                for pipeline in pipelines:
                    await ensure_awaitable(pipeline.replay_item(json.loads(row.json)))
        await _RUNS.put(self._store, self._name, cursor)
        if count:
            self._crawler.stats.inc_value("syndscrapy/items/replayed", count)
            logger.info("Replayed %d stored items of a run that did not close", count)

    async def close(self, *, is_written: bool) -> None:
        async with self._locks:
            if is_written:
                await self._store.put_notes([_RUNS.note(name, False) for name in (self._name, *self._taken_over)])
