"""The class of a recheck whose answer was not simply the same as before."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from syndscrapy.change.compare import Comparison, compare
from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.change.grouping.moves import redirect_note
from syndscrapy.change.meaning import Meaning
from syndscrapy.change.template import Template
from syndscrapy.core.attempt import Attempt
from syndscrapy.core.documents import convert_ahead
from syndscrapy.core.responses import header_list
from syndscrapy.core.services import Services
from syndscrapy.lazy import lazy_pattern
from syndscrapy.monitoring.confirmation import Confirmer
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.monitoring.outages import Outages
from syndscrapy.monitoring.template_edits import TemplateEdits
from syndscrapy.monitoring.unread_files import Sighting, sign_of_change
from syndscrapy.policy.media import HTML
from syndscrapy.policy.urls import split
from syndscrapy.records import DONE, ChangeClass, Page
from syndscrapy.store.base import Capture

#: A page with a new title, and less than this share of its words left, may have given way to a notice.
REPLACED_BELOW = 0.5

_SIGN_IN = lazy_pattern(r"(?<![a-z])(?:(?:log|sign)[-_]?[io]n|sso|anmeld(?:en|ung)|connexion)(?![a-z]|-[a-z])", re.I)


@dataclass(frozen=True)
class Verdict:
    """The class of one recheck, and what is to be logged with it."""

    change: ChangeClass
    #: Whether the new page replaces the record, and is logged if its class is.
    replaces: bool = True
    #: For the `Change`.
    facts: dict[str, Any] = field(default_factory=dict)


def _failed(note: str) -> Verdict:
    return Verdict("failed", False, {"note": note})


def _facts(comparison: Comparison) -> dict[str, Any]:
    return {"diff": comparison.diff or None, "template_edits": comparison.template_edits}


def _new_order(before: Meaning | None, after: Meaning) -> dict[str, Any]:
    """The log keeps what `ignore_order` has passed over."""
    if not (before and before.as_ordered and after.as_ordered and before.fingerprint == after.fingerprint):
        return {}
    diff = compare(before.as_ordered, after.as_ordered, Template()).diff
    return {"diff": diff, "note": "only the order of its items is new, and --ignore-order is on"} if diff else {}


def _is_sent_to_sign_in(page: Page) -> bool:
    """As when a session has expired. The site's public pages go on working, so no probe can tell."""
    here, there = (bool(_SIGN_IN.search("".join(split(url)[1:3]))) for url in (page.url, page.final_url))
    return there and not here and any(hop.status not in (301, 308) for hop in page.redirects)


def _is_blank(attempt: Attempt) -> bool:
    """Markup with nothing in it is what a site sends when its back end has failed."""
    html = attempt.analysis.html if attempt.analysis else None
    return bool(html and not (html.text or html.images or html.json_ld))


