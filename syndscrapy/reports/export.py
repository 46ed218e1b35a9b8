"""Records and items, streamed out of a store in flat memory."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Literal

from syndscrapy.extract.extras import read_extras
from syndscrapy.records import Page
from syndscrapy.store.base import Capture, Row, Store

Format = Literal["jsonl", "json"]


def with_extras(capture: Capture, extras: tuple[str, ...]) -> Page:
    """A part stays None for a body that is not text, or was not stored."""
    page = capture.page
    if extras and capture.body is not None and capture.encoding:
        page = replace(page, **read_extras(page, capture.body, capture.encoding, extras))
    return replace(page, headers=capture.headers) if "headers" in extras else page


async def lines_of(store: Store, rows: list[Row], extras: tuple[str, ...]) -> AsyncIterator[str]:
    for row in rows:
        yield with_extras(await store.capture(row.cursor), extras).to_json(*extras) if extras else row.json


async def export(
    store: Store, write: Callable[[bytes], object], format: Format, extras: tuple[str, ...] = (), *, items: bool = False
) -> int:
    """Return the number of records written."""
    count = 0
    async for rows in store.batches(items=items):
        async for line in lines_of(store, rows, () if items else extras):
            write((f"{',' if count else '['}\n{line}" if format == "json" else f"{line}\n").encode())
            count += 1
    if format == "json":
        write(b"\n]\n" if count else b"[]\n")
    return count
