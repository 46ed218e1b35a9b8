"""A resource's state from one check to the next."""

import json
import time
from dataclasses import replace
from typing import Any, NamedTuple, Self
from zlib import crc32

from scrapy.http import Response

from syndscrapy.change import schedule
from syndscrapy.change.schedule import History, Limits, Share
from syndscrapy.change.trust import Validators
from syndscrapy.core.attempt import Attempt
from syndscrapy.core.responses import header_text
from syndscrapy.core.services import Services
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Resource


class Memory(NamedTuple):
    """The layout of `Resource.history`."""

    watched: float = 0
    changes: float = 0
    #: The 304s since the last full answer, and when that was.
    streak: float = 0
    fetched_at: float = 0
    #: The last check found a change that no sitemap had announced yet.
    unannounced: float = 0
    #: The `reading_of` the options by which its record was made.
    reading: float = 0

    @classmethod
    def of(cls, resource: Resource) -> Self:
        return cls(*resource.history)


def reading_of(config: CrawlConfig) -> int:
    """A checksum of the options that shape a record, or 0 if none is set."""
    options = config.fields, config.each, config.watch_selector, config.ignore_selector, config.ignore_text
    checksum = crc32(json.dumps(options).encode()) if any(options) else 0
    checksum = crc32(b"ignore_order", checksum) if config.ignore_order else checksum
    return crc32(b"offers", checksum) if config.offers else checksum


def _first_weight(config: CrawlConfig) -> float:
    return schedule.weight(History(), Limits.of(config))


def validators_of(response: Response) -> Validators:
    return Validators(header_text(response, b"Etag"), header_text(response, b"Last-Modified"))


def was_conditional(attempt: Attempt) -> bool:
    headers = attempt.request.headers if attempt.request else {}
    return b"If-None-Match" in headers or b"If-Modified-Since" in headers


class Planner:
    """Works out a resource's next state and due time, by the crawl's options of the moment."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._share: tuple[CrawlConfig, Share] | None = None

    @property
    def limits(self) -> Limits:
        return self._services.derived(Limits.of)

    @property
    def _reading(self) -> int:
        return self._services.derived(reading_of)

    def is_outdated(self, attempt: Attempt) -> bool:
        """Its record was made by other options, so even the same bytes have to be read again."""
        old = attempt.lease.resource
        return old is not None and Memory.of(old).reading != self._reading

    def first(self, attempt: Attempt, **facts: Any) -> Resource:
        now, seconds = time.time(), self.limits.first
        return Resource(
            first_seen=now,
            last_seen=now if facts["standing"] == "present" else None,
            checked_at=now,
            listed_date=attempt.lease.listed_date,
            history=list(Memory(fetched_at=now, reading=self._reading)),
            weight=self._services.derived(_first_weight),
            interval=seconds,
            next_at=self._fixed_time(now) or now + seconds,
            **facts,
        )

    async def share(self) -> Share | None:
        config, crawl = self._services.config, self._services.crawl
        if not (config.budget and crawl):
            return None
        if not self._share or self._share[0] is not config:
            self._share = config, Share(config.budget, (await crawl.store.outlook()).total_weight)
        return self._share[1]

    async def next(
        self,
        attempt: Attempt,
        *,
        changed: bool,
        full: bool,
        announced: bool = False,
        unannounced: bool = False,
        longest: float = float("inf"),
        **facts: Any,
    ) -> Resource:
        """After a check with an answer. `full` says that the answer was no 304."""
        old, now = attempt.lease.resource, time.time()
        assert old
        before = Memory.of(old)
        is_present = facts.get("standing", old.standing) == "present"
        since = old.last_seen if old.failing and old.standing == "present" and old.last_seen else old.checked_at
        history = schedule.observe(History(before.watched, before.changes), now - since, changed)
        seconds = min(schedule.interval(history, self.limits, budget=await self.share(), announced=announced), longest)
        streak, fetched_at = (0.0, now) if full else (before.streak + 1, before.fetched_at)
        return replace(
            old,
            failing=False,
            last_seen=now if is_present else old.last_seen,
            last_change=now if changed else old.last_change,
            checked_at=now,
            checks=old.checks + 1,
            changes=old.changes + changed,
            listed_date=attempt.lease.listed_date,
            history=list(
                Memory(*history, streak, fetched_at, float(unannounced), self._reading if full else before.reading)
            ),
            weight=schedule.weight(history, self.limits),
            interval=seconds,
            next_at=self._fixed_time(now, old.next_at) or now + seconds,
            **facts,
        )

    def _fixed_time(self, now: float, was_due: float = 0) -> float | None:
        return schedule.fixed_time(self._services.config, now, was_due, self._services.open_crawl.seconds_early)
