"""A page's meaning by the crawl's present rules, whether it has just arrived or was stored long ago."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from scrapy import Request
from scrapy.http import HtmlResponse, Response, TextResponse

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.change.meaning import Meaning, Rules, first_fingerprint, read_meaning
from syndscrapy.core.analysis import Analysis
from syndscrapy.core.failures import describe
from syndscrapy.core.responses import encoding_of
from syndscrapy.core.services import Services
from syndscrapy.policy.media import HTML
from syndscrapy.records import Page
from syndscrapy.sandbox.workers import holds_up_others
from syndscrapy.store.base import Capture
from syndscrapy.store.notes import SHORTFALLS

Result = TypeVar("Result")


def _response(capture: Capture) -> Response:
    page, body = capture.page, capture.body or b""
    request, url, headers = Request(page.final_url), page.final_url, capture.headers
    if not capture.encoding:
        return Response(url, headers=headers, body=body, request=request)
    kind = HtmlResponse if page.content_type in HTML else TextResponse
    return kind(url, headers=headers, body=body, request=request, encoding=capture.encoding)


class Meanings:
    """Reads what a page says, by the crawl's options of the moment or by its adapter's `page_content`."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def of(self, page: Page, response: Response) -> Meaning:
        rules, own = self._services.derived(Rules.of), self._own(page, response)
        return read_meaning(response.body, page.content_type, response.url, encoding_of(response), rules, own=own)

    def stored(self, capture: Capture) -> Meaning | None:
        return None if capture.body is None else self.of(capture.page, _response(capture))

    async def reading(self, body: bytes | None, read: Callable[[], Result]) -> Result:
        """What `read` makes of the body. A server reads a huge one in a thread, unless an adapter takes part."""
        is_slow = holds_up_others(len(body or b"")) and not self._hook
        return await asyncio.to_thread(read) if is_slow else read()

    def differs_from(self, old: Capture, page: Page, response: Response) -> bool:
        """For a stored version that has only its fingerprint, which an earlier release may have made."""
        if old.page.semantic_sha256 == page.semantic_sha256:
            return False
        if old.fingerprint_version != 1:
            return old.fingerprint_version == FINGERPRINT_VERSION  # one made by a later rule proves nothing
        rules, encoding = self._services.derived(Rules.of), encoding_of(response)
        first = first_fingerprint(response.body, page.content_type, response.url, encoding, rules)
        return old.page.semantic_sha256 != first

    def fingerprinted(self, page: Page, response: Response, analysis: Analysis) -> Page:
        """The page, with the fingerprint of its adapter's text if there is any."""
        if (own := self._own(page, response)) is not None:
            return replace(page, semantic_sha256=read_meaning(b"", None, page.url, None, Rules(), own=own).fingerprint)
        if analysis.warning and page.outcome == "ok":
            self._services.remember(SHORTFALLS.note(f"on some pages {analysis.warning}", True))
        return page

    @property
    def _hook(self) -> Callable[[Response, Page], object] | None:
        return getattr(self._services.crawler.spider, "content_hook", None)

    def _own(self, page: Page, response: Response) -> str | None:
        if not (hook := self._hook) or page.outcome != "ok":
            return None
        try:
            if (text := hook(response, page)) is None or isinstance(text, str):
                return text
            raise TypeError(f"it must return text or None, not a {type(text).__name__}")
        except Exception as error:
            if page.content_type in HTML:
                self._services.log(logging.ERROR, f"page_content failed on {page.url}: {describe(error)}", page.url)
                self._services.remember(SHORTFALLS.note("page_content failed on some pages, which count whole", True))
            return None
