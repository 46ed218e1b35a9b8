"""The one loop behind `watch`, `serve` and `worker`: it runs crawls, their rechecks and their alerts.

It polls the catalog for crawls that were written to, reads what each of those needs, and keeps the times in a heap.
So a crawl with nothing to do costs neither a task nor an open file.
"""

import asyncio
import gc
import logging
import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from syndscrapy.alerts.notifications import Notifier
from syndscrapy.core.capacity import Capacity
from syndscrapy.core.crawl import Crawl
from syndscrapy.errors import SyndscrapyError, UnknownCrawlError
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.daemon.alarms import Alarms
from syndscrapy.runtime.daemon.lanes import Lane
from syndscrapy.runtime.daemon.needs import Need, read_need
from syndscrapy.runtime.operations.alerting import send_alerts
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.listing import summary_of
from syndscrapy.runtime.operations.recheck import STALL_SECONDS, check_due
from syndscrapy.runtime.operations.watches import outlive_first_failure
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.open_files import most_connections
from syndscrapy.spiders.loading import Adapter
from syndscrapy.store.base import Catalog, Manifest, Store

logger = logging.getLogger("syndscrapy")

#: How soon what another process has done is noticed. With many crawls it is later, so that polls take this share of
#: the CPU.
POLL_SECONDS, POLL_SHARE = 0.5, 0.008
#: Reads between two looks at what is due, so that a start with thousands of crawls holds up nothing.
READS_AT_ONCE = 20
#: The most first passes at once, and the most rounds of rechecks. While others wait, each gives way after a turn.
CRAWLS_AT_ONCE, TURN_SECONDS = 50, 20.0
#: The check of a lone page that has waited this long for its host leaves its place to another, but only so many do.
SLOW_SECONDS, SLOW_AT_ONCE = 2.0, 200
#: Its database, with the log and its index, its lock and a connection.
FILES_FOR_A_RUN = 5
#: Rounds of the event loop between two starts. So a burst of runs begins no faster than the CPU can finish them, and
#: few are in memory at once.
ROUNDS_BETWEEN_STARTS = 2
#: A bunch of so many first or overdue checks would come back in every round, as fast as the CPU once managed, and any
#: round with more changes would be late. So their next checks are spread, over this time for each crawl.
BUNCH, SPREAD_SECONDS = 30, 0.2
#: How many of the oldest runs give way at a time.
TURNS_AT_ONCE = 8
#: A run that must wait longer than this for its host may be ended, and started again when it can go on.
IDLE_SECONDS = 2.0
#: A finished crawler is a large cycle of old objects, which Python's collector would get round to too seldom.
RUNS_BETWEEN_COLLECTIONS = 100
#: The least time between two runs of a crawl, so that one which finds nothing to do cannot spin.
SHORTEST_REST = 0.2
#: How long a crawl is left alone that another worker is running.
TAKEN_SECONDS = 2.0
#: How long an outage is waited out when stopping, and when starting with `once`.
SHORT_PATIENCE = 20.0


@dataclass(slots=True, eq=False)
class TrackedCrawl:
    """What the daemon knows of one stored crawl. Times are in seconds since the epoch."""

    crawl_id: str
    stamp: str | None = None
    #: The stamp at which its status was last cached for lists.
    summarized: str | None = None
    need: Need = field(default_factory=Need)
    #: Held while it is read, so that an older reading cannot replace a newer one.
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)
    resting_until: float = 0
    #: Another worker was running it, and what that writes until then is not read.
    taken_until: float = 0
    #: Why it is not being run, and the revision of its options at the time.
    problem: str | None = None
    revision: int = -1
    job: Job | None = None
    started_at: float = 0
    is_in_bunch: bool = False
    #: When the last run ended that was due at the daemon's start. Pages that its sitemaps woke are due by then.
    caught_up_at: float = 0
    #: Its last run ended by itself, and it has not been read since.
    has_just_run: bool = False
    #: It was given new work since its last run began, so what that run left is no sign of a stall.
    was_woken: bool = False
    alerting: asyncio.Task[None] | None = None
    #: It was written to while its alerts were being sent.
    has_more_alerts: bool = False
    has_alerted: bool = False
    has_undelivered: bool = False


