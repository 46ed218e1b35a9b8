"""Holding every request of a scheduled run to the daily budget: hops, retries and robots.txt too."""

import asyncio

from scrapy import Request
from scrapy.exceptions import NotConfigured

from syndscrapy.monitoring.meter import Meter
from syndscrapy.scheduling.context import Component, Context
from syndscrapy.scheduling.ticket import ticket_of

POLL_SECONDS = 0.2


class BudgetMiddleware(Component):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._meter = context.service(Meter)
        if not self._meter.budget:
            raise NotConfigured

    async def process_request(self, request: Request) -> Request | None:
        ticket = ticket_of(request)
        # When the run is ending, a lease is given back, but what a lease is waiting for has to be sent.
        while not self._meter.take(on_credit=bool(self.context.stop_reason and not ticket)):
            if ticket and self.context.stop_reason:
                return ticket.postpone(request)
            await asyncio.sleep(POLL_SECONDS)
        return None
