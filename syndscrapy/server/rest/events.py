"""Server-sent events. Each stream reads the store at its reader's pace, so nothing is buffered for it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Header
from fastapi.sse import EventSourceResponse, ServerSentEvent

from syndscrapy.errors import BusyError, SyndscrapyError
from syndscrapy.records import NOTABLE, Status, to_json
from syndscrapy.reports.paging import is_done
from syndscrapy.reports.status import read_status
from syndscrapy.store.base import Catalog, Store

MAX_STREAMS = 500
#: `stats` is sent this often while the status changes, and this often while it does not.
STATS_SECONDS, IDLE_STATS_SECONDS = 1.0, 10.0
POLL_SECONDS = 0.25
BATCH = 50
#: The cursors of the last page and the last change, and whether the event was `done`.
EVENT_ID = r"^([0-9]{1,15}(-[0-9]{1,15}(-done)?)?)?$"

_ENDINGS = {"completed": "done", "cancelled": "cancelled", "failed": "failed"}


@dataclass
class _Place:
    page: int = 0
    change: int = 0

    def event(self, name: str, data: str) -> ServerSentEvent:
        return ServerSentEvent(id=f"{self.page}-{self.change}{'-done' * (name == 'done')}", event=name, raw_data=data)


class _SharedStatus:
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


async def _news(store: Store, place: _Place) -> AsyncIterator[ServerSentEvent]:
    while rows := await store.pages(place.page, BATCH):
        for row in rows:
            place.page = row.cursor
            yield place.event("page" if is_done(row) else "page_error", row.json)
        if len(rows) < BATCH:
            break
    while changes := await store.changes(place.change, BATCH, NOTABLE):
        for change in changes:
            place.change = change.cursor
            yield place.event("change", to_json(change))


class Streams:
    """The open event streams of a server."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._statuses: dict[str, _SharedStatus] = {}
        #: Set when the server stops. Readers reconnect, and lose nothing.
        self.closed = False

    @asynccontextmanager
    async def joined(self, crawl_id: str) -> AsyncIterator[Store]:
        if sum(each.readers for each in self._statuses.values()) >= MAX_STREAMS:
            raise BusyError(f"{MAX_STREAMS} event streams are open, which is the most")
        shared = self._statuses.setdefault(crawl_id, _SharedStatus())
        shared.readers += 1
        try:
            async with await self._catalog.open(crawl_id) as store:
                yield store
        finally:
            shared.readers -= 1
            if not shared.readers:
                del self._statuses[crawl_id]

    async def events(self, store: Store, last_id: str) -> AsyncIterator[ServerSentEvent]:
        """After the ID of a `done` it waits for the next round of news, which ends with `done` again."""
        place = _Place(*map(int, filter(None, last_id.split("-")[:2])))
        follows = awaits_news = last_id.endswith("done")
        opened_at = told_at = looked_at = time.monotonic()
        shared = self._statuses[store.crawl_id]
        told = seen = await shared.status(self._catalog, store, opened_at)
        yield ServerSentEvent(event="stats", raw_data=to_json(told), retry=1000)
        while not self.closed:
            try:
                # The status is read first, so that no record can come between the last one and the ending.
                status = await shared.status(self._catalog, store, opened_at)
                now, had_news = time.monotonic(), False
                if status != seen or looked_at == opened_at or now - looked_at > STATS_SECONDS:
                    seen, looked_at = status, now
                    async for event in _news(store, place):
                        had_news = True
                        yield event
            except SyndscrapyError:  # a reconnection is told what is wrong
                return
            if had_news and awaits_news:  # the status may be older than the round that has begun
                awaits_news, opened_at = False, time.monotonic()
                continue
            awaits_news = awaits_news and status.state == "completed"
            if _is_settled(status, follows=follows) and not awaits_news:
                yield place.event(_ENDINGS[status.state], to_json(status))
                return
            if now - told_at > (IDLE_STATS_SECONDS if status == told else STATS_SECONDS):
                told, told_at = status, now
                yield ServerSentEvent(event="stats", raw_data=to_json(status))
            await asyncio.sleep(POLL_SECONDS)


def event_routes(streams: Streams) -> APIRouter:
    router = APIRouter(tags=["results"])

    async def checked_id(last_event_id: Annotated[str, Header(pattern=EVENT_ID)] = "") -> str:
        return last_event_id

    async def joined(crawl_id: str, _: Annotated[str, Depends(checked_id)]) -> AsyncIterator[Store]:
        """A dependency runs before the stream begins, so its errors are ordinary answers."""
        async with streams.joined(crawl_id) as store:
            yield store

    @router.get("/v1/crawls/{crawl_id}/events", response_class=EventSourceResponse)
    async def get_events(
        store: Annotated[Store, Depends(joined)], last_id: Annotated[str, Depends(checked_id)]
    ) -> AsyncIterator[ServerSentEvent]:
        """`stats`, `page`, `page_error` and `change`, until `done`, `cancelled` or `failed`."""
        async for event in streams.events(store, last_id):
            yield event

    return router
