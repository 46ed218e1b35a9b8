"""A fleet's worker: it serves every crawl that it may, their due rechecks, and their webhooks."""

import asyncio
import logging
import math
import time
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from syndscrapy.core.capacity import Capacity
from syndscrapy.errors import StateError, StoreError, SyndscrapyError, UnknownCrawlError, UsageError
from syndscrapy.policy.ceiling import Ceiling
from syndscrapy.runtime.daemon.assignments import Assignment
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Note
from syndscrapy.store.postgres.catalog import Demand, PostgresCatalog
from syndscrapy.store.postgres.servers import Servers

logger = logging.getLogger("syndscrapy")

POLL_SECONDS = 0.5
#: Beyond this many crawls with work, each gives way after a turn.
CRAWLS_AT_ONCE, TURN_SECONDS = 32, 20.0
#: How long a crawl is left alone after a refusal, and after an error.
REFUSED_SECONDS, FAILED_SECONDS = 5.0, 60.0
#: How long an outage is waited out when stopping, and when starting with `once`.
SHORT_PATIENCE = 20.0


@dataclass
class _Seat:
    """The worker's dealings with one crawl."""

    crawl_id: str
    revision: int = -1
    assignment: Assignment | None = None
    #: The revision that the worker last gave up on, and why.
    excuse: tuple[int, str] | None = None
    resting_until: float = 0
    served_at: float = 0
    fetching: asyncio.Task[None] | None = None
    delivering: asyncio.Task[None] | None = None

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        return [task for task in (self.fetching, self.delivering) if task and not task.done()]

    @property
    def is_fetching(self) -> bool:
        return self.fetching in self.tasks


class Worker:
    """`options` are the operator's: defaults for each crawl, and a ceiling."""

    def __init__(self, servers: Servers, options: Mapping[str, Any], lease_seconds: float) -> None:
        self._servers = servers
        self._catalog = PostgresCatalog(servers, lease_seconds, patient=True)
        self._ceiling = Ceiling(options)
        self._capacity = Capacity(CrawlConfig(**options).concurrency)
        self._seats: dict[str, _Seat] = {}
        self._woken = asyncio.Event()
        self.stopped = False
        #: Whether a crawl ended with an error.
        self.failed = False

    def stop(self) -> None:
        """Requests in flight finish and are stored; then `run` returns."""
        self.stopped = True
        self._servers.patience = min(self._servers.patience, SHORT_PATIENCE)
        for seat in self._seats.values():
            if seat.assignment:
                seat.assignment.stop()

    async def run(self, *, once: bool = False) -> None:
        """With `once` it returns when no crawl that it may serve has work. Cancelling it acts as `stop`."""
        try:
            await self._servers.check(patient=True, at_most=SHORT_PATIENCE if once else None)
            while not self.stopped:
                self._woken.clear()
                was_busy = self._is_busy()
                await self._look_around(once)
                if once and not (was_busy or self._is_busy()):
                    break
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), POLL_SECONDS)
        finally:
            was_stopped = self.stopped
            self.stop()
            await asyncio.gather(*(task for seat in self._seats.values() for task in seat.tasks))
            self.stopped, self._servers.patience = was_stopped, math.inf

    def _is_busy(self) -> bool:
        return any(seat.tasks for seat in self._seats.values())

    async def _look_around(self, once: bool) -> None:
        served = {token for token, seat in self._seats.items() if seat.tasks}  # their demands may be out of date
        demands = {demand.token: demand for demand in await self._catalog.demands()}
        self._seats = {token: seat for token, seat in self._seats.items() if token in demands or seat.tasks}
        waiting = []
        for token, demand in demands.items():
            seat = self._seats.setdefault(token, _Seat(demand.crawl_id))
            if time.monotonic() < seat.resting_until or not (assignment := await self._assignment(seat, demand)):
                continue
            if seat.delivering not in seat.tasks and assignment.has_news(demand) and not self.stopped:
                seat.delivering = asyncio.create_task(self._attend(seat, assignment.deliver(demand)))
            if not (seat.is_fetching or (token in served and not seat.tasks)) and await assignment.has_requests(demand):
                waiting.append((seat, assignment, demand))
        busy = sorted((seat for seat in self._seats.values() if seat.is_fetching), key=lambda seat: seat.served_at)
        waiting.sort(key=lambda each: each[0].served_at)
        room = 0 if self.stopped else CRAWLS_AT_ONCE - len(busy)
        for seat, assignment, demand in waiting[:room]:
            seat.served_at = time.monotonic()
            logger.info("Serving crawl %s", seat.crawl_id)
            work = assignment.fetch(demand, self._capacity, keep_claiming=not once)
            seat.fetching = asyncio.create_task(self._attend(seat, work))
        for seat in busy[: len(waiting[room:])]:
            if seat.assignment and time.monotonic() - seat.served_at > TURN_SECONDS:
                seat.assignment.stop()

    async def _assignment(self, seat: _Seat, demand: Demand) -> Assignment | None:
        if seat.is_fetching or (seat.assignment and seat.revision == demand.revision):
            return seat.assignment
        seat.assignment, seat.revision = None, demand.revision
        try:
            seat.assignment = await Assignment.accept(await self._catalog.open(demand.crawl_id), self._ceiling)
        except UnknownCrawlError:
            pass
        except (UsageError, StateError) as error:
            await self._refuse(seat, error)
        return seat.assignment

    async def _refuse(self, seat: _Seat, error: SyndscrapyError) -> None:
        seat.assignment, seat.resting_until = None, time.monotonic() + REFUSED_SECONDS
        reason = f"a worker refused it: {error}"
        if not seat.excuse or seat.excuse[1] != reason:
            logger.warning("Leaving crawl %s to other workers: %s", seat.crawl_id, error)
        await self._excuse(seat, reason)

    async def _excuse(self, seat: _Seat, reason: str) -> None:
        """The submitter may not see the worker's log, so the crawl's status gives the reason too."""
        last, seat.excuse = seat.excuse, (seat.revision, reason)
        if last != seat.excuse:
            with suppress(UnknownCrawlError, StoreError):
                await (await self._catalog.open(seat.crawl_id)).put_notes([Note("excuse", "worker", seat.excuse)])

    async def _attend(self, seat: _Seat, work: Coroutine[Any, Any, None]) -> None:
        """One crawl's trouble stops no other."""
        started = time.monotonic()
        try:
            await work
        except UnknownCrawlError:
            logger.info("Crawl %s has been deleted", seat.crawl_id)
        except UsageError as error:
            await self._refuse(seat, error)
        except Exception as error:
            self.failed, seat.resting_until = True, time.monotonic() + FAILED_SECONDS
            logger.error("Crawl %s: %s", seat.crawl_id, error, exc_info=not isinstance(error, SyndscrapyError))
            if not isinstance(error, StoreError):
                cause = error if isinstance(error, SyndscrapyError) else f"{type(error).__name__}; see its log"
                await self._excuse(seat, f"a worker could not go on: {cause}")
        if time.monotonic() - started > POLL_SECONDS / 10:  # else it found nothing to do, and would only spin
            self._woken.set()
