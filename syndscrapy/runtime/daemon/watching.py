"""The daemon of `watch`, and that of `add`, which run the user's own crawls."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, get_args

from syndscrapy.alerts.notifications import Notifier
from syndscrapy.errors import OptionError, StateError, SyndscrapyError
from syndscrapy.records import ChangeClass, CrawlChange
from syndscrapy.reports.history import read_changes
from syndscrapy.runtime.daemon.loop import Daemon, TrackedCrawl
from syndscrapy.runtime.operations.opening import adapter_defaults, stored_adapter
from syndscrapy.runtime.operations.recheck import adopt_reading, next_check, open_rechecks
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import SCHEDULE_OPTIONS
from syndscrapy.settings.sources import from_environment
from syndscrapy.spiders.loading import Adapter
from syndscrapy.store.base import LEASE_SECONDS, Catalog, Manifest, Store
from syndscrapy.store.notes import NoteKind

#: Under `cursor`: the last entry of the log that a watch has shown.
_SHOWN = NoteKind[int]("shown")


class OwnDaemon(Daemon):
    """A daemon for the user's own crawls, all or just `crawl_ids`. Their options and adapters are trusted."""

    def __init__(self, catalog: Catalog, crawl_ids: Collection[str] | None) -> None:
        super().__init__(catalog.for_worker(LEASE_SECONDS))
        self._crawl_ids = crawl_ids

    async def stamps(self) -> dict[str, str]:
        stamps = await super().stamps()
        return stamps if self._crawl_ids is None else {name: stamps[name] for name in self._crawl_ids if name in stamps}

    async def adapter_of(self, store: Store) -> Adapter:
        return await stored_adapter(store)

    async def options_of(self, adapter: Adapter, store: Store, stored: Mapping[str, Any]) -> dict[str, Any]:
        return {**adapter_defaults(adapter), **from_environment(), **stored}


class FirstChecks(OwnDaemon):
    """A daemon that only fetches new watches, to be run `once`."""

    def is_scheduled(self, manifest: Manifest, config: CrawlConfig) -> bool:
        return False


class Watch(OwnDaemon):
    """The daemon of `watch`, for one crawl or for all.

    For one, `run` raises if the crawl is cancelled or deleted, and waits while it is paused.
    """

    retries_at_start = True

    def __init__(self, catalog: Catalog, crawl_id: str | None, on_change: Callable[[CrawlChange], object]) -> None:
        super().__init__(catalog, None if crawl_id is None else [crawl_id])
        self.joins_others = crawl_id is not None
        self._crawl_id = crawl_id
        self._on_change = on_change
        self._failure: Exception | None = None

    async def configure(self, options: Mapping[str, Any], notify: Sequence[str] = ()) -> float | None:
        """Store the options, and return when the first check is due. A new schedule starts with a check of all."""
        if self._crawl_id is None:
            if options:
                raise OptionError(
                    next(iter(options)), "is stored with one crawl; give its ID, or use 'syndscrapy edit'"
                )
            self.notifier = Notifier(notify, CrawlConfig(**from_environment())) if notify else None
            return None
        async with await self.catalog.open(self._crawl_id) as store:
            stored = (await store.manifest()).options
        async with await open_rechecks(self.catalog, self._crawl_id, options) as job:
            self.notifier = Notifier(notify, job.crawl.config) if notify else None
            is_rescheduled = any(name in options and options[name] != stored.get(name) for name in SCHEDULE_OPTIONS)
            if await adopt_reading(job.crawl.store, job.crawl.config, stored) or is_rescheduled:
                await job.crawl.frontier.recheck(force=True)
            store = job.crawl.store
            return await next_check(store, job.crawl.config, await store.manifest(), await store.stats())

    async def run(self, *, once: bool = False) -> None:
        await super().run(once=once)
        if self._failure:
            raise self._failure
        for crawl_id in self.unread():  # the last runs may have found something
            with suppress(SyndscrapyError):
                async with await self.catalog.open(crawl_id) as store:
                    await self._show(store)

    async def stamps(self) -> dict[str, str]:
        if not (stamps := await super().stamps()) and self._crawl_id:
            await self.catalog.open(self._crawl_id)  # which says that it has been deleted
        return stamps

    async def takes(self, store: Store, manifest: Manifest) -> bool:
        if manifest.state == "cancelled" and self._crawl_id:
            raise StateError(f"crawl {self._crawl_id!r} was cancelled")
        await self._show(store)
        return await super().takes(store, manifest)

    async def _show(self, store: Store) -> None:
        """From the log, where the last watch left off, or else from its end. After a kill one may be shown twice."""
        shown = cursor = await _SHOWN.get(store, "cursor")
        if cursor is None:
            cursor = max((last.cursor for last in await store.latest_changes(1, get_args(ChangeClass))), default=0)
        async for change in read_changes(store, cursor, everything=True):
            cursor, title = change.cursor, (await store.manifest()).options.get("title")
            try:
                self._on_change(CrawlChange(**vars(change), crawl_id=store.crawl_id, crawl_title=title))
            except Exception as error:  # such as a closed pipe, which is no fault of this crawl
                self._fail(error)
                return
        if cursor != shown:
            await _SHOWN.put(store, "cursor", cursor)

    def is_scheduled(self, manifest: Manifest, config: CrawlConfig) -> bool:
        return self._crawl_id is not None or super().is_scheduled(manifest, config)

    async def report(self, crawl: TrackedCrawl, error: Exception) -> None:
        if self._crawl_id is None:
            await super().report(crawl, error)
        else:
            self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self.stop()
