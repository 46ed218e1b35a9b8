"""Taking the host's turn, just before a request is sent."""

import time

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.requests import RobotsRequest
from syndscrapy.core.services import Component, Services
from syndscrapy.frontier.host_limiter import HostLimiter, shared_limiter
from syndscrapy.policy.urls import host_of, origin_of


class PacingMiddleware(Component):
    """Waits for the host's turn. It stands nearest the downloader, to see the end of every request."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._inside: dict[Request, tuple[str, int]] = {}

    def _limiter(self) -> HostLimiter:
        return self.services.crawl.host_limiter if self.services.crawl else shared_limiter()

    async def process_request(self, request: Request) -> None:
        config, host = self.services.config, host_of(request.url)
        gap = config.delay
        if self.services.crawl_delays and not isinstance(request, RobotsRequest):
            gap = max(gap, self.services.crawl_delays.get(origin_of(request.url), 0))
        await self._limiter().enter(host, slots=config.per_host_concurrency, gap_before=config.delay, gap_after=gap)
        self._inside[request] = host, config.per_host_concurrency
        if attempt := attempt_of(request):
            attempt.trace.requested, attempt.trace.started = True, time.monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        self._leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request)

    def _leave(self, request: Request) -> None:
        if turn := self._inside.pop(request, None):
            self._limiter().leave(*turn)
