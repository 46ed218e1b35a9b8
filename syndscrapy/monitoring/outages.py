"""Telling a page's own fate from its whole site's, by asking for other pages that were good."""

import re
import time
from collections.abc import Callable

from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.change.meaning import Meaning
from syndscrapy.errors import StoreError
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.monitoring.samples import Samples
from syndscrapy.policy.redirects import REDIRECTS
from syndscrapy.policy.urls import origin_of, resolve, split
from syndscrapy.records import Page
from syndscrapy.scheduling.challenges import parse
from syndscrapy.scheduling.context import Context
from syndscrapy.scheduling.requests import WitnessRequest
from syndscrapy.scheduling.ticket import Ticket, header_text

WITNESSES = 3
#: How long a site that was found down is believed to be so.
DOWN_SECONDS = 60


def _wording(meaning: Meaning) -> list[str]:
    """Without the words in which one notice differs from the next: a time, a reference number, the path asked for."""
    return [word for block in meaning.blocks for word in block.key.split() if not re.search(r"[\d/]", word)]


class Outages:
    def __init__(self, context: Context) -> None:
        assert context.crawl
        self._context = context
        self._crawl = context.crawl
        self._down_until: dict[tuple[str, str], float] = {}

    async def all_missing(self, ticket: Ticket) -> bool:
        # Two pages may well be removed together, so one witness proves nothing.
        return await self._all(ticket, "404", lambda response, _: response.status >= 400, least=2)

    async def all_redirect(self, ticket: Ticket, target: str) -> bool:
        def leads_there(response: Response, _: Page) -> bool:
            location = response.status in REDIRECTS and resolve(header_text(response, b"Location") or "", response.url)
            return bool(location) and split(str(location))[:3] in hops

        hops = {split(url)[:3] for url in (*(hop.url for hop in ticket.lease.redirects[1:]), target)}
        return await self._all(ticket, origin_of(target) + split(target)[2], leads_there, besides=target)

    async def all_show(self, ticket: Ticket, fingerprint: str, title: str | None = None) -> bool:
        def shows_it(response: Response, stored: Page) -> bool:
            meaning = self._context.service(Meanings).fresh(stored, response)
            if meaning.fingerprint == fingerprint:
                return True
            if title == stored.title or not ticket.meaning or meaning.by_bytes:
                return False
            document = parse(response)
            return bool(document and document.title == title) and _wording(meaning) == _wording(ticket.meaning)

        return await self._all(ticket, fingerprint, shows_it)

    async def _all(
        self, ticket: Ticket, symptom: str, shows: Callable[[Response, Page], bool], least: int = 1, besides: str = ""
    ) -> bool:
        origin, asked = origin_of(ticket.lease.url), 0
        if self._down_until.get((origin, symptom), 0) > time.monotonic():
            return True
        for url in await self._context.service(Samples).pages(origin):
            known = url not in (ticket.lease.url, besides) and await self._crawl.store.lookup(self._crawl.key(url))
            if not (known and known.page and known.page.outcome == "ok" and known.page.raw_sha256):
                continue
            if known.page.semantic_sha256 == symptom:  # it said that all along
                continue
            if (response := await self._ask(url)) and not shows(response, known.page):
                return False
            if (asked := asked + 1) == WITNESSES:
                break
        if asked >= least:
            self._down_until[origin, symptom] = time.monotonic() + DOWN_SECONDS
        return asked >= least

    async def _ask(self, url: str) -> Response | None:
        request = WitnessRequest.to(url, callback=NO_CALLBACK)
        request.meta["dont_retry"] = True
        try:
            return await self._context.crawler.engine.download_async(request)
        except StoreError:
            raise
        except Exception:  # a witness that cannot be had speaks for an outage
            return None
