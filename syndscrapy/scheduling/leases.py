"""`LeaseManager`: taking, renewing and settling leases.

Scrapy calls its scheduler synchronously, so one task here does all the reading and writing, and the scheduler serves
from a buffer. At most `concurrency` leases are open at once, which bounds what a kill makes the crawl repeat.
"""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakSet

from scrapy import Request

from syndscrapy import signals
from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import Attempt, Output, current_output
from syndscrapy.core.crawl import Crawl
from syndscrapy.core.services import Services, logger
from syndscrapy.errors import StoreError, SyndscrapyError
from syndscrapy.frontier.base import Grant, Lease, Postponement, Settlement
from syndscrapy.policy.retry import PATIENCE
from syndscrapy.records import Page, Skip
from syndscrapy.scheduling import engine
from syndscrapy.settings.open_files import most_connections
from syndscrapy.store.notes import ROOTS, NoteKind

#: How soon a pause, or work added by another process, is noticed.
POLL_SECONDS = 0.2
#: With many runs in a process each looks less often, or a busy machine would spend all its time on looking.
POLLS_PER_SECOND, LONGEST_POLL = 15, 3.0

_open_managers: WeakSet["LeaseManager"] = WeakSet()


def poll_seconds() -> float:
    return min(max(POLL_SECONDS, len(_open_managers) / POLLS_PER_SECOND), LONGEST_POLL)


#: By key: the requests that could not be stored, and have run.
RAN = NoteKind[bool]("ran")


