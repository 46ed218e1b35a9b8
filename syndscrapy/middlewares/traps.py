"""Skipping a URL that is known only from a trap."""

from scrapy import Request

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.services import Component
from syndscrapy.frontier.base import TRAP_PRIORITIES
from syndscrapy.hosts.state import Hosts


class TrapMiddleware(Component):
    """Skips a doubted URL whose family has been cut."""

    async def process_request(self, request: Request) -> None:
        attempt = attempt_of(request)
        # A URL that has been redirected or retried is seen through to its record, and one with a record is rechecked.
        if attempt and (lease := attempt.lease).doubted and not (lease.redirects or lease.retries or lease.resource):
            hosts = Hosts.of(self.services)
            if lease.priority in TRAP_PRIORITIES:
                await hosts.traps.check(lease.url)
            await hosts.views.check(lease)
