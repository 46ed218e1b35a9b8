"""From received bytes to a Scrapy response that already knows its encoding."""

from typing import Any

from scrapy import Request
from scrapy.http import Headers, HtmlResponse, Response, TextResponse
from scrapy.responsetypes import responsetypes

from syndscrapy.extract.html.charset import find_encoding
from syndscrapy.policy.media import HTML, media_type


def scrapy_headers(raw: tuple[tuple[bytes, bytes], ...]) -> Headers:
    headers = Headers()
    for name, value in raw:
        dict.setdefault(headers, name.title(), []).append(value)
    return headers


def build_response(request: Request, headers: Headers, body: bytes, **facts: Any) -> Response:
    content_type = (headers.get(b"Content-Type") or b"").decode("latin-1")
    kind: type[Response] = HtmlResponse
    if media_type(content_type, body) not in HTML:
        kind = responsetypes.from_args(headers=headers, url=request.url, body=body)
    if issubclass(kind, TextResponse):
        facts["encoding"] = find_encoding(body, content_type)
    response = kind(request.url, body=body, **facts)
    response.headers = headers
    return response
