"""A page's meaning by the crawl's present rules, whether it has just arrived or was stored long ago."""

import logging

from scrapy import Request
from scrapy.http import HtmlResponse, Response, TextResponse

from syndscrapy.change.meaning import Meaning, Rules, read_meaning
from syndscrapy.core.failures import describe
from syndscrapy.core.services import Services
from syndscrapy.extract.html.document import Document
from syndscrapy.policy.media import HTML
from syndscrapy.records import Page
from syndscrapy.store.base import Capture, Note


def _response(capture: Capture) -> Response:
    page, body = capture.page, capture.body or b""
    request, url, headers = Request(page.final_url), page.final_url, capture.headers
    if not capture.encoding:
        return Response(url, headers=headers, body=body, request=request)
    kind = HtmlResponse if page.content_type in HTML else TextResponse
    return kind(url, headers=headers, body=body, request=request, encoding=capture.encoding)


class Meanings:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._rules = Rules.of(services.config)
        self._hook = getattr(services.crawler.spider, "content_hook", None)

    def fresh(self, page: Page, response: Response, document: Document | None = None) -> Meaning:
        meaning = self._read(page, response, document)
        if meaning.warning and page.outcome == "ok":
            self._services.remember(Note("shortfall", f"on some pages {meaning.warning}", True))
        return meaning

    def stored(self, capture: Capture) -> Meaning | None:
        return None if capture.body is None else self._read(capture.page, _response(capture), None)

    def _read(self, page: Page, response: Response, document: Document | None) -> Meaning:
        encoding, own = getattr(response, "encoding", None), self._own(page, response)
        return read_meaning(
            response.body, page.content_type, response.url, encoding, self._rules, document=document, own=own
        )

    def _own(self, page: Page, response: Response) -> str | None:
        if not self._hook or page.outcome != "ok":
            return None
        try:
            if (text := self._hook(response, page)) is None or isinstance(text, str):
                return text
            raise TypeError(f"it must return text or None, not a {type(text).__name__}")
        except Exception as error:
            if page.content_type in HTML:
                self._services.log(logging.ERROR, f"page_content failed on {page.url}: {describe(error)}", page.url)
                self._services.remember(Note("shortfall", "page_content failed on some pages, which count whole", True))
            return None
