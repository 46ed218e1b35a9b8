"""Giving a page its semantic fingerprint."""

from typing import Any

from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.records import Page, with_fingerprint
from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.ticket import current_ticket


class FingerprintPipeline(Component):
    def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and item.raw_sha256 and (ticket := current_ticket()) and ticket.response):
            return item
        ticket.meaning = self.context.service(Meanings).fresh(item, ticket.response, ticket.document)
        return with_fingerprint(item, ticket.meaning.fingerprint)