class LeaseManager:
    """Renews the leases of running requests, and commits each one's results when Scrapy has finished with it."""

    def __init__(self, services: Services, crawl: Crawl, build: Callable[[Lease], Request | None]) -> None:
        self._services = services
        self._crawl = crawl
        self._build = build
        #: What has no parent page: the output of `Spider.start`, and of signal handlers.
        self.loose = Output(key=b"")
        self._attempts: set[Attempt] = set()
        self._unchecked: list[tuple[Request, Output, bytes | None]] = []
        self._ready: deque[tuple[Request, Output]] = deque()
        self._running: dict[Request, Output] = {}
        self._finished: list[Output] = []
        self._exhausted = False
        self._most_connections = most_connections()
        self._closing = self._broken = False
        self._renew_at = time.monotonic() + crawl.frontier.lease_seconds / 4
        self._woken = asyncio.Event()
        self._stopper: asyncio.Task[None] | None = None
        _open_managers.add(self)
        self._pump = asyncio.ensure_future(self._run())

    def wake(self) -> None:
        self._exhausted = False
        self._woken.set()

    def has_work(self) -> bool:
        return not self._exhausted or bool(self._ready or self._running)

    def keep_in_memory(self, request: Request, output: Output, key: bytes | None) -> None:
        """Run a request that cannot be stored. `output` stays open until it ends, so a crash replays its parent."""
        output.unfinished += 1
        self._unchecked.append((request, output, key))
        self.wake()

    def next_request(self) -> Request | None:
        if not self._ready or len(self._running) >= self._crawl.config.concurrency:
            self._sweep()
        if not self._ready or len(self._running) >= self._crawl.config.concurrency or self._services.stop_reason:
            current_output.set(None)
            return None
        request, output = self._ready.popleft()
        self._running[request] = output
        current_output.set(output)
        return request

    def _sweep(self) -> None:
        in_progress = engine.in_progress(self._services.crawler.engine)
        for request in [request for request in self._running if request not in in_progress]:
            self._end_request(self._running.pop(request))

    def _end_request(self, output: Output) -> None:
        output.unfinished -= 1
        if not output.unfinished:
            self._finished.append(output)
        self.wake()

    async def _run(self) -> None:
        current_output.set(None)
        loop = asyncio.get_running_loop()
        while not self._closing:
            try:
                wait = await self._cycle()
            except Exception as error:
                self._fail(error)
                wait = POLL_SECONDS
            scrapy_engine = self._services.crawler.engine
            if self._services.stop_reason and scrapy_engine.running and not self._stopper:
                self._stopper = loop.create_task(scrapy_engine.close_spider_async(reason=self._services.stop_reason))
            if self._ready:
                engine.wake(scrapy_engine)
            alarm = loop.call_later(min(wait, self._crawl.frontier.lease_seconds / 4), self._woken.set)
            await self._woken.wait()
            alarm.cancel()

    def _fail(self, error: Exception) -> None:
        if not self._broken:
            self._broken = True
            is_ours = isinstance(error, SyndscrapyError)
            logger.error("Stopping: %s", error, exc_info=not is_ours, extra={"ends_run": is_ours})
        self._services.stop("store_error" if isinstance(error, StoreError) else "error", error)

    async def _cycle(self) -> float:
        """Store what is finished, take new leases, and return the seconds until the next look."""
        self._sweep()
        self._woken.clear()
        if self._broken:
            return POLL_SECONDS
        await self._check_unstored()
        await self._flush()
        if time.monotonic() >= self._renew_at:
            await self._crawl.frontier.renew()
            self._renew_at = time.monotonic() + self._crawl.frontier.lease_seconds / 4
        if self._services.stop_reason:
            self._give_back_capacity(len(self._attempts))
            return POLL_SECONDS
        grant = await self._lease()
        for lease in grant.leases:
            self._accept(lease)
        is_idle = grant.wait and not (self._attempts or self._ready or self._running)
        self._crawl.idle_until = time.time() + (grant.wait or 0) if is_idle else 0
        await self._crawl.refresh(grant.revision)
        if grant.state in ("paused", "cancelled"):
            self._services.stop(grant.state)
        elif not self._is_drained(grant):
            self._exhausted = False
        elif not self._exhausted:
            if grant.state in ("active", "completed") and await self._crawl.reconsider():
                return 0
            self._exhausted = not self._woken.is_set()
            engine.wake(self._services.crawler.engine)
        # With no wait and no lease, work is there but the slots are not: a finished request will wake this task.
        return min(grant.wait or math.inf, poll_seconds())

    async def _lease(self) -> Grant:
        capacity, held = self._crawl.capacity, len(self._attempts)
        most, ration = min(self._crawl.config.concurrency, self._most_connections), self._services.ration
        most = min(most, ration()) if ration else most
        room = max(most - held, 0)
        if not capacity:
            return await self._crawl.frontier.lease(room)
        grant = await self._crawl.frontier.lease(capacity.reserve(self._woken, held, room))
        held += len(grant.leases)
        capacity.report(self._woken, held, hungry=grant.wait == 0 and held < most)
        return grant

    def _give_back_capacity(self, kept: int) -> None:
        if self._crawl.capacity:
            self._crawl.capacity.report(self._woken, kept, hungry=False)

    def _is_drained(self, grant: Grant) -> bool:
        expected = grant.wait is not None and grant.wait <= max(PATIENCE, self._crawl.config.delay)
        return not (self._attempts or self._ready or self._running or grant.shared or expected)

    def _accept(self, lease: Lease) -> None:
        attempt = page_lifecycle.lease(lease, self._build)
        self._attempts.add(attempt)
        if lease.crashes:
            self._services.count("leases/expired")
        if attempt.request:
            self._ready.append((attempt.request, attempt))
        else:
            self._end_request(attempt)

    async def _check_unstored(self) -> None:
        """Dedupe in-memory requests against earlier runs, and against the stored ones."""
        unchecked, self._unchecked = self._unchecked, []
        store = self._crawl.store
        for request, output, key in unchecked:
            if key and (await RAN.get(store, key.hex()) or await store.lookup(key)):
                self._end_request(output)
            else:
                self._ready.append((request, output))

    async def _flush(self) -> None:
        services, frontier = self._services, self._crawl.frontier
        finished, self._finished = self._finished, []
        if notes := list(services.notes.values()):
            services.notes = {}
            await self._crawl.store.put_notes(notes)
            if any(note.kind == ROOTS.kind for note in notes):
                await self._crawl.announce()
        if orders := services.orders:
            services.orders = []
            await frontier.adjust(orders)
            rests = [time.time() + order.rest for order in orders if order.rest]
            self._crawl.rest_until = max([self._crawl.rest_until, *rests])
        if self.loose.found or self.loose.items:
            finished.append(self.loose)
            self.loose = Output(key=b"")
        attempts = [output for output in finished if isinstance(output, Attempt)]
        settlements = [
            page_lifecycle.settle(attempt, self._crawl.config, is_aborted=services.is_aborted) for attempt in attempts
        ]
        for output in finished:
            if not isinstance(output, Attempt):
                await frontier.add(output.found, output.items, output.notes)
        if attempts:
            pages = await frontier.settle(settlements)
            self._attempts.difference_update(attempts)
            for settlement, page in zip(settlements, pages, strict=True):
                self._report(settlement, page)

    def _report(self, settlement: Settlement, page: Page | None) -> None:
        services, lease, result = self._services, settlement.lease, settlement.result
        send, spider = services.crawler.signals.send_catch_log, services.crawler.spider
        if seen := settlement.observation:
            if seen.verdict:
                services.count(f"checks/{seen.verdict}")
            if seen.change and seen.cursor:
                send(signals.change_found, change=replace(seen.change, cursor=seen.cursor), spider=spider)
        if page:
            services.count(f"pages/{page.outcome}")
            if page.error or page.outcome == "http_error":
                cause = page.error.message if page.error else f"HTTP {page.status}"
                kind = page.error.code if page.error and page.outcome == "ok" else page.outcome
                services.log(logging.INFO, f"{kind}: {page.url}: {cause}", page.final_url, lease.retries)
            else:
                services.log(logging.DEBUG, f"{page.outcome}: {page.url}", page.final_url, lease.retries)
            send(signals.page_stored, page=page, spider=spider)
        elif isinstance(result, Skip):
            services.count(f"skipped/{result.reason}")
            services.log(logging.DEBUG, f"skipped: {lease.url}: {result.detail}", lease.url, lease.retries)
            send(signals.page_skipped, url=lease.url, skip=result, spider=spider)

    async def close(self, *, finished: bool) -> None:
        """Store all that is complete, and give every other lease back with nothing of its output."""
        self._closing = True
        _open_managers.discard(self)
        self._woken.set()
        await self._pump
        self._give_back_capacity(0)
        if self._broken:
            return
        try:
            self._sweep()
            await self._flush()
            unfinished = [
                Settlement(attempt.lease, Postponement(), requested=attempt.trace.requested)
                for attempt in self._attempts
            ]
            await self._crawl.frontier.settle(unfinished)
            if finished:
                await self._crawl.frontier.finish()
        except Exception as error:
            self._fail(error)
