"""Answers that are sent as they are made."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from typing import Any

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send


class _Stream(StreamingResponse):
    source: AsyncGenerator[Any, None]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:  # a reader that leaves would otherwise keep its store open until the garbage is collected
            await self.source.aclose()


async def stream(source: AsyncGenerator[Any, None], media_type: str, headers: Mapping[str, str]) -> StreamingResponse:
    """An error before the first chunk is still an ordinary answer. A later one breaks the connection."""
    first = await anext(source, b"")

    async def chunks() -> AsyncIterator[Any]:
        yield first
        async for chunk in source:
            yield chunk

    response = _Stream(chunks(), headers=headers, media_type=media_type)
    response.source = source
    return response
