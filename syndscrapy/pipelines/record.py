"""Staging a page record, with its headers and body, in its lease's transaction."""

from typing import Any

from syndscrapy.compat.items import item_is_page
from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component
from syndscrapy.records import Page
from syndscrapy.reports.exports.records import with_extras


class RecordPipeline(Component):
    """The pipeline that keeps each page record, and passes it on to the user's with the extras that were asked for."""

    async def process_item(self, item: Any) -> Any:
        item_is_page.set(isinstance(item, Page))
        if not (isinstance(item, Page) and (attempt := current_attempt())):
            return item
        services = self.services
        capture = page_lifecycle.record(services, attempt, item)
        if not services.has_item_readers:
            return item
        if attempt.is_as_before:  # it was not parsed, and its stored record still stands
            capture = await services.open_crawl.store.version(attempt.lease.key) or capture
        return with_extras(capture, services.config.extras())
