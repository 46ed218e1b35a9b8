"""Scoring routes, and moving a request to another one at no cost to its page."""

import asyncio
import logging

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.failures import BadResponseError, ProxyError, ProxyLoginError
from syndscrapy.core.requests import RobotsRequest, has_own_route
from syndscrapy.core.responses import challenge_in
from syndscrapy.core.services import Component, Services
from syndscrapy.errors import FetchError
from syndscrapy.frontier.base import HostOrder
from syndscrapy.hosts.proxy_routes import NoRouteError, lender
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.proxy_routes import BANS, DIRECT, FAILURES_TO_REST
from syndscrapy.policy.retry import is_retryable
from syndscrapy.policy.urls import origin_of

#: How many other routes a URL gets for free, when its failure may be either the route's or the site's.
SECOND_OPINIONS = 2
#: The wait before a proxy that has just failed is asked for the same URL again.
PAUSE_SECONDS = 1.0
GATEWAY_ERRORS = (502, 504)


class LendingMiddleware:
    """Lends a spider's own proxy to the request for robots.txt, and so stands before that middleware."""

    def process_request(self, request: Request) -> None:
        if not isinstance(request, RobotsRequest):
            lender.set(request if has_own_route(request) else None)


class ProxyMiddleware(Component):
    """Sets `meta["proxy"]`, scores routes, and reroutes a failed request, which waits for its turn again."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._routes = Hosts.of(services).routes

    async def process_request(self, request: Request) -> None:
        if (proxy := await self._routes.of(request)) and (attempt := attempt_of(request)):
            attempt.trace.route = str(proxy)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if not self._routes.pool or not (route := self._routes.chosen.get(request)) or "cached" in response.flags:
            return response
        status = response.status
        is_ban = status in BANS and not (route == DIRECT and is_retryable(status))
        # A test for bots is no failure to be got round by another route.
        if is_ban or (is_retryable(status) and challenge_in(response)):
            await self._routes.report(request, "ban")
            return response
        await self._routes.report(request, "failure" if is_retryable(status) else "success")
        # An answer that asks for rest or a slower pace must reach the retry middleware.
        if status in GATEWAY_ERRORS and b"Retry-After" not in response.headers:
            return await self._second_opinion(request, f"HTTP {status}") or response
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not self._routes.pool:
            return None
        attempt, route = attempt_of(request), self._routes.chosen.get(request)
        if isinstance(exception, NoRouteError):
            if not attempt:
                return None
            self.services.order(HostOrder(origin_of(request.url), hold=True, reason=str(exception)))
            return attempt.postpone(request)
        if not route:
            if attempt and not (
                has_own_route(request) and request.meta["proxy"]
            ):  # refused unsent, as after a redirect
                attempt.trace.route = await self._routes.usual(attempt.lease.url)
            return None
        if isinstance(exception, ProxyError):
            return await self._after_fault(request, exception)
        if not isinstance(exception, FetchError):
            return None
        may_be_proxys = route != DIRECT and (exception.unanswered or isinstance(exception, BadResponseError))
        if not (exception.retryable or may_be_proxys):
            return None
        await self._routes.report(request, "failure")
        return await self._second_opinion(request, str(exception))

    async def _after_fault(self, request: Request, error: ProxyError) -> Request | None:
        routes = self._routes
        faults = [each for each in routes.setbacks(request) if each.result == "fault"]
        if isinstance(error, ProxyLoginError) and len(faults) >= FAILURES_TO_REST and routes.pool:
            health = routes.pool.health
            # The proxy serves other URLs meanwhile, so it is only passing on this page's own answer.
            if any(each.route in health and health[each.route].worked_at > each.at for each in faults):
                error.retryable = False
                return None
        await routes.report(request, "fault", str(error))
        return await self._again(request, str(error), 0 if await routes.has_fresh_route(request) else PAUSE_SECONDS)

    async def _second_opinion(self, request: Request, cause: str) -> Request | None:
        failures = sum(each.result == "failure" for each in self._routes.setbacks(request))
        if request.meta.get("dont_retry") or failures > SECOND_OPINIONS:
            return None
        return await self._again(request, cause, 0) if await self._routes.has_fresh_route(request) else None

    async def _again(self, request: Request, cause: str, wait: float) -> Request:
        self.services.count("proxies/rerouted")
        self.services.log(logging.INFO, f"{request.url}: {cause}; choosing its route again", request.url)
        if attempt := attempt_of(request):
            return attempt.postpone(request, wait)
        await asyncio.sleep(wait)
        return request.replace(dont_filter=True)
