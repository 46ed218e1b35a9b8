"""Obeying robots.txt, and holding back from a host that cannot be asked now."""

import asyncio
import time

from scrapy import Request

from syndscrapy.errors import FetchError
from syndscrapy.frontier.base import HostOrder
from syndscrapy.middlewares.robots_cache import Outage, RobotsCache
from syndscrapy.policy.urls import WEB, origin_of
from syndscrapy.scheduling.context import Component, Context
from syndscrapy.scheduling.failures import RobotsDeniedError
from syndscrapy.scheduling.requests import RobotsRequest
from syndscrapy.scheduling.ticket import Ticket, ticket_of


def wait_out(context: Context, outage: Outage, origin: str, ticket: Ticket, request: Request) -> Request:
    """Give the lease back, at no cost to the page, and rest its whole origin."""
    rest = outage.rest if outage.given_up else max(outage.expires - time.time(), 0)
    context.order(HostOrder(origin, rest=rest, hold=outage.given_up, reason=str(outage.error)))
    return ticket.postpone(request)


class RobotsMiddleware(Component):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._cache = context.service(RobotsCache)

    async def process_request(self, request: Request) -> Request | None:
        if isinstance(request, RobotsRequest) or not request.url.startswith(WEB):
            return None
        origin, ticket = origin_of(request.url), ticket_of(request)
        obeys = not (self.context.config.ignore_robots or request.meta.get("dont_obey_robotstxt"))
        if not obeys and not isinstance(self._cache.peek(origin), Outage):
            return None
        arrived = time.time()
        while isinstance(known := await self._cache.get(origin), Outage):
            if ticket and known.holds(ticket):
                ticket.requested = True
                return wait_out(self.context, known, origin, ticket, request)
            if known.given_up:
                raise _final(known.error)
            await asyncio.sleep(known.expires - time.time())
        fetched_now = known.requested_at > arrived
        if ticket and fetched_now:
            ticket.requested = True
        if obeys and not known.rules.allows(request.url):
            self.context.count("robots/denied")
            raise RobotsDeniedError(f"{origin}/robots.txt forbids it")
        if ticket and fetched_now and (self.context.config.delay or known.rules.crawl_delay):
            return ticket.postpone(request)  # robots.txt has used this lease's turn
        return None


def _final(error: FetchError) -> FetchError:
    return type(error)(str(error), retryable=False)
