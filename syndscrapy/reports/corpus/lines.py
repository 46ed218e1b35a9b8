"""Updates and chunks as lines of JSON."""

from collections.abc import AsyncIterator

from syndscrapy.records import to_json
from syndscrapy.reports.corpus.pages import current_capture
from syndscrapy.reports.corpus.updates import Update, Updates
from syndscrapy.reports.exports.formats import ExportCounts
from syndscrapy.reports.exports.records import with_site_extras
from syndscrapy.reports.exports.templates import template_for
from syndscrapy.reports.walk import pages_of
from syndscrapy.store.base import Store


def _marked(record: str, update: Update) -> str:
    return f"{record[:-1]},{to_json({'change': update.change, 'cursor': update.cursor})[1:]}"


def _gone(update: Update) -> str:
    return to_json({"url": update.url, "source_url": update.url, "change": "gone", "cursor": update.cursor})


async def update_lines(store: Store, updates: Updates, extras: tuple[str, ...]) -> AsyncIterator[str]:
    async for update in updates:
        if not update.record:
            yield _gone(update)
        elif not extras:
            yield _marked(update.record[1].to_json(), update)
        elif capture := await current_capture(store, update.record[0]):
            yield _marked((await with_site_extras(store, capture, extras)).to_json(*extras), update)


async def chunk_lines(store: Store, updates: Updates | None, size: int, counts: ExportCounts) -> AsyncIterator[str]:
    """With `updates`, all the chunks of each page that is new or changed. One that has none counts as gone."""
    from syndscrapy.reports.corpus.chunks import chunks_of

    async def lines_at(cursor: int) -> list[str]:
        capture = await current_capture(store, cursor)
        chunks = list(chunks_of(capture, size, await template_for(store, capture))) if capture else []
        if capture and not chunks:
            counts.remarks["pages left out, having no text"] += 1
        if long := sum(len(chunk.text) > size for chunk in chunks):
            counts.remarks["chunks over the size, mostly to keep a code block or table row whole"] += long
        return [to_json(chunk) for chunk in chunks]

    if not updates:
        async for cursor, page in pages_of(store):
            for line in await lines_at(cursor) if page.outcome == "ok" else ():
                yield line
        return
    async for update in updates:
        lines = await lines_at(update.record[0]) if update.record else []
        for line in lines:
            yield _marked(line, update)
        if not lines and update.change != "new":
            yield _gone(update)