class Daemon(ABC):
    """Keeps a catalog's crawls running. A subclass says which crawls it takes, and with which options."""

    #: Services that are told of every crawl's changes, besides its own receivers.
    notifier: Notifier | None = None
    #: The request slots that its crawls share, if they do.
    capacity: Capacity | None = None
    #: Whether it helps with a crawl that another process is running.
    joins_others = True
    #: Whether other daemons are expected to wake for the same watches.
    has_peers = False
    #: Whether a receiver that has failed is tried again at the start, before its time.
    retries_at_start = False

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.stopped = False
        self._once = False
        #: With `once`, when it started: what falls due later is left, or checks that outlast their interval never end.
        self._due_by = math.inf
        self._crawls: dict[str, TrackedCrawl] = {}
        self._alarms = Alarms()
        #: An ordered set.
        self._unread: dict[TrackedCrawl, None] = {}
        self._origin_rests: dict[str, float] = {}
        #: One for first passes and one for rechecks, so that neither can starve the other.
        self._lanes = Lane[TrackedCrawl](self._origin_rests), Lane[TrackedCrawl](self._origin_rests)
        self._summaries: dict[str, str] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._woken = asyncio.Event()
        self._poll_at, self._poll_seconds = 0.0, POLL_SECONDS
        self._runs = 0

    # What a subclass decides.

    async def takes(self, store: Store, manifest: Manifest) -> bool:
        """Called whenever a crawl has been written to."""
        return manifest.state in ("active", "completed") and manifest.seed_count > 0

    @abstractmethod
    async def adapter_of(self, store: Store) -> Adapter: ...

    @abstractmethod
    async def options_of(self, adapter: Adapter, store: Store, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The effective options. They are never stored."""

    def is_scheduled(self, manifest: Manifest, config: CrawlConfig) -> bool:
        return manifest.state == "completed" and config.monitor

    async def run_job(self, job: Job) -> None:
        await job.run()

    async def report(self, crawl: TrackedCrawl, error: Exception) -> None:
        """Called once for each new problem."""
        is_ours = isinstance(error, SyndscrapyError)
        logger.warning("Crawl %s is not being run: %s", crawl.crawl_id, error, exc_info=None if is_ours else error)

    async def stamps(self) -> dict[str, str]:
        return await self.catalog.stamps()

    # What its owner calls.

    def wake(self, crawl_id: str) -> None:
        """Look at a crawl now, whatever was in its way."""
        crawl = self._track(crawl_id)
        crawl.need, crawl.resting_until, crawl.problem = Need(), 0, None
        crawl.was_woken, crawl.has_just_run = True, False
        self._read_soon(crawl)

    def problem(self, crawl_id: str) -> str | None:
        """Why the crawl is not being run, if something is in the way."""
        return self._crawls[crawl_id].problem if crawl_id in self._crawls else None

    def unserved(self) -> list[str]:
        """The crawls that could not be run, or whose alerts a receiver has not taken."""
        return [name for name, crawl in self._crawls.items() if crawl.problem or crawl.has_undelivered]

    def unread(self) -> list[str]:
        """The crawls that have been written to since it last looked at them."""
        return [name for name, crawl in self._crawls.items() if crawl in self._unread]

    def stop(self) -> None:
        """Requests in flight finish and are stored; then `run` returns."""
        self.stopped = True
        self.catalog.limit_patience(SHORT_PATIENCE)
        self._woken.set()
        for crawl in (*self._lanes[0].running, *self._lanes[1].running):
            if crawl.job:
                crawl.job.stop()

    async def run(self, *, once: bool = False) -> None:
        """With `once` it returns when it has done what was due. Cancelling it acts as `stop`."""
        self._once, self._due_by = once, time.time() if once else math.inf
        try:
            while not self.stopped:
                self._woken.clear()
                was_idle = not (self._tasks or self._unread)
                if time.monotonic() >= self._poll_at or (once and was_idle):
                    await self._poll()
                self._ring_alarms()
                await self._read_some()
                await self._start_runs()
                if once and was_idle and not (self._tasks or self._unread or self._is_resting()):
                    break
                await self._sleep()
        finally:
            was_stopped = self.stopped
            self.stop()
            await asyncio.gather(*self._tasks)
            self.stopped = was_stopped
            self.catalog.limit_patience(math.inf)

    # The loop.

    def _is_resting(self) -> bool:
        """Whether a crawl that is due will be run soon."""
        now, rests = time.time(), self._origin_rests
        due = (crawl for crawl in self._crawls.values() if crawl.need.due <= now and not crawl.problem)
        return any(
            max(rests.get(crawl.need.origin or "", 0), crawl.resting_until) <= now + STALL_SECONDS for crawl in due
        )

    async def _sleep(self) -> None:
        seconds = min(self._poll_at - time.monotonic(), self._alarms.seconds_left(), POLL_SECONDS)
        alarm = asyncio.get_running_loop().call_later(0 if self._unread else seconds, self._woken.set)
        await self._woken.wait()
        alarm.cancel()

    def _track(self, crawl_id: str) -> TrackedCrawl:
        return self._crawls.get(crawl_id) or self._crawls.setdefault(crawl_id, TrackedCrawl(crawl_id))

    def _read_soon(self, crawl: TrackedCrawl) -> None:
        self._unread[crawl] = None
        self._woken.set()

    def _set_alarm(self, crawl: TrackedCrawl, moment: float) -> None:
        """It is read again then, even if nothing has been written to it."""
        self._alarms.set(crawl.crawl_id, moment)
        self._woken.set()

    async def _poll(self) -> None:
        started = time.thread_time()
        stamps, now = await self.stamps(), time.time()
        for crawl_id, stamp in stamps.items():
            crawl = self._track(crawl_id)
            if crawl.stamp == stamp or now < crawl.taken_until:
                continue
            if not (crawl.need.origin and self._is_running(crawl)):  # that will soon end
                crawl.stamp = stamp
                self._unread[crawl] = None
        for crawl_id in self._crawls.keys() - stamps.keys():
            self._unread[self._crawls[crawl_id]] = None
        summaries, self._summaries = self._summaries, {}
        cost = min(time.thread_time() - started, len(stamps) * 2e-5)  # other tasks may have run meanwhile
        self._poll_seconds = max(POLL_SECONDS, cost / POLL_SHARE)
        self._poll_at = time.monotonic() + self._poll_seconds
        await self.catalog.keep_summaries({name: text for name, text in summaries.items() if name in stamps})

    def _ring_alarms(self) -> None:
        for crawl_id, moment in self._alarms.ring():
            if not (crawl := self._crawls.get(crawl_id)):
                continue
            if moment == crawl.need.due and not (crawl in self._unread or self._is_running(crawl)):
                self._plan(crawl, crawl.need)
            else:
                self._unread[crawl] = None

    async def _read_some(self) -> None:
        for crawl in list(islice(self._unread, READS_AT_ONCE)):
            self._unread.pop(crawl, None)
            async with self._isolated(crawl), crawl.reading, await self.catalog.open(crawl.crawl_id) as store:
                await self._read(crawl, store)
            await asyncio.sleep(0)  # SQLite never waits, and a server must answer while thousands are read

    def _is_running(self, crawl: TrackedCrawl) -> bool:
        return any(crawl in lane.running for lane in self._lanes)

    async def _read(self, crawl: TrackedCrawl, store: Store, *, after_run: bool = False) -> None:
        was_running, has_just_run, crawl.has_just_run = self._is_running(crawl), crawl.has_just_run, False
        manifest = await outlive_first_failure(store, await store.manifest())
        is_ours_to_summarize = after_run or not (self.has_peers or was_running)
        if crawl.stamp and crawl.stamp != crawl.summarized and is_ours_to_summarize:
            crawl.summarized = crawl.stamp
            self._summaries[crawl.crawl_id] = summary_of(await read_status(store), crawl.summarized)
        if manifest.revision != crawl.revision:
            crawl.revision, crawl.resting_until, crawl.problem = manifest.revision, 0, None
        if not await self.takes(store, manifest):
            self._plan(crawl, Need())
            return
        config = CrawlConfig(**await self.options_of(await self.adapter_of(store), store, manifest.options))
        if config.webhook or config.notify or self.notifier:
            self._alert(crawl, config)
        if not was_running:  # else it is read again when the run ends
            is_scheduled, due_by = self.is_scheduled(manifest, config), max(self._due_by, crawl.caught_up_at)
            need = await read_need(
                store, manifest, config, crawl.need, is_scheduled=is_scheduled, has_just_run=has_just_run, due_by=due_by
            )
            if need.due <= time.time() and not self.joins_others and await store.is_running():
                crawl.resting_until = time.time() + 4 * POLL_SECONDS
            if need.due > time.time():
                crawl.problem = None
            if need.origin and need.origin_rests_until > time.time():
                self._origin_rests[need.origin] = need.origin_rests_until
            self._plan(crawl, need)

    def _plan(self, crawl: TrackedCrawl, need: Need) -> None:
        """A crawl that is already waiting keeps its place."""
        crawl.need, due = need, max(need.due, crawl.resting_until)
        self._lanes[not need.is_scheduled].discard(crawl)
        if due <= time.time():
            self._lanes[need.is_scheduled].add(crawl, need.origin, need.origin_slots)
        else:
            self._lanes[need.is_scheduled].discard(crawl)
            self._set_alarm(crawl, due)

    async def _start_runs(self) -> None:
        for lane in self._lanes:
            has_room = len(lane.running) < CRAWLS_AT_ONCE + self._slow_runs(lane)
            if has_room and not self.stopped and (crawl := lane.start()):
                crawl.started_at, crawl.is_in_bunch = time.time(), lane.size() >= BUNCH
                self._spawn(self._run(crawl, lane))
                for _ in range(ROUNDS_BETWEEN_STARTS):
                    await asyncio.sleep(0)
                self._woken.set()
            self._make_room(lane, is_crowded=not has_room and lane.is_crowded())

    def _slow_runs(self, lane: Lane[TrackedCrawl]) -> int:
        if len(lane.running) < CRAWLS_AT_ONCE:
            return 0
        long_ago = time.time() - SLOW_SECONDS
        slow = sum(bool(origin) and crawl.started_at < long_ago for crawl, origin in lane.running.items())
        return min(slow, SLOW_AT_ONCE, most_connections() // FILES_FOR_A_RUN)

    def _make_room(self, lane: Lane[TrackedCrawl], *, is_crowded: bool) -> None:
        """A run that only waits for a host gives up its place, and while others wait, so does the oldest."""
        now = time.time()
        for number, crawl in enumerate(lane.running):
            if not (job := crawl.job) or job.stop_reason:
                continue
            is_lone, idle_until = crawl.need.origin is not None, job.crawl.idle_until
            only_waits = idle_until > now + IDLE_SECONDS and (is_crowded or (is_lone and not self._once))
            has_had_turn = is_crowded and number < TURNS_AT_ONCE and now - crawl.started_at > TURN_SECONDS
            if only_waits or has_had_turn:
                job.stop()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._end_task)
        return task

    def _end_task(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if self._once and not self._tasks:  # else it might sleep until the next check, and never find itself idle
            self._woken.set()

    @asynccontextmanager
    async def _isolated(self, crawl: TrackedCrawl) -> AsyncIterator[None]:
        """One crawl's trouble stops no other."""
        try:
            yield
        except Exception as error:
            self._plan(crawl, Need())
            if isinstance(error, UnknownCrawlError):
                self._crawls.pop(crawl.crawl_id, None)
                return
            crawl.resting_until = time.time() + STALL_SECONDS
            self._set_alarm(crawl, crawl.resting_until)
            if crawl.problem != str(error):
                crawl.problem = str(error)
                await self.report(crawl, error)

    async def _run(self, crawl: TrackedCrawl, lane: Lane[TrackedCrawl]) -> None:
        async with self._isolated(crawl), AsyncExitStack() as stack:
            try:
                store = await stack.enter_async_context(await self.catalog.open(crawl.crawl_id))
                if is_ours := await self._run_unless_taken(crawl, store):
                    crawl.stamp = await store.stamp()
            finally:
                del lane.running[crawl]
                self._read_soon(crawl)
            del self._unread[crawl]
            if is_ours:
                async with crawl.reading:  # at once, as opening the crawl again would cost a tenth of a check
                    await self._read(crawl, store, after_run=True)
        self._runs += 1
        if not self._runs % RUNS_BETWEEN_COLLECTIONS:
            gc.collect()

    async def _run_unless_taken(self, crawl: TrackedCrawl, store: Store) -> bool:
        """False if it takes one worker at a time, and has one."""
        is_exclusive = crawl.need.has_budget or (self.has_peers and crawl.need.origin)
        async with store.lock("run") if is_exclusive else nullcontext(True) as is_ours:
            if is_ours:
                await self._join(crawl, store)
        crawl.problem = None
        if is_ours:
            crawl.resting_until = max(crawl.resting_until, time.time() + SHORTEST_REST)
        else:
            crawl.resting_until = crawl.taken_until = time.time() + TAKEN_SECONDS
            self._set_alarm(crawl, crawl.taken_until)
        return is_ours

    async def _join(self, crawl: TrackedCrawl, store: Store) -> None:
        adapter, is_scheduled = await self.adapter_of(store), crawl.need.is_scheduled
        crawl.was_woken = False
        # Slow hosts may hold every slot for as long as a timeout, and a watch's check must not wait for that.
        capacity = None if is_scheduled and crawl.need.origin else self.capacity
        joined = Crawl(store, terms=partial(self.options_of, adapter, store), capacity=capacity)
        await joined.join()
        try:
            crawl.job = job = Job(joined, adapter)
            if crawl.is_in_bunch and joined.is_lone and (every := joined.config.every):
                joined.seconds_early = random.uniform(0, min(every / 2, len(self._crawls) * SPREAD_SECONDS))
            if self.stopped:
                return
            logger.info("Serving crawl %s", crawl.crawl_id)
            if is_scheduled:  # in a crawl of several pages, more may fall due meanwhile
                await check_due(job, keep_claiming=not (self._once or crawl.need.origin), run=self.run_job)
            else:
                await self.run_job(job)
            self._note_rests(crawl, joined)
            if crawl.need.due <= self._due_by:
                crawl.caught_up_at = time.time()
            crawl.has_just_run = not (job.stop_reason or crawl.was_woken)
        finally:
            crawl.job = None
            await joined.leave()

    def _note_rests(self, crawl: TrackedCrawl, joined: Crawl) -> None:
        """After a run. A crawl of several pages comes back sooner, as one of another host may fall due."""
        if (origin := crawl.need.origin) and joined.rest_until > time.time():
            self._origin_rests[origin] = joined.rest_until
        if origin:
            crawl.resting_until = joined.idle_until
        elif not self._once or (crawl.job and crawl.job.stop_reason):
            crawl.resting_until = min(joined.idle_until, time.time() + TURN_SECONDS)

    def _alert(self, crawl: TrackedCrawl, config: CrawlConfig) -> None:
        """In a task of its own, so that neither a slow receiver nor busy checks hold up the other."""

        async def send(at_once: bool) -> None:
            with suppress(SyndscrapyError):  # `_read` reports a broken store
                async with await self.catalog.open(crawl.crawl_id) as store:
                    delivery = await send_alerts(store, config, self.notifier, at_once=at_once, catalog=self.catalog)
                crawl.has_undelivered = delivery.has_failed
                self._set_alarm(crawl, delivery.next_at or math.inf)
            crawl.alerting = None
            if crawl.has_more_alerts:
                self._read_soon(crawl)

        crawl.has_more_alerts = crawl.alerting is not None
        if not (crawl.alerting or self.stopped):
            crawl.alerting = self._spawn(send(self.retries_at_start and not crawl.has_alerted))
            crawl.has_alerted = True
