"""Giving a page its semantic fingerprint."""

from dataclasses import replace
from typing import Any

from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.records import Page
from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.ticket import current_ticket


class FingerprintPipeline(Component):
    def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and item.raw_sha256 and (ticket := current_ticket()) and ticket.response):
            return item
        response, rules = ticket.response, Rules.of(self.context.config)
        encoding = getattr(response, "encoding", None)
        meaning = read_meaning(
            response.body, item.content_type, response.url, encoding, rules, document=ticket.document
        )
        if meaning.warning:
            self.context.count("changes/selector_unmatched")
        return replace(item, semantic_sha256=meaning.fingerprint)
