"""Classifying a page against what was known of it."""

from typing import Any

from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component
from syndscrapy.errors import StoreError
from syndscrapy.monitoring.pages import PageMonitor
from syndscrapy.records import Page


class ChangePipeline(Component):
    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and (attempt := current_attempt())) or attempt.lease.request is not None:
            return item
        monitor = self.services.service(PageMonitor)
        if not attempt.lease.resource:
            monitor.first_sight(attempt, item)
            return item
        try:
            item = await monitor.recheck(attempt, item)
        except StoreError as error:
            attempt.error = error
        return item
