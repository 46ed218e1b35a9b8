"""What workers are to a fleet, for a local state directory: it runs crawls, their rechecks and their webhooks."""

import asyncio
import logging
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial

from syndscrapy.alerts.webhooks import deliver_webhook
from syndscrapy.core.crawl import Crawl
from syndscrapy.errors import StateError, SyndscrapyError, UnknownCrawlError, UsageError
from syndscrapy.policy.ceiling import Ceiling
from syndscrapy.runtime.daemon.supervision import supervise
from syndscrapy.runtime.operations.effective_options import effective_options
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.opening import stored_adapter
from syndscrapy.runtime.operations.recheck import STALL_SECONDS, check_due, next_check
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Catalog, Manifest, Store

logger = logging.getLogger("syndscrapy")

#: How soon what another process has done is noticed. With many crawls, each is looked at less often.
POLL_SECONDS, LOOKS_PER_SECOND = 2.0, 20
DELIVERY_SECONDS = 1.0
#: The least time between two runs that nobody asked for, so that one which finds nothing to do cannot spin.
BREATH_SECONDS = 0.2
ROUNDS_AT_ONCE = 32


@dataclass
class _Seat:
    crawl_id: str
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    job: Job | None = None
    delivering: asyncio.Task[None] | None = None
    #: When a run last left work undone, as a host could not be asked.
    stalled_at: float = 0
    complaint: str | None = None


async def _rest(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


class Embedded:
    """With `only_from`, it serves just the crawls that were submitted through that front end."""

    def __init__(self, catalog: Catalog, ceiling: Ceiling, only_from: str | None = None) -> None:
        self._catalog = catalog
        self._ceiling = ceiling
        self._only_from = only_from
        self._seats: dict[str, _Seat] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._rounds = asyncio.Semaphore(ROUNDS_AT_ONCE)
        self._stopped = asyncio.Event()

    def wake(self, crawl_id: str) -> None:
        seat = self._seat(crawl_id)
        seat.stalled_at, seat.complaint = 0, None
        seat.woken.set()

    def complaint(self, crawl_id: str) -> str | None:
        """Why the crawl is not being run, if something is in the way."""
        return self._seats[crawl_id].complaint if crawl_id in self._seats else None

    def stop(self) -> None:
        """Requests in flight finish and are stored; then `run` returns."""
        self._stopped.set()
        for seat in self._seats.values():
            seat.woken.set()
            if seat.job:
                seat.job.stop()

    async def run(self) -> None:
        while not self._stopped.is_set():
            for crawl_id in await self._catalog.ids():
                if crawl_id not in self._seats:
                    self._seat(crawl_id)
                    await asyncio.sleep(0)
            await _rest(self._stopped, POLL_SECONDS)
        await asyncio.gather(*self._tasks)

    def _seat(self, crawl_id: str) -> _Seat:
        if crawl_id not in self._seats:
            self._seats[crawl_id] = _Seat(crawl_id)
            self._tasks.add(task := asyncio.create_task(self._attend(self._seats[crawl_id])))
            task.add_done_callback(self._tasks.discard)
        return self._seats[crawl_id]

    async def _attend(self, seat: _Seat) -> None:
        """One crawl's trouble stops no other."""
        while not self._stopped.is_set():
            seat.woken.clear()
            wait = max(POLL_SECONDS, len(self._seats) / LOOKS_PER_SECOND)
            try:
                async with await self._catalog.open(seat.crawl_id) as store:
                    wait = min(wait, await self._serve(seat, store) - time.time())
                seat.complaint = None
            except UnknownCrawlError:
                break
            except Exception as error:
                if seat.complaint != str(error):
                    is_ours = isinstance(error, SyndscrapyError)
                    logger.warning("Crawl %s is not being run: %s", seat.crawl_id, error, exc_info=not is_ours)
                seat.complaint = str(error)
                wait = wait if isinstance(error, UsageError | StateError) else STALL_SECONDS
            await _rest(seat.woken, max(wait, BREATH_SECONDS))
        del self._seats[seat.crawl_id]
        if seat.delivering:
            seat.delivering.cancel()

    async def _is_ours(self, store: Store, manifest: Manifest) -> bool:
        if manifest.state not in ("active", "completed") or not manifest.seed_count or await store.is_running():
            return False
        return not self._only_from or (await store.notes("request")).get("from") == self._only_from

    async def _serve(self, seat: _Seat, store: Store) -> float:
        """Do what is due, and return the time at which more will be."""
        manifest, never = await store.manifest(), float("inf")
        if not await self._is_ours(store, manifest):
            return never
        adapter = await stored_adapter(store, installed_only=True)
        terms = partial(effective_options, self._ceiling, adapter, store)
        config = CrawlConfig(**await terms(manifest.options))
        is_scheduled = manifest.state == "completed" and config.monitor
        due = seat.stalled_at + STALL_SECONDS
        if is_scheduled:
            is_held = any(stall.until is None for stall in await store.stalls(0))  # only a new run lifts a hold
            due = min(await next_check(store) or never, due if is_held else never)
        elif manifest.state == "completed" and not (await store.stats()).rechecks_queued:
            due = never
        if due > time.time():
            self._deliver(seat, config)
            return due
        async with self._rounds if is_scheduled else nullcontext():
            await (crawl := Crawl(store, terms=terms)).join()
            try:
                await self._run(seat, Job(crawl, adapter), is_scheduled=is_scheduled)
            finally:
                await crawl.close()
        return 0

    async def _run(self, seat: _Seat, job: Job, *, is_scheduled: bool) -> None:
        seat.job, store = job, job.crawl.store
        self._deliver(seat, job.crawl.config)
        try:
            if not self._stopped.is_set():
                await (check_due(job, run=supervise) if is_scheduled else supervise(job))
            is_unfinished = await store.stalls(0) or (await store.manifest()).state == "active"
            seat.stalled_at = time.time() if is_unfinished and not (job.stop_reason or seat.woken.is_set()) else 0
        finally:
            seat.job = None

    def _deliver(self, seat: _Seat, config: CrawlConfig) -> None:
        """In a task of its own, so that neither a slow receiver nor busy checks hold up the other."""

        async def deliver() -> None:
            with suppress(SyndscrapyError):  # `_attend` reports a broken store
                async with await self._catalog.open(seat.crawl_id) as store:
                    await deliver_webhook(store, config)
                    while seat.job:
                        await asyncio.sleep(DELIVERY_SECONDS)
                        await deliver_webhook(store, config)

        if config.webhook and (not seat.delivering or seat.delivering.done()):
            seat.delivering = asyncio.create_task(deliver())
