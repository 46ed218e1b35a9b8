"""Reading Scrapy's responses: their headers, their analysis, and whether one is a test for bots."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from scrapy.http import Response

from syndscrapy.core.analysis import Analysis, analyze, challenge_error
from syndscrapy.core.documents import is_document
from syndscrapy.core.requests import HEADERS_ONLY, RENDERED
from syndscrapy.errors import FetchError
from syndscrapy.extract.html.challenge import find_challenge
from syndscrapy.extract.html.document import Document, parse_html
from syndscrapy.policy.media import media_type
from syndscrapy.records import Headers, PageError
from syndscrapy.sandbox.workers import workers
from syndscrapy.settings.config import CrawlConfig


def header_text(response: Response, name: bytes) -> str | None:
    """Latin-1 keeps every byte, so that the value can be sent back as it came."""
    values = dict.get(response.headers, name)
    return values[-1].decode("latin-1") if values else None


def header_list(response: Response) -> Headers:
    pairs = dict.items(response.headers)
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, values in pairs for value in values]


def encoding_of(response: Response) -> str | None:
    return getattr(response, "encoding", None)


def _body(response: Response) -> bytes | None:
    return None if HEADERS_ONLY in response.flags else response.body


def _analysis_of(response: Response, config: CrawlConfig, signed_in: bool) -> Callable[[], Analysis]:
    return partial(
        analyze,
        _body(response),
        header_list(response),
        response.url,
        config,
        status=response.status,
        encoding=encoding_of(response),
        rendered=RENDERED in response.flags,
        signed_in=signed_in,
    )


def analyze_response(response: Response, config: CrawlConfig, *, signed_in: bool = False) -> Analysis:
    return workers.analyze_here(_analysis_of(response, config, signed_in), len(response.body))


def is_for_worker(response: Response) -> bool:
    """A document is not: it is converted in a process of its own."""
    body = response.body
    return workers.wants(len(body)) and not is_document(media_type(header_text(response, b"Content-Type"), body), body)


async def analyze_anywhere(response: Response, config: CrawlConfig, *, signed_in: bool = False) -> Analysis:
    """As `analyze_response`, in a worker process if that pays."""
    if is_for_worker(response):
        return await workers.analyze(_analysis_of(response, config, signed_in))
    return analyze_response(response, config, signed_in=signed_in)


def document_of(response: Response) -> Document | None:
    """None unless the response has an HTML body."""
    media = media_type(header_text(response, b"Content-Type"), response.body)
    return parse_html(_body(response), media, response.url, encoding_of(response))


def challenge_in(response: Response) -> PageError | None:
    """For a response that needs no whole analysis. One that cannot be parsed is no challenge."""
    with suppress(FetchError):
        header = partial(header_text, response)
        if evidence := find_challenge(response.status, header, response.body, document_of(response)):
            return challenge_error(evidence)
    return None
