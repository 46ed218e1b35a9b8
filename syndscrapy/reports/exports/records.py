"""Records with the parts that are made from stored bodies on request."""

import gc
from collections.abc import AsyncIterator, Collection
from dataclasses import replace

from syndscrapy.extract.extras import read_extras
from syndscrapy.records import Page
from syndscrapy.reports.exports.templates import template_for
from syndscrapy.store.base import Capture, Row, Store


def with_extras(capture: Capture, extras: tuple[str, ...], template: Collection[str] = ()) -> Page:
    """A part stays None for a body that has no text, or was not stored."""
    page = capture.page
    if extras and capture.body is not None:
        page = replace(page, **read_extras(page, capture.body, capture.encoding, extras, template))
        gc.collect(1)  # a few young objects in a cycle hold the whole parse, whose size the collector cannot see
    return replace(page, headers=capture.headers) if "headers" in extras else page


async def with_site_extras(store: Store, capture: Capture, extras: tuple[str, ...]) -> Page:
    """As `with_extras`, for a page of a whole crawl: its text and Markdown leave out the site's template."""
    has_prose = "text" in extras or "markdown" in extras
    return with_extras(capture, extras, await template_for(store, capture) if has_prose else ())


async def lines_of(store: Store, rows: list[Row], extras: tuple[str, ...]) -> AsyncIterator[str]:
    for row in rows:
        yield (
            (await with_site_extras(store, await store.capture(row.cursor), extras)).to_json(*extras)
            if extras
            else row.json
        )
