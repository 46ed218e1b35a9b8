"""Obeying robots.txt, and holding back from a host that cannot be asked now."""

import asyncio
import time

from scrapy import Request

from syndscrapy.core.attempt import Attempt, attempt_of
from syndscrapy.core.failures import RobotsDeniedError
from syndscrapy.core.requests import RobotsRequest
from syndscrapy.core.services import Component, Services
from syndscrapy.errors import FetchError
from syndscrapy.frontier.base import HostOrder
from syndscrapy.hosts.robots_cache import Outage
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.urls import WEB, origin_of


def wait_out(services: Services, outage: Outage, origin: str, attempt: Attempt, request: Request) -> Request:
    """Give the lease back, at no cost to the page, and rest its whole origin."""
    rest = outage.rest if outage.given_up else max(outage.expires - time.time(), 0)
    services.order(HostOrder(origin, rest=rest, hold=outage.given_up, reason=str(outage.error)))
    return attempt.postpone(request)


class RobotsMiddleware(Component):
    """Refuses what robots.txt forbids."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._cache = Hosts.of(services).robots

    async def process_request(self, request: Request) -> Request | None:
        if isinstance(request, RobotsRequest) or not request.url.startswith(WEB):
            return None
        origin, attempt = origin_of(request.url), attempt_of(request)
        obeys = not (self.services.config.ignore_robots or request.meta.get("dont_obey_robotstxt"))
        if not obeys and not isinstance(self._cache.peek(origin), Outage):
            return None
        arrived = time.time()
        while isinstance(known := await self._cache.get(origin), Outage):
            if attempt and known.holds(attempt):
                attempt.trace.requested = True
                return wait_out(self.services, known, origin, attempt, request)
            if known.given_up:
                raise _final(known.error)
            await asyncio.sleep(known.expires - time.time())
        fetched_now = known.requested_at > arrived
        if attempt and fetched_now:
            attempt.trace.requested = True
        if obeys and not known.rules.allows(request.url):
            self.services.count("robots/denied")
            raise RobotsDeniedError(f"{origin}/robots.txt forbids it")
        if attempt and fetched_now and (self.services.config.delay or known.rules.crawl_delay):
            return attempt.postpone(request)  # robots.txt has used this lease's turn
        return None


def _final(error: FetchError) -> FetchError:
    return type(error)(str(error), retryable=False)
