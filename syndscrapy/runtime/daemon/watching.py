"""The daemon of `watch`, which runs the user's own crawl and shows each change."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from syndscrapy.alerts.notifications import Notifier
from syndscrapy.errors import StateError
from syndscrapy.records import Change
from syndscrapy.reports.history import read_changes
from syndscrapy.runtime.daemon.loop import Daemon, TrackedCrawl
from syndscrapy.runtime.operations.opening import adapter_defaults, stored_adapter
from syndscrapy.runtime.operations.recheck import adopt_reading, next_check, open_rechecks
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import SCHEDULE_OPTIONS
from syndscrapy.settings.sources import from_environment
from syndscrapy.spiders.loading import Adapter
from syndscrapy.store.base import LEASE_SECONDS, Catalog, Manifest, Store


async def _last_cursor(store: Store) -> int:
    """By bisection, as the log may be long."""
    low, high = 0, 2**62
    while low < high:
        if found := await store.changes(middle := (low + high) // 2, 1):
            low = found[0].cursor
        else:
            high = middle
    return low


class Watch(Daemon):
    """A daemon for one crawl. `run` raises if the crawl is cancelled or deleted, and waits while it is paused."""

    retries_at_start = True

    def __init__(self, catalog: Catalog, crawl_id: str, on_change: Callable[[Change], object]) -> None:
        super().__init__(catalog.for_worker(LEASE_SECONDS))
        self._crawl_id = crawl_id
        self._on_change = on_change
        self._shown = 0
        self._failure: Exception | None = None

    async def configure(self, options: Mapping[str, Any], notify: Sequence[str] = ()) -> float | None:
        """Store the options, and return when the first check is due. A new schedule starts with a check of all."""
        async with await self.catalog.open(self._crawl_id) as store:
            stored = (await store.manifest()).options
        async with await open_rechecks(self.catalog, self._crawl_id, options) as job:
            self.notifier = Notifier(notify, job.crawl.config) if notify else None
            is_rescheduled = any(name in options and options[name] != stored.get(name) for name in SCHEDULE_OPTIONS)
            if await adopt_reading(job, stored) or is_rescheduled:
                await job.crawl.frontier.recheck(force=True)
            return await next_check(job.crawl.store, job.crawl.config)

    async def run(self, *, once: bool = False) -> None:
        async with await self.catalog.open(self._crawl_id) as store:
            self._shown = await _last_cursor(store)
        await super().run(once=once)
        if self._failure:
            raise self._failure
        async with await self.catalog.open(self._crawl_id) as store:
            await self._show(store)

    async def stamps(self) -> dict[str, str]:
        if (stamp := (await super().stamps()).get(self._crawl_id)) is None:
            await self.catalog.open(self._crawl_id)  # which says that it has been deleted
        return {self._crawl_id: stamp or ""}

    async def takes(self, store: Store, manifest: Manifest) -> bool:
        if manifest.state == "cancelled":
            raise StateError(f"crawl {self._crawl_id!r} was cancelled")
        await self._show(store)
        return await super().takes(store, manifest)

    async def _show(self, store: Store) -> None:
        """From the log, which gives each change its cursor, and has those that other processes found."""
        async for change in read_changes(store, self._shown, everything=True):
            self._shown = change.cursor
            self._on_change(change)

    async def adapter_of(self, store: Store) -> Adapter:
        return await stored_adapter(store)

    async def options_of(self, adapter: Adapter, store: Store, stored: Mapping[str, Any]) -> dict[str, Any]:
        return {**adapter_defaults(adapter), **from_environment(), **stored}

    def is_scheduled(self, manifest: Manifest, config: CrawlConfig) -> bool:
        return True

    async def report(self, crawl: TrackedCrawl, error: Exception) -> None:
        self._failure = error
        self.stop()
