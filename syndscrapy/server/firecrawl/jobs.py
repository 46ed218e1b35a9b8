"""A crawl as one of Firecrawl's jobs: its status, its documents a page at a time, and its errors."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict

from cachetools import LRUCache

from syndscrapy.errors import FetchError, StateError, UnknownCrawlError
from syndscrapy.policy.urls import url_key
from syndscrapy.records import Page, Status, to_json
from syndscrapy.reports.corpus.pages import current_capture, records_after
from syndscrapy.reports.exports.records import with_extras_anywhere
from syndscrapy.runtime.service import Service
from syndscrapy.server.firecrawl.bodies import Reading
from syndscrapy.server.firecrawl.documents import EXTRAS, document_of, has_document, problem_of
from syndscrapy.server.firecrawl.tracking import track
from syndscrapy.store.base import Store
from syndscrapy.store.notes import NoteKind

Kind = Literal["crawl", "batch/scrape"]

#: One answer ends after this many documents, or characters.
PAGE_DOCUMENTS, PAGE_CHARACTERS = 100, 10 * 2**20
#: Clients read all of a job's documents at every poll, so the latest are kept, up to this many characters.
CACHED_CHARACTERS = 32 * 2**20

_ROBOTS = "robots_denied"


class Request(TypedDict):
    """What a job was asked for, as far as its documents depend on it."""

    kind: Kind
    reading: dict[str, Any]


_REQUEST = NoteKind[Request]("firecrawl_job")
#: By a page's cursor, so that a document says the same at every poll.
_TRACKED = NoteKind[dict[str, Any]]("firecrawl_tracked")


def _summary(status: Status, kind: Kind) -> dict[str, Any]:
    stats = status.stats
    error_pages = sum(count for cause, count in stats.failed_by_cause.items() if cause.startswith("http_"))
    completed = stats.done + error_pages - (stats.duplicates + stats.headers_only if kind == "crawl" else 0)
    total = completed + stats.queued + stats.in_flight if kind == "crawl" else status.seed_count
    state = "scraping" if status.state in ("active", "paused") else status.state
    warnings = status.incomplete
    summary = {"status": "failed" if state == "completed" and not completed else state, "creditsUsed": 0}
    return summary | {"total": total, "completed": completed} | ({"warning": "; ".join(warnings)} if warnings else {})


class Jobs:
    """Firecrawl's crawls and batch scrapes. Each is an ordinary crawl, which is not monitored."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._catalog = service.catalog
        self._documents = LRUCache[tuple[str, str, int], str](CACHED_CHARACTERS, len)
        self._tracking = asyncio.Lock()

    async def start(
        self, kind: Kind, urls: Sequence[str], options: Mapping[str, Any], reading: Reading, key: str | None
    ) -> str:
        given = {**options, "monitor": False, "store_bodies": True}
        crawl_id = (await self._service.submit(urls, given, key=key)).crawl_id
        stored = reading.model_dump(by_alias=True, include=set(Reading.model_fields))
        async with await self._catalog.open(crawl_id) as store:
            await _REQUEST.put(store, "request", Request(kind=kind, reading=stored))
        return crawl_id

    async def _request(self, store: Store) -> Request:
        if not (request := await _REQUEST.get(store, "request")):
            raise UnknownCrawlError(f"crawl {store.crawl_id!r} is no Firecrawl job; read it under /v1/crawls")
        return request

    async def read(self, job_id: str, after: int) -> tuple[dict[str, Any], list[str], int | None]:
        """The job's summary, the JSON of its documents past a cursor, and the cursor to go on from if more follow."""
        status = await self._service.status(job_id)  # first, so that a finished job has all its documents
        async with await self._catalog.open(job_id) as store:
            request = await self._request(store)
            reading, summary = Reading.model_validate(request["reading"]), _summary(status, request["kind"])
            documents, size = list[str](), 0
            async for cursor, page in records_after(store, after):
                if len(documents) >= PAGE_DOCUMENTS or size >= PAGE_CHARACTERS:
                    return summary, documents, cursor - 1
                if (text := self._documents.get(key := (job_id, status.created_at, cursor))) is None:
                    text = await self._document(store, cursor, page, reading, request["kind"])
                    if 0 < len(text) < PAGE_CHARACTERS:
                        self._documents[key] = text
                documents += [text] if text else []
                size += len(text)
        return summary, documents, None

    async def _document(self, store: Store, cursor: int, page: Page, reading: Reading, kind: Kind) -> str:
        """Empty for a record that is no document. A batch has one for each URL, even if two lead to one page."""
        capture = await current_capture(store, cursor) if has_document(page) else None
        if page.outcome == "duplicate" and kind != "crawl" and (known := await store.lookup(url_key(page.final_url))):
            capture = await store.version(url_key(known.url))
        if not capture or (capture.headers_only and kind == "crawl" and page.outcome == "ok"):
            return ""
        page = replace(await with_extras_anywhere(capture, EXTRAS), url=page.url)
        try:
            document = document_of(page, reading)
        except FetchError as error:  # one page on which the selectors are too slow must not hide the others
            return to_json({"metadata": {"sourceURL": page.url, "url": page.final_url, "error": str(error)}})
        if reading.format("changeTracking"):
            async with self._tracking:
                tracked = await _TRACKED.get(store, str(cursor))
                if not tracked and (tracked := await track(self._catalog, page, document["markdown"], reading)):
                    await _TRACKED.put(store, str(cursor), tracked)
            document |= {"changeTracking": tracked} if tracked else {}
        return to_json(document)

    async def cancel(self, job_id: str) -> None:
        async with await self._catalog.open(job_id) as store:
            await self._request(store)
            if (await store.manifest()).state == "completed":
                raise StateError(f"job {job_id!r} is completed already")
        await self._service.cancel(job_id)

    async def errors(self, job_id: str) -> dict[str, Any]:
        errors, blocked = [], []
        async with await self._catalog.open(job_id) as store:
            await self._request(store)
            async for cursor, page in records_after(store, 0):
                if page.outcome in ("failed", "blocked"):
                    about = {"id": str(cursor), "timestamp": page.fetched_at, "url": page.url}
                    errors.append(about | {"code": page.cause, "error": problem_of(page)})
            async for url, reason, detail in self._refused(store):
                if reason == _ROBOTS:
                    blocked.append(url)
                else:
                    errors.append({"id": url, "url": url, "code": reason, "error": detail})
        return {"success": True, "errors": errors, "robotsBlocked": blocked}

    async def _refused(self, store: Store) -> AsyncIterator[tuple[str, str, str]]:
        """The seeds that were skipped, and the links that robots.txt forbids."""
        seeds, left = dict.fromkeys(await store.seeds()), (await store.stats()).skipped_by_reason.get(_ROBOTS, 0)
        for url in seeds:
            if (known := await store.lookup(url_key(url))) and known.skip and known.skip.reason != "cancelled":
                left -= known.skip.reason == _ROBOTS
                yield url, known.skip.reason, known.skip.detail
        seen = set(seeds)
        async for _, page in records_after(store, 0):
            if left <= 0:
                return
            for url in sorted(set(page.links) - seen):
                seen.add(url)
                if (known := await store.lookup(url_key(url))) and known.skip and known.skip.reason == _ROBOTS:
                    left -= 1
                    yield url, _ROBOTS, known.skip.detail
