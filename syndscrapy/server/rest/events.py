"""Server-sent events. Each stream reads the store at its reader's pace, so nothing is buffered for it."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from syndscrapy.errors import BusyError, SyndscrapyError
from syndscrapy.records import NOTABLE, Status, to_json
from syndscrapy.reports.paging import is_done
from syndscrapy.reports.status import read_status
from syndscrapy.store.base import Catalog, Store

MAX_STREAMS = 500
POLL_SECONDS, STATS_SECONDS, KEEPALIVE_SECONDS = 0.25, 1.0, 10.0
BATCH = 50
#: The cursors of the last page and the last change, and whether the event was `done`.
EVENT_ID = r"^([0-9]{1,15}(-[0-9]{1,15}(-done)?)?)?$"

_ENDINGS = {"completed": "done", "cancelled": "cancelled", "failed": "failed"}


@dataclass
class _Place:
    page: int = 0
    change: int = 0

    def event(self, name: str, data: str) -> str:
        return f"id: {self.page}-{self.change}{'-done' * (name == 'done')}\nevent: {name}\ndata: {data}\n\n"


class _Lookout:
    """The streams of one crawl share its status."""

    def __init__(self) -> None:
        self.readers = 0
        self._status: Status | None = None
        self._read_at = 0.0
        self._reading = asyncio.Lock()

    async def status(self, catalog: Catalog, store: Store, not_before: float) -> Status:
        async with self._reading:
            if not self._status or self._read_at < max(not_before, time.monotonic() - POLL_SECONDS):
                self._read_at = time.monotonic()
                async with await catalog.open(store.crawl_id) as fresh:  # which notices a deletion
                    self._status = await read_status(fresh)
            return self._status


def _is_settled(status: Status, *, follows: bool) -> bool:
    if status.state == "completed":
        return not (follows and (status.stats.rechecks_queued or status.stats.in_flight))
    return status.state in _ENDINGS and not status.stats.in_flight


async def _news(store: Store, place: _Place) -> AsyncIterator[str]:
    while rows := await store.pages(place.page, BATCH):
        events = []
        for row in rows:
            place.page = row.cursor
            events.append(place.event("page" if is_done(row) else "page_error", row.json))
        yield "".join(events)
        await asyncio.sleep(0)
        if len(rows) < BATCH:
            break
    while changes := await store.changes(place.change, BATCH, NOTABLE):
        for change in changes:
            place.change = change.cursor
            yield place.event("change", to_json(change))
        await asyncio.sleep(0)


class Streams:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._lookouts: dict[str, _Lookout] = {}
        #: Set when the server stops. Readers reconnect, and lose nothing.
        self.closed = False

    @asynccontextmanager
    async def _joined(self, crawl_id: str) -> AsyncIterator[tuple[_Lookout, Store]]:
        if sum(each.readers for each in self._lookouts.values()) >= MAX_STREAMS:
            raise BusyError(f"{MAX_STREAMS} event streams are open, which is the most")
        lookout = self._lookouts.setdefault(crawl_id, _Lookout())
        lookout.readers += 1
        try:
            async with await self._catalog.open(crawl_id) as store:
                yield lookout, store
        finally:
            lookout.readers -= 1
            if not lookout.readers:
                del self._lookouts[crawl_id]

    async def events(self, crawl_id: str, last_id: str) -> AsyncGenerator[str, None]:
        """After the ID of a `done` it waits for the next round of news, which ends with `done` again."""
        place = _Place(*map(int, filter(None, last_id.split("-")[:2])))
        follows = awaits_news = last_id.endswith("done")
        opened_at = told_at = looked_at = time.monotonic()
        async with self._joined(crawl_id) as (lookout, store):
            told = seen = await lookout.status(self._catalog, store, opened_at)
            yield f"retry: 1000\nevent: stats\ndata: {to_json(told)}\n\n"
            while not self.closed:
                try:
                    # The status is read first, so that no record can come between the last one and the ending.
                    status = await lookout.status(self._catalog, store, opened_at)
                    now, had_news = time.monotonic(), False
                    if status != seen or looked_at == opened_at or now - looked_at > STATS_SECONDS:
                        seen, looked_at = status, now
                        async for events in _news(store, place):
                            had_news = True
                            yield events
                except SyndscrapyError:  # a reconnection is told what is wrong
                    return
                if had_news and awaits_news:  # the status may be older than the round that has begun
                    awaits_news, opened_at = False, time.monotonic()
                    continue
                awaits_news = awaits_news and status.state == "completed"
                if _is_settled(status, follows=follows) and not awaits_news:
                    yield place.event(_ENDINGS[status.state], to_json(status))
                    return
                if now - told_at > (KEEPALIVE_SECONDS if status == told else STATS_SECONDS):
                    told, told_at = status, now
                    yield f"event: stats\ndata: {to_json(status)}\n\n"
                await asyncio.sleep(POLL_SECONDS)
