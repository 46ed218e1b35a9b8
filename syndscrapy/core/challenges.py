"""Looking for a challenge in one of Scrapy's responses."""

from functools import partial

from scrapy.http import Response, TextResponse

from syndscrapy.core.attempt import header_text
from syndscrapy.core.requests import HEADERS_ONLY
from syndscrapy.extract.html.challenge import find_challenge
from syndscrapy.extract.html.document import Document
from syndscrapy.policy.media import HTML, media_type
from syndscrapy.records import PageError


def parse(response: Response) -> Document | None:
    """None unless the response has an HTML body."""
    media = media_type(header_text(response, b"Content-Type"), response.body)
    if media in HTML and isinstance(response, TextResponse) and HEADERS_ONLY not in response.flags:
        return Document(response.body, response.url, response.encoding, xhtml=media != "text/html")
    return None


def challenge_in(response: Response, document: Document | None) -> PageError | None:
    evidence = find_challenge(response.status, partial(header_text, response), response.body, document)
    return PageError("challenge", f"the site sent a test for bots, known by {evidence}") if evidence else None
