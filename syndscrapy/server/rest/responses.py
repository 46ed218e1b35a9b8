"""What the routes answer: the shapes that type the OpenAPI document, JSON, and streamed files."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from syndscrapy.records import Change, ChangeGroup, Page, to_json
from syndscrapy.search.base import Hit
from syndscrapy.server.problems import Failure, json_response

FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request is refused, or the site or provider could not be asked."},
    503: {"model": Failure, "description": "The store cannot be used."},
}


@dataclass(frozen=True)
class Health:
    """The answer of a health check."""

    status: Literal["ok"]
    version: str
    backend: str


@dataclass(frozen=True)
class Results:
    """One page of a crawl's records. `total` counts them all, whatever the filter."""

    items: list[Page]
    total: int
    next_cursor: str | None


@dataclass(frozen=True)
class Changes:
    """One page of a crawl's change log."""

    items: Sequence[Change | ChangeGroup]
    next_cursor: str | None


@dataclass(frozen=True)
class SearchHit(Hit):
    """A web search's hit. With `scrape`, it has the page's record, or the reason why there is none."""

    page: Page | None = None
    skipped: str | None = None


def answer(value: object, status: int = 200, **headers: str) -> Response:
    return json_response(to_json(value), status, headers)


def sends(*media_types: str) -> dict[str, Any]:
    """The arguments that describe a route which answers with a file."""
    return {"response_class": Response, "responses": {200: {"content": {each: {} for each in media_types}}}}


class _Download(StreamingResponse):
    source: AsyncGenerator[bytes, None]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # a reader that leaves would otherwise keep its store open until the garbage is collected
            await self.source.aclose()


async def download(source: AsyncGenerator[bytes, None], media_type: str, name: str) -> StreamingResponse:
    """An error before the first chunk is still an ordinary answer. A later one breaks the connection."""
    first = await anext(source, b"")

    async def chunks() -> AsyncIterator[bytes]:
        yield first
        async for chunk in source:
            yield chunk

    response = _Download(chunks(), 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)
    response.source = source
    return response
