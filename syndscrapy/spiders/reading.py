"""From a response to its page record."""

from dataclasses import replace
from hashlib import sha256
from typing import Any

from scrapy.http import Response

from syndscrapy.core.analysis import study
from syndscrapy.core.attempt import Attempt, header_text
from syndscrapy.core.requests import HEADERS_ONLY
from syndscrapy.extract.html.links import refresh_target
from syndscrapy.policy.media import media_type
from syndscrapy.policy.urls import resolve
from syndscrapy.records import Page
from syndscrapy.settings.config import CrawlConfig


def read_page(attempt: Attempt, response: Response, config: CrawlConfig) -> Page:
    """Leaves the parsed page in `attempt.document`, unless it is a challenge."""
    media = media_type(header_text(response, b"Content-Type"), response.body)
    facts: dict[str, Any] = {"content_type": media, "links": []}
    if HEADERS_ONLY not in response.flags:
        facts["raw_sha256"] = sha256(response.body).hexdigest()
    document, fields, _, challenge, facts["render"], facts["screenshot"] = study(response, config)
    if challenge:
        page = attempt.answered_page(response, title=document and document.title, **facts)
        return replace(page, outcome="blocked", error=challenge)
    if fields:
        facts["fields"], facts["field_notes"] = fields
    if document:
        attempt.document = document
        for name in ("title", "canonical_url", "links", "json_ld", "json_ld_errors", "open_graph"):
            facts[name] = getattr(document, name)
    refresh = refresh_target(header_text(response, b"Refresh") or "")
    if refresh and (target := resolve(refresh, response.url)) and target not in facts["links"]:
        facts["links"] = [target, *facts["links"]]
    return attempt.answered_page(response, **facts)
