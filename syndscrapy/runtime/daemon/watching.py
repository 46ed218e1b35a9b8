"""Watching one crawl: rechecking it on schedule, and sending its changes on, until told to stop."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from syndscrapy.alerts.notifications import Notifier
from syndscrapy.alerts.webhooks import deliver_webhook
from syndscrapy.errors import StateError
from syndscrapy.records import Change
from syndscrapy.reports.history import read_changes
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.recheck import STALL_SECONDS, adopt_reading, check_due, next_check, open_rechecks
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import SCHEDULE_OPTIONS
from syndscrapy.store.base import Catalog, Store

#: How soon a pause, or a change of options by another process, is noticed.
POLL_SECONDS = 5.0
DELIVERY_SECONDS = 1.0


async def _last_cursor(store: Store) -> int:
    """By bisection, as the log may be long."""
    low, high = 0, 2**62
    while low < high:
        if found := await store.changes(middle := (low + high) // 2, 1):
            low = found[0].cursor
        else:
            high = middle
    return low


class Watch:
    def __init__(self, catalog: Catalog, crawl_id: str, on_change: Callable[[Change], object]) -> None:
        self._catalog = catalog
        self._crawl_id = crawl_id
        self._on_change = on_change
        self._notifier: Notifier | None = None
        self._job: Job | None = None
        self._shown = 0
        self._stopped = asyncio.Event()

    async def configure(self, options: Mapping[str, Any], notify: Sequence[str] = ()) -> float | None:
        """Store the options, and return when the first check is due. A new schedule starts with a check of all."""
        async with await self._catalog.open(self._crawl_id) as store:
            stored = (await store.manifest()).options
        async with await open_rechecks(self._catalog, self._crawl_id, options) as job:
            self._notifier = Notifier(notify, job.crawl.config) if notify else None
            is_rescheduled = any(name in options and options[name] != stored.get(name) for name in SCHEDULE_OPTIONS)
            if await adopt_reading(job, stored) or is_rescheduled:
                await job.crawl.frontier.recheck(force=True)
            return await next_check(job.crawl.store)

    def stop(self) -> None:
        self._stopped.set()
        if self._job:
            self._job.stop()

    async def run(self) -> None:
        """Raises if the crawl is cancelled or deleted. While it is paused, this waits."""
        async with await self._catalog.open(self._crawl_id) as store:
            self._shown = await _last_cursor(store)
        tasks = [asyncio.create_task(work()) for work in (self._check_on, self._show_on, self._deliver_on)]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.stop()
            await asyncio.gather(*tasks)
        await self._show()

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), max(seconds, 0))

    async def _check_on(self) -> None:
        last_round = float("-inf")
        while not self._stopped.is_set():
            async with await self._catalog.open(self._crawl_id) as store:
                if (await store.manifest()).state == "cancelled":
                    raise StateError(f"crawl {self._crawl_id!r} was cancelled")
                due = await next_check(store)
                is_held = any(stall.until is None for stall in await store.stalls(0))
            if due is not None and is_held:  # only a new round lifts a hold
                due = min(due, last_round + STALL_SECONDS)
            if due is None or due > time.time():
                await self._rest(POLL_SECONDS if due is None else min(due - time.time(), POLL_SECONDS))
                continue
            async with await open_rechecks(self._catalog, self._crawl_id, {}) as self._job:
                if not self._stopped.is_set():
                    await check_due(self._job)
            self._job, last_round = None, time.time()

    async def _show(self) -> None:
        """From the log, which gives each change its cursor, and has those that other processes found."""
        async with await self._catalog.open(self._crawl_id) as store:
            async for change in read_changes(store, self._shown, everything=True):
                self._shown = change.cursor
                self._on_change(change)

    async def _show_on(self) -> None:
        while not self._stopped.is_set():
            await self._rest(DELIVERY_SECONDS)
            await self._show()

    async def _deliver_on(self) -> None:
        is_first = True
        while not self._stopped.is_set():
            await self._rest(DELIVERY_SECONDS)
            await send_changes(self._catalog, self._crawl_id, self._notifier, at_once=is_first)
            is_first = False


async def send_changes(catalog: Catalog, crawl_id: str, notifier: Notifier | None, *, at_once: bool) -> bool:
    """Whether every receiver has all the changes now."""
    async with await catalog.open(crawl_id) as store:
        config = CrawlConfig(**(await store.manifest()).options)
        retries = [await deliver_webhook(store, config, at_once=at_once)]
        if notifier:
            retries.append(await notifier.deliver(store, at_once=at_once))
    return not any(retries)
