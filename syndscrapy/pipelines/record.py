"""Staging a page record, with its headers and body, in its lease's transaction."""

from typing import Any

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.compat.items import item_is_page
from syndscrapy.core.attempt import current_attempt, header_list
from syndscrapy.core.requests import HEADERS_ONLY
from syndscrapy.core.services import Component
from syndscrapy.records import Page
from syndscrapy.reports.exports.records import with_extras
from syndscrapy.store.base import Capture


class RecordPipeline(Component):
    def process_item(self, item: Any) -> Any:
        item_is_page.set(isinstance(item, Page))
        if not (isinstance(item, Page) and (attempt := current_attempt())):
            return item
        config = self.services.config
        if (response := attempt.response) and not attempt.kept:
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
        attempt.capture, attempt.document, attempt.meaning = capture, None, None
        return with_extras(capture, config.extras() if self.services.has_item_readers else ())
