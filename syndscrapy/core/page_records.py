"""Building the page record of an attempt, whether or not it got an answer."""

import re
import time
from dataclasses import replace
from typing import Any

from scrapy.http import Response

from syndscrapy.core.analysis import Analysis
from syndscrapy.core.attempt import Attempt
from syndscrapy.core.failures import DroppedError, RefusedError, as_fetch_error
from syndscrapy.core.requests import RENDERED
from syndscrapy.core.responses import header_text
from syndscrapy.policy.media import declared_type
from syndscrapy.records import Outcome, Page, PageError, Skip

#: A page that is asked for by such a name is about the error, or is the site's own error page.
_ABOUT_404 = re.compile(r"(?:errors?|status|codes?|http)[/_-]404\b|/404\.html?$|not[_-]?found", re.IGNORECASE)


def bare_page(attempt: Attempt, outcome: Outcome, **facts: Any) -> Page:
    lease, trace = attempt.lease, attempt.trace
    hops, final_url = lease.redirects, lease.target
    if trace.last_hop:
        hops, final_url = [*hops, trace.last_hop[0]], trace.last_hop[1]
    if attempt.spider_error:
        facts.setdefault("error", PageError("spider_error", attempt.spider_error))
    return Page(
        url=lease.url,
        final_url=final_url,
        redirects=hops,
        outcome=outcome,
        depth=lease.depth,
        parent_url=lease.parent_url,
        route=trace.route,
        took_ms=round((time.monotonic() - trace.started) * 1000) if trace.requested else 0,
        **facts,
    )


def answered_page(attempt: Attempt, response: Response, **facts: Any) -> Page:
    facts.setdefault("content_type", declared_type(header_text(response, b"Content-Type")))
    return bare_page(
        attempt,
        "ok" if 200 <= response.status < 300 else "http_error",
        status=response.status,
        engine="browser" if RENDERED in response.flags else "http",
        etag=header_text(response, b"Etag"),
        last_modified=header_text(response, b"Last-Modified"),
        **facts,
    )


def analyzed_page(attempt: Attempt, response: Response, analysis: Analysis) -> Page:
    facts: dict[str, Any] = {}
    if html := analysis.html:
        facts = {name: getattr(html, name) for name in ("canonical_url", "json_ld", "json_ld_errors", "open_graph")}
    if analysis.fields:
        facts["fields"], facts["field_notes"] = analysis.fields
    page = answered_page(
        attempt,
        response,
        content_type=analysis.content_type,
        title=analysis.title,
        description=analysis.description,
        language=analysis.language,
        links=analysis.links,
        render=analysis.render,
        raw_sha256=analysis.raw_sha256,
        semantic_sha256=analysis.fingerprint,
        screenshot=analysis.screenshot,
        noindex=analysis.hints.noindex,
        soft_404=analysis.says_not_found and response.status == 200 and not _ABOUT_404.search(attempt.lease.url),
        **facts,
    )
    if analysis.unreadable:
        return replace(page, error=analysis.unreadable)
    return replace(page, outcome="blocked", error=analysis.challenge) if analysis.challenge else page


def unanswered_page(attempt: Attempt) -> Page:
    if attempt.lease.duplicate_status is not None:
        return bare_page(attempt, "duplicate", status=attempt.lease.duplicate_status)
    error = as_fetch_error(attempt.error or DroppedError("a middleware dropped the request or its response"))
    status = attempt.response.status if attempt.response else None
    if status is None and attempt.trace.last_hop:
        status = attempt.trace.last_hop[0].status
    return bare_page(attempt, "failed", status=status, error=PageError(error.code, str(error)))


def skip_of(attempt: Attempt) -> Skip | None:
    """A refused URL has no record, unless a redirect led to it or it has one already."""
    lease, error = attempt.lease, attempt.error
    if isinstance(error, RefusedError) and not (lease.redirects or attempt.trace.last_hop or lease.resource):
        return Skip(error.code, str(error))
    return None
