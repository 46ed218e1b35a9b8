"""Classifying a page against what was known of it."""

from typing import Any

from syndscrapy.errors import StoreError
from syndscrapy.monitoring.pages import PageMonitor
from syndscrapy.records import Page
from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.ticket import current_ticket


class ChangePipeline(Component):
    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and (ticket := current_ticket())) or ticket.lease.request is not None:
            return item
        monitor = self.context.service(PageMonitor)
        if not ticket.lease.resource:
            monitor.first_sight(ticket, item)
            return item
        try:
            item = await monitor.recheck(ticket, item)
        except StoreError as error:
            ticket.error = error
        return item
