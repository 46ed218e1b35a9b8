"""Giving a page its semantic fingerprint."""

from typing import Any

from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.records import Page, with_fingerprint


class FingerprintPipeline(Component):
    def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and item.raw_sha256 and (attempt := current_attempt()) and attempt.response):
            return item
        attempt.meaning = self.services.service(Meanings).fresh(item, attempt.response, attempt.document)
        return with_fingerprint(item, attempt.meaning.fingerprint)
