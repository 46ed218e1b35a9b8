"""Classifying a page against what was known of it."""

from typing import Any

from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component, Services
from syndscrapy.monitoring.monitor import Monitoring
from syndscrapy.records import Page


class ChangePipeline(Component):
    """The pipeline that every check of a page goes through, an unchanged one too."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._monitor = Monitoring.of(services).pages

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, Page) and (attempt := current_attempt()) and not attempt.check:
            return await page_lifecycle.compare(self._monitor, attempt, item)
        return item
