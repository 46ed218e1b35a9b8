"""Telling a page's own fate from its whole site's, by asking for other pages that were good."""

import re
import time
from collections.abc import Callable

from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.change.meaning import Meaning
from syndscrapy.change.notices import Outline, is_outage_notice, may_be_notice
from syndscrapy.core.attempt import Attempt
from syndscrapy.core.requests import ProbeRequest
from syndscrapy.core.responses import document_of, header_text
from syndscrapy.core.services import Services
from syndscrapy.extract.html.document import parse_html
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.monitoring.probes import probe
from syndscrapy.monitoring.samples import Samples
from syndscrapy.policy.redirects import REDIRECTS
from syndscrapy.policy.urls import origin_of, resolve, split
from syndscrapy.records import Page
from syndscrapy.store.base import Capture

PROBES = 3
#: How long a site that was found down is believed to be so.
DOWN_SECONDS = 60


def _wording(meaning: Meaning) -> list[str]:
    """Without the words in which one notice differs from the next: a time, a reference number, the path asked for."""
    return [word for block in meaning.blocks for word in block.key.split() if not re.search(r"[\d/]", word)]


class Outages:
    """Probes a site's other pages, to tell whether a symptom is the whole site's."""

    def __init__(self, services: Services, meanings: Meanings, samples: Samples) -> None:
        self._services = services
        self._meanings = meanings
        self._samples = samples
        self._down_until: dict[tuple[str, str], float] = {}

    async def all_missing(self, attempt: Attempt) -> bool:
        # Two pages may well be removed together, so one probe proves nothing.
        return await self._all(attempt, "404", lambda response, _: response.status >= 400, least=2)

    async def all_redirect(self, attempt: Attempt, target: str) -> bool:
        def leads_there(response: Response, _: Page) -> bool:
            location = response.status in REDIRECTS and resolve(header_text(response, b"Location") or "", response.url)
            return bool(location) and split(str(location))[:3] in hops

        hops = {split(url)[:3] for url in (*(hop.url for hop in attempt.lease.redirects[1:]), target)}
        return await self._all(attempt, origin_of(target) + split(target)[2], leads_there, besides=target)

    async def all_show(self, attempt: Attempt, shown: Meaning, title: str | None) -> bool:
        def shows_it(response: Response, stored: Page) -> bool:
            meaning = self._meanings.of(stored, response)
            if meaning.fingerprint == shown.fingerprint:
                return True
            if title == stored.title or meaning.by_bytes:
                return False
            document = document_of(response)
            return bool(document and document.title == title) and _wording(meaning) == _wording(shown)

        return await self._all(attempt, shown.fingerprint, shows_it)

    async def shows_notice(self, attempt: Attempt, page: Page, old: Capture) -> bool:
        """For a lone page, which has no others to ask. There, only the notice's own words can tell."""
        html = attempt.analysis.html if attempt.analysis else None
        if not html or not may_be_notice(new := Outline(page.title, html.text_nodes, len(page.links))):
            return False
        if not self._services.config.seeds_only and (await self._services.open_crawl.store.stats()).done > 1:
            return False
        document = parse_html(old.body, old.page.content_type, old.page.final_url, old.encoding)
        text = document.content.nodes if document else ""
        return is_outage_notice(Outline(old.page.title, text, len(old.page.links)), new)

    async def _all(
        self, attempt: Attempt, symptom: str, shows: Callable[[Response, Page], bool], least: int = 1, besides: str = ""
    ) -> bool:
        crawl, origin, asked = self._services.open_crawl, origin_of(attempt.lease.url), 0
        if self._down_until.get((origin, symptom), 0) > time.monotonic():
            return True
        for url in await self._samples.pages(origin):
            known = url not in (attempt.lease.url, besides) and await crawl.store.lookup(crawl.key(url))
            if not (known and known.page and known.page.outcome == "ok" and known.page.raw_sha256):
                continue
            if known.page.semantic_sha256 == symptom:  # it said that all along
                continue
            response = await probe(self._services, ProbeRequest.to(url, callback=NO_CALLBACK))
            if response and not shows(response, known.page):  # a probe that cannot be had speaks for an outage
                return False
            if (asked := asked + 1) == PROBES:
                break
        if asked >= least:
            self._down_until[origin, symptom] = time.monotonic() + DOWN_SECONDS
        return asked >= least