class Judge:
    """Classifies a recheck by comparing its page with the stored one."""

    def __init__(self, services: Services, meanings: Meanings, outages: Outages, confirmer: Confirmer) -> None:
        self._services = services
        self._meanings = meanings
        self._outages = outages
        self._confirmer = confirmer
        self._template_edits = TemplateEdits(services, meanings)

    async def verdict(self, attempt: Attempt, page: Page) -> Verdict:
        assert attempt.lease.resource
        standing = attempt.lease.resource.standing
        if page.outcome == "http_error" and page.status in (404, 410):
            if standing != "present":
                return Verdict("gone" if standing == "gone" else "unchanged", False)
            if page.status == 404 and await self._outages.all_missing(attempt):
                return _failed("it answers HTTP 404, as the site's other pages do")
            return Verdict("gone", facts={"note": f"it answers HTTP {page.status}"})
        if page.outcome not in DONE:
            return _failed(page.error.message if page.error else f"it answers HTTP {page.status}")
        has_moved = page.redirects and page.final_url != attempt.lease.resource.final_url
        if has_moved and _is_sent_to_sign_in(page):
            return _failed(f"it redirects to the sign-in page {page.final_url}")
        if has_moved and await self._outages.all_redirect(attempt, page.final_url):
            return _failed(f"it redirects to {page.final_url}, as the site's other pages do")
        if standing != "present" and page.soft_404:
            return Verdict("gone" if standing == "gone" else "unchanged", False)
        if standing != "present":
            return await self._arrival(attempt, page, is_back=standing == "gone")
        old = await self._services.open_crawl.store.version(attempt.lease.key)
        assert old
        return await self._difference(attempt, page, old)

    async def _arrival(self, attempt: Attempt, page: Page, *, is_back: bool) -> Verdict:
        meaning = self._meanings.of(page, attempt.response) if page.raw_sha256 and attempt.response else None
        if meaning and await self._outages.all_show(attempt, meaning, page.title):
            return _failed("it shows what all the site's other pages now show")
        if not is_back:
            return Verdict("new" if page.outcome == "ok" else "unchanged")
        facts: dict[str, Any] = {"note": "it is back"}
        last = await self._services.open_crawl.store.version(attempt.lease.key, 1)
        if last and meaning and (before := self._meanings.stored(last)):
            facts["diff"] = compare(before, meaning, Template()).diff or None
        return Verdict("new", facts=facts)

    async def _difference(self, attempt: Attempt, page: Page, old: Capture) -> Verdict:
        moved = page.final_url != old.page.final_url
        note = {"note": redirect_note(page.final_url, old.page.final_url)} if moved else {}
        if "duplicate" in (page.outcome, old.page.outcome):
            if moved:
                return Verdict("semantic_changed", facts=note)
            return Verdict("unchanged", page.outcome != old.page.outcome)
        if not (page.raw_sha256 and old.page.raw_sha256):
            return _by_headers(attempt, page, old)
        if page.raw_sha256 == old.page.raw_sha256:
            return Verdict("representation_changed" if moved else "unchanged", moved, note)
        assert attempt.response and attempt.lease.resource
        if page.content_type in HTML and not attempt.response.body.strip() and not attempt.lease.resource.failing:
            return _failed("its answer is empty")
        is_comparable = old.fingerprint_version == FINGERPRINT_VERSION and not self._services.config.ignore_order
        if is_comparable and old.page.semantic_sha256 == page.semantic_sha256:
            edits = await self._template_edits.between(old, page, attempt.response)
            return Verdict("representation_changed", facts={"template_edits": edits} | note)
        return await self._by_meaning(attempt, page, old, note)

    async def _by_meaning(self, attempt: Attempt, page: Page, old: Capture, note: dict[str, str]) -> Verdict:
        assert attempt.response and attempt.lease.resource
        moved = page.final_url != old.page.final_url
        await convert_ahead(old.page.content_type, old.body or b"")
        meanings = self._meanings
        meaning = await meanings.reading(attempt.response.body, partial(meanings.of, page, attempt.response))
        if await self._outages.shows_notice(attempt, page, old):
            return _failed("it shows a notice that the site is down or under maintenance")
        if not (before := await meanings.reading(old.body, partial(meanings.stored, old))):
            comparison = Comparison(self._meanings.differs_from(old, page, attempt.response), "", [], 0)
        else:
            is_doubted = _is_blank(attempt) and not (moved or attempt.lease.resource.failing)
            if is_doubted and (before.warning != meaning.warning or len(before.blocks) > len(meaning.blocks)):
                return _failed("its answer has no text")
            comparison, is_settled = await self._confirmer.compare(attempt, page, before, meaning)
            if not (is_settled or moved) and page.fields == old.page.fields:
                return Verdict("representation_changed", False)
            if before.warning != meaning.warning:  # a part was compared with a whole page
                comparison = replace(comparison, template_edits=[])
                note = note or {"note": meaning.warning or "the watch selector matches again"}
        if not comparison.semantic:
            return Verdict("representation_changed", facts=_facts(comparison) | _new_order(before, meaning) | note)
        is_replaced = comparison.similarity < REPLACED_BELOW and page.title != old.page.title
        if (is_replaced or page.soft_404) and await self._outages.all_show(attempt, meaning, page.title):
            return _failed("it shows what all the site's other pages now show")
        if page.soft_404:
            return Verdict("gone", facts={"note": "it answers HTTP 200, but says that it was not found"})
        return Verdict("semantic_changed", facts=_facts(comparison) | note)


def _by_headers(attempt: Attempt, page: Page, old: Capture) -> Verdict:
    """For a file whose body was not read, this time or last."""
    assert attempt.response
    before, now = (
        Sighting(url, {name.lower(): value for name, value in headers})
        for url, headers in ((old.page.final_url, old.headers), (page.final_url, header_list(attempt.response)))
    )
    if page.content_type != old.page.content_type:
        return Verdict("semantic_changed", facts={"note": f"it is now {page.content_type}"})
    if sign := sign_of_change(before, now):
        return Verdict("semantic_changed", facts={"note": sign})
    if page.raw_sha256 or old.page.raw_sha256:
        note = "its body is now read" if page.raw_sha256 else "its body is no longer read"
        return Verdict("representation_changed", facts={"note": note})
    if (page.etag, page.last_modified) != (old.page.etag, old.page.last_modified):
        return Verdict("representation_changed", facts={"note": "its validators changed; its body is not read"})
    return Verdict("unchanged", False)
