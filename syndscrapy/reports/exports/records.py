"""Records with the parts that are made from stored bodies on request."""

import gc
from collections.abc import AsyncIterator
from dataclasses import replace

from syndscrapy.extract.extras import read_extras
from syndscrapy.records import Page
from syndscrapy.store.base import Capture, Row, Store


def with_extras(capture: Capture, extras: tuple[str, ...]) -> Page:
    """A part stays None for a body that has no text, or was not stored."""
    page = capture.page
    if extras and capture.body is not None:
        page = replace(page, **read_extras(page, capture.body, capture.encoding, extras))
        gc.collect(1)  # a few young objects in a cycle hold the whole parse, whose size the collector cannot see
    return replace(page, headers=capture.headers) if "headers" in extras else page


async def lines_of(store: Store, rows: list[Row], extras: tuple[str, ...]) -> AsyncIterator[str]:
    for row in rows:
        yield with_extras(await store.capture(row.cursor), extras).to_json(*extras) if extras else row.json
