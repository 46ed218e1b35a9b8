"""Holding every request of a scheduled run to the daily budget: hops, retries and robots.txt too."""

import asyncio

from scrapy import Request
from scrapy.exceptions import NotConfigured

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.services import Component, Services
from syndscrapy.monitoring.monitor import Monitoring

POLL_SECONDS = 0.2


class BudgetMiddleware(Component):
    """Pays for each request from the daily budget, or gives its lease back."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._meter = Monitoring.of(services).meter
        if not self._meter.budget:
            raise NotConfigured
        services.ration = self._meter.allowance

    async def process_request(self, request: Request) -> Request | None:
        attempt = attempt_of(request)
        # A lease is given back, as it would hold up a recrawl. What a lease waits for has to be sent, if the run ends.
        while not await self._meter.take(on_credit=bool(self.services.stop_reason and not attempt)):
            if attempt:
                return attempt.postpone(request)
            await asyncio.sleep(POLL_SECONDS)
        return None
