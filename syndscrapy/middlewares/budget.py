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
        context.ration = self._meter.allowance

    async def process_request(self, request: Request) -> Request | None:
        ticket = ticket_of(request)
        # A lease is given back, as it would hold up a recrawl. What a lease waits for has to be sent, if the run ends.
        while not await self._meter.take(on_credit=bool(self.context.stop_reason and not ticket)):
            if ticket:
                return ticket.postpone(request)
            await asyncio.sleep(POLL_SECONDS)
        return None
