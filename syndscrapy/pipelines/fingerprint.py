"""Giving a page its semantic fingerprint."""

from dataclasses import replace
from typing import Any

from syndscrapy.change.fingerprint import html_fingerprint, json_fingerprint
from syndscrapy.policy.media import is_json
from syndscrapy.records import Page
from syndscrapy.scheduling.ticket import current_ticket


class FingerprintPipeline:
    def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and item.raw_sha256 and (ticket := current_ticket()) and ticket.response):
            return item
        fingerprint = None
        if ticket.document:
            fingerprint = html_fingerprint(ticket.document)
        elif is_json(item.content_type):
            fingerprint = json_fingerprint(ticket.response.body)
        return replace(item, semantic_sha256=fingerprint or item.raw_sha256)
