"""Records with the parts that are made from stored bodies on request."""

import asyncio
import gc
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from functools import partial

from syndscrapy.extract.extras import read_extras
from syndscrapy.policy.formats import DOCUMENTS, format_of
from syndscrapy.records import Page
from syndscrapy.reports.exports.templates import template_for
from syndscrapy.sandbox.patterns import is_serving
from syndscrapy.sandbox.workers import document_thread, holds_up_others, workers
from syndscrapy.store.base import Capture, Row, Store


def with_extras(capture: Capture, extras: tuple[str, ...], template: Collection[str] = ()) -> Page:
    """A part stays None for a body that has no text, or was not stored."""
    page = capture.page
    if extras and capture.body is not None:
        page = replace(page, **read_extras(page, capture.body, capture.encoding, extras, template))
        gc.collect(1)  # a few young objects in a cycle hold the whole parse, whose size the collector cannot see
    return replace(page, headers=capture.headers) if "headers" in extras else page


async def with_extras_anywhere(capture: Capture, extras: tuple[str, ...], template: Collection[str] = ()) -> Page:
    """As `with_extras`. A server has a huge page converted in a worker process, and a document in a thread."""
    convert, body = partial(with_extras, capture, extras, template), capture.body or b""
    if is_serving() and format_of(capture.page.content_type, body) in DOCUMENTS:  # which has a process of its own
        return await asyncio.get_running_loop().run_in_executor(document_thread, convert)
    return await workers.analyze(convert) if holds_up_others(len(body)) else convert()


async def with_site_extras(store: Store, capture: Capture, extras: tuple[str, ...]) -> Page:
    """As `with_extras`, for a page of a whole crawl: its text and Markdown leave out the site's template."""
    has_prose = "text" in extras or "markdown" in extras
    return await with_extras_anywhere(capture, extras, await template_for(store, capture) if has_prose else ())


async def lines_of(store: Store, rows: list[Row], extras: tuple[str, ...]) -> AsyncIterator[str]:
    for row in rows:
        yield (
            (await with_site_extras(store, await store.capture(row.cursor), extras)).to_json(*extras)
            if extras
            else row.json
        )
