"""Trying again later. The wait is spent in the frontier, where it holds no slot and survives a crash."""

import asyncio
import logging
import random
import time
from collections import Counter

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.attempt import Attempt, attempt_of
from syndscrapy.core.failures import as_fetch_error
from syndscrapy.core.options import is_explicit
from syndscrapy.core.requests import PageRequest, RobotsRequest
from syndscrapy.core.services import Component, Services, retries_of
from syndscrapy.errors import StoreError
from syndscrapy.frontier.base import HostOrder
from syndscrapy.hosts.robots_cache import requested_rest
from syndscrapy.hosts.state import Hosts
from syndscrapy.middlewares.robots import wait_out
from syndscrapy.policy.retry import PATIENCE, UNAVAILABLE, backoff, is_retryable, slowed_gap
from syndscrapy.policy.urls import origin_of

#: Requests in a row without any answer, after which the host itself is suspected.
SILENCES_BEFORE_PROBE = 3
#: Failures in a row, after which a working robots.txt no longer shows that the host is up.
FAILURES_BEFORE_PAGE_PROBE = 10


class RetryMiddleware(Component):
    """Retries failures, slows down for a host that asks, and waits out one that is down."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._hosts = Hosts.of(services).robots
        self._silences = Counter[str]()
        self._failures = Counter[str]()
        settings = services.crawler.settings
        codes = set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._is_retryable = codes.__contains__ if is_explicit(settings, "RETRY_HTTP_CODES") else is_retryable

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if isinstance(request, RobotsRequest):
            return response
        origin = origin_of(request.url)
        is_good = response.status == 200 and isinstance(request, PageRequest)
        self._hosts.note_answer(origin, request.url if is_good else "")
        self._silences.pop(origin, None)
        if response.status in UNAVAILABLE:
            self._failures[origin] += 1
        else:
            self._failures.pop(origin, None)
        # Some rate limits answer 403, and are told from a refusal only by saying when to come back.
        status = 429 if response.status == 403 and requested_rest(response) else response.status
        rest = requested_rest(response) if is_retryable(status) else 0
        if rest:
            reason = f"it answered HTTP {response.status} and asked for a rest of {rest:.0f} seconds"
            self.services.order(HostOrder(origin, rest=rest, reason=reason))
            self.services.log(logging.WARNING if rest >= 30 else logging.INFO, f"{origin}: {reason}", origin)
        if not is_retryable(status) and not self._is_retryable(status):
            return response
        if attempt := attempt_of(request):
            self._slow_down(origin, attempt, status)
        if not self._is_retryable(status) or request.meta.get("dont_retry"):
            return response
        if rest > PATIENCE:
            return attempt.postpone(request) if attempt else response
        if attempt and response.status in UNAVAILABLE and not self._may_retry(request):
            by_page = self._failures[origin] >= FAILURES_BEFORE_PAGE_PROBE
            if by_page or not self.services.config.ignore_robots:
                return await self._wait_if_down(origin, attempt, request, by_page=by_page) or response
        return await self._retry(request, f"HTTP {response.status}", rest) or response

    def _slow_down(self, origin: str, attempt: Attempt, status: int) -> None:
        """Requests that were leased together had the same gap, so their refusals halve the rate only once."""
        latency, slots = time.monotonic() - attempt.trace.started, self.services.config.per_host_concurrency
        gap = slowed_gap(status, attempt.lease.gap, latency, slots)
        if gap > attempt.lease.gap and (status == 429 or not attempt.lease.retries):
            self.services.order(HostOrder(origin, pace=gap))
            self.services.count("backoffs")
            self.services.log(
                logging.INFO, f"{origin} answered HTTP {status}; slowing to one request in {gap:.2g} s", origin
            )

    async def _wait_if_down(self, origin: str, attempt: Attempt, request: Request, *, by_page: bool) -> Request | None:
        outage = await self._hosts.probe(origin, by_page=by_page)
        if not outage and by_page:
            self._failures.pop(origin, None)
        return wait_out(self.services, outage, origin, attempt, request) if outage and outage.holds(attempt) else None

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(request, RobotsRequest) or isinstance(exception, StoreError) or request.meta.get("dont_retry"):
            return None
        error, origin = as_fetch_error(exception), origin_of(request.url)
        if error.unanswered and (attempt := attempt_of(request)):
            self._silences[origin] += 1
            self._failures[origin] += 1
            is_last = not (error.retryable and self._may_retry(request))
            if is_last or self._silences[origin] >= SILENCES_BEFORE_PROBE:
                del self._silences[origin]
                by_page = self.services.config.ignore_robots or self._failures[origin] >= FAILURES_BEFORE_PAGE_PROBE
                if waiting := await self._wait_if_down(origin, attempt, request, by_page=by_page):
                    return waiting
        return await self._retry(request, str(error), 0) if error.retryable else None

    def _may_retry(self, request: Request) -> bool:
        return retries_of(request) < int(request.meta.get("max_retry_times", self.services.config.retries))

    async def _retry(self, request: Request, cause: str, rest: float) -> Request | None:
        if not self._may_retry(request):
            self.services.crawler.stats.inc_value("retry/max_reached")
            return None
        retries = retries_of(request)
        wait = max(backoff(retries, random.random()), rest)
        self.services.crawler.stats.inc_value("retry/count")
        self.services.log(logging.INFO, f"{request.url}: {cause}; trying again in {wait:.0f} s", request.url, retries)
        if attempt := attempt_of(request):
            return attempt.postpone(request, wait, retry=True)
        await asyncio.sleep(wait)
        return request.replace(dont_filter=True, meta={**request.meta, "retry_times": retries + 1})
