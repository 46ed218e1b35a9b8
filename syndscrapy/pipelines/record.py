"""Staging a page record, with its headers and body, in its lease's transaction."""

from typing import Any

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.records import Page
from syndscrapy.reports.export import with_extras
from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.items import item_is_page
from syndscrapy.scheduling.requests import HEADERS_ONLY
from syndscrapy.scheduling.ticket import current_ticket, header_list
from syndscrapy.store.base import Capture


class RecordPipeline(Component):
    def process_item(self, item: Any) -> Any:
        item_is_page.set(isinstance(item, Page))
        if not (isinstance(item, Page) and (ticket := current_ticket())):
            return item
        config = self.context.config
        if (response := ticket.response) and not ticket.kept:
            capture = Capture(
                item,
                headers=header_list(response),
                body=response.body if item.raw_sha256 and config.keeps_bodies else None,
                encoding=getattr(response, "encoding", None),
                fingerprint_version=FINGERPRINT_VERSION if item.semantic_sha256 else None,
                headers_only=HEADERS_ONLY in response.flags,
            )
        else:
            capture = Capture(item)
        ticket.capture, ticket.document, ticket.meaning = capture, None, None
        return with_extras(capture, config.extras() if self.context.has_item_readers else ())
