"""Reading the pages of a crawl that may be replacing them meanwhile."""

import asyncio
from collections.abc import AsyncIterator

from syndscrapy.errors import StateError, StoreError
from syndscrapy.policy.formats import DOCUMENTS, format_of
from syndscrapy.records import Page
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture, Store


async def records_after(store: Store, after: int) -> AsyncIterator[tuple[int, Page]]:
    """Each record past a cursor, with its own. A record that replaces another has a new, higher cursor."""
    async for rows in store.batches(after):
        for row in rows:
            yield row.cursor, Page.from_json(row.json)
        await asyncio.sleep(0)


async def current_capture(store: Store, cursor: int) -> Capture | None:
    """None if the record has just been replaced or removed."""
    await asyncio.sleep(0)  # what follows is a parse, and a server has other tasks
    try:
        capture = await store.capture(cursor)
    except StoreError:
        if [row.cursor for row in await store.pages(cursor - 1, 1)] == [cursor]:
            raise
        return None
    if capture.body and (format := format_of(capture.page.content_type, capture.body)) in DOCUMENTS:
        from syndscrapy.extract.documents.reader import read_document

        await asyncio.to_thread(read_document, capture.body, format)  # which remembers it for the caller
    return capture


async def require_bodies(store: Store, purpose: str) -> None:
    if not CrawlConfig(**(await store.manifest()).options).keeps_bodies:
        raise StateError(f"crawl {store.crawl_id!r} has --no-store-bodies, and {purpose} is made from the bodies")
