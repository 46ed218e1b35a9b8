"""Skipping a URL that is known only from a trap."""

from scrapy import Request

from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.ticket import ticket_of
from syndscrapy.scheduling.traps import TrapRecord


class TrapMiddleware(Component):
    async def process_request(self, request: Request) -> None:
        ticket = ticket_of(request)
        # A URL that has been redirected or retried is seen through to its record, and one with a record is rechecked.
        if ticket and (lease := ticket.lease).doubted and not (lease.redirects or lease.retries or lease.resource):
            await self.context.service(TrapRecord).check(lease.url)
