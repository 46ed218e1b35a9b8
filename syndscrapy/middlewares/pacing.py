"""Taking the host's turn, just before a request is sent."""

import time

from scrapy import Request
from scrapy.http import Response

from syndscrapy.policy.urls import host_of, origin_of
from syndscrapy.scheduling.context import Component, Context
from syndscrapy.scheduling.gate import Turnstile, shared_gate
from syndscrapy.scheduling.requests import RobotsRequest
from syndscrapy.scheduling.ticket import ticket_of


class PacingMiddleware(Component):
    """Stands nearest the downloader, so that it sees the end of every request that it lets through."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._inside: dict[Request, tuple[str, int]] = {}

    def _gate(self) -> Turnstile:
        return self.context.crawl.gate if self.context.crawl else shared_gate()

    async def process_request(self, request: Request) -> None:
        config, host = self.context.config, host_of(request.url)
        gap = config.delay
        if self.context.crawl_delays and not isinstance(request, RobotsRequest):
            gap = max(gap, self.context.crawl_delays.get(origin_of(request.url), 0))
        await self._gate().enter(host, slots=config.per_host_concurrency, gap_before=config.delay, gap_after=gap)
        self._inside[request] = host, config.per_host_concurrency
        if ticket := ticket_of(request):
            ticket.requested, ticket.started = True, time.monotonic()

    def process_response(self, request: Request, response: Response) -> Response:
        self._leave(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._leave(request)

    def _leave(self, request: Request) -> None:
        if turn := self._inside.pop(request, None):
            self._gate().leave(*turn)
