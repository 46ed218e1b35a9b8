"""The REST routes. Each is `async`, as a store belongs to the event loop's thread."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request
from starlette.responses import Response

from syndscrapy.records import Explanation, Page, SiteMap, Status, to_json
from syndscrapy.reports.explain import explain
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.formats import MEDIA_TYPES
from syndscrapy.reports.exports.records import lines_of
from syndscrapy.reports.html.page import report_chunks
from syndscrapy.reports.paging import Selection, extras_for, read_change_batch, read_record_batch
from syndscrapy.runtime.operations import lifecycle
from syndscrapy.runtime.service import Service
from syndscrapy.server import bodies
from syndscrapy.server.problems import json_response
from syndscrapy.server.rest.events import EVENT_ID, Streams
from syndscrapy.server.rest.responses import Changes, Results, SearchHit
from syndscrapy.server.rest.streaming import stream

logger = logging.getLogger("syndscrapy")

#: A page of results ends early beyond this many characters.
MAX_SHEET = 16 * 2**20

_SUFFIXES = {"markdown": "md", "sitemap": "xml"}


def _answer(value: object, status: int = 200, **headers: str) -> Response:
    return json_response(to_json(value), status, headers)


def _sends(*media_types: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {each: {} for each in media_types}}}}


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def managing_routes(service: Service) -> APIRouter:
    router, catalog = APIRouter(prefix="/v1/crawls", tags=["crawls"]), service.catalog

    @router.post("", status_code=202, response_model=Status)
    async def create_crawl(
        body: bodies.CrawlRequest, idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None
    ) -> Response:
        """Start a crawl. A repeat with the same `Idempotency-Key` and body starts nothing, and gets the same crawl."""
        status = await service.submit(
            body.urls, body.options(), crawl_id=body.crawl_id, spider=body.spider, key=idempotency_key
        )
        return _answer(status, 202, Location=f"/v1/crawls/{status.crawl_id}")

    @router.get("", response_model=list[Status])
    async def list_crawls() -> Response:
        """Oldest first."""
        return _answer(await service.statuses(lambda error: logger.info("Not listed: %s", error)))

    @router.get("/{crawl_id}", response_model=Status)
    async def get_crawl(crawl_id: str) -> Response:
        return _answer(await service.status(crawl_id))

    @router.post("/{crawl_id}/pause", response_model=Status)
    async def pause_crawl(crawl_id: str) -> Response:
        return _answer(await lifecycle.pause(catalog, crawl_id))

    @router.post("/{crawl_id}/resume", response_model=Status)
    async def resume_crawl(crawl_id: str, body: bodies.ResumeRequest | None = None) -> Response:
        """The crawl keeps its options, except for those given."""
        body = body or bodies.ResumeRequest.model_validate({})
        return _answer(await service.resume(crawl_id, body.options(), retry_failed=body.retry_failed))

    @router.post("/{crawl_id}/recrawl", response_model=Status)
    async def recrawl(crawl_id: str, force: bool = False, body: bodies.RecrawlRequest | None = None) -> Response:
        """Queue checks of the pages that are due. They are over when `stats.rechecks_queued` is 0.

        The crawl keeps its options, except for those given. Other fields or selectors make every page due.
        """
        body = body or bodies.RecrawlRequest.model_validate({})
        return _answer(await service.recrawl(crawl_id, body.options(), force=force or body.force, limit=body.limit))

    @router.delete("/{crawl_id}", response_model=Status)
    async def cancel_crawl(crawl_id: str, hard: bool = False) -> Response:
        """Final, but the results stay. Requests in flight are finished and stored, or with `hard` are dropped."""
        return _answer(await service.cancel(crawl_id, hard=hard))

    return router


def reading_routes(service: Service, streams: Streams) -> APIRouter:
    router, catalog = APIRouter(prefix="/v1/crawls/{crawl_id}", tags=["results"]), service.catalog

    @router.get("/results", response_model=Results)
    async def get_results(crawl_id: str, query: Annotated[bodies.ResultsQuery, Query()], request: Request) -> Response:
        """Page records, in the order in which they were stored. The crawl may still be running."""
        async with await catalog.open(crawl_id) as store:
            extras, selection = await extras_for(store, _included(query, request)), Selection(query.outcome, query.q)
            rows, total, has_more = await read_record_batch(store, query.limit, query.cursor, query.offset, selection)
            lines, size = [], 0
            async for line in lines_of(store, rows, extras):
                lines.append(line)
                if (size := size + len(line)) > MAX_SHEET:
                    break
                if extras:
                    await asyncio.sleep(0)
        cursor = str(rows[len(lines) - 1].cursor) if has_more or len(lines) < len(rows) else None
        return json_response(f'{{"items":[{",".join(lines)}],"total":{total},"next_cursor":{to_json(cursor)}}}')

    @router.get("/changes", response_model=Changes)
    async def get_changes(crawl_id: str, query: Annotated[bodies.ChangesQuery, Query()]) -> Response:
        """What rechecks have found, oldest first."""
        async with await catalog.open(crawl_id) as store:
            since = max(query.since, query.cursor)
            changes, has_more = await read_change_batch(store, query.limit, since, everything=query.all)
        return _answer(Changes(changes, str(changes[-1].cursor) if has_more else None))

    @router.get("/explain", response_model=Explanation)
    async def explain_url(crawl_id: str, url: Annotated[bodies.Url, Query()]) -> Response:
        """Why a URL was fetched, is queued, or was skipped."""
        async with await catalog.open(crawl_id) as store:
            return _answer(await explain(store, url))

    @router.get("/events", **_sends("text/event-stream"))
    async def get_events(crawl_id: str, last_event_id: Annotated[str, Header(pattern=EVENT_ID)] = "") -> Response:
        """`stats`, `page`, `page_error` and `change`, until `done`, `cancelled` or `failed`."""
        return await stream(streams.events(crawl_id, last_event_id), "text/event-stream", {"X-Accel-Buffering": "no"})

    @router.get("/export", **_sends(*MEDIA_TYPES.values()))
    async def export_crawl(crawl_id: str, query: Annotated[bodies.ExportQuery, Query()], request: Request) -> Response:
        """The whole crawl, as one streamed file."""

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with await catalog.open(crawl_id) as store:
                exporter = await Exporter.of(store, query.format, _included(query, request), items=query.items)
                async for chunk in exporter.chunks():
                    yield chunk

        name = f"{crawl_id}.{_SUFFIXES.get(query.format, query.format)}"
        return await stream(chunks(), MEDIA_TYPES[query.format], _saved_as(name))

    @router.get("/report", **_sends("text/html"))
    async def get_report(crawl_id: str) -> Response:
        """One self-contained HTML page, to be saved."""

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with await catalog.open(crawl_id) as store:
                async for chunk in report_chunks(store):
                    yield chunk

        return await stream(chunks(), "text/html", _saved_as(f"{crawl_id}-report.html"))

    return router


def _included(query: bodies.Asked, request: Request) -> dict[str, Any]:
    """FastAPI fills in a query's defaults, which must not outrank the crawl's own options."""
    return {name: value for name, value in query.options().items() if name in request.query_params}


def fetching_routes(service: Service) -> APIRouter:
    router, one_off_jobs = APIRouter(prefix="/v1", tags=["fetching"]), service.one_off_jobs

    @router.post("/scrape", response_model=Page)
    async def scrape(body: bodies.ScrapeRequest) -> Response:
        """Fetch one page, and store nothing. A page that fails has a record too: see its `outcome`."""
        return json_response(await one_off_jobs.scrape(body.url, body.options()))

    @router.post("/map", response_model=SiteMap)
    async def map_site(body: bodies.MapRequest) -> Response:
        """A site's URLs, from its sitemaps, or else by following its links."""
        return _answer(await one_off_jobs.map(body.url, body.options(), body.limit))

    @router.post("/search", response_model=list[SearchHit])
    async def search(body: bodies.SearchRequest) -> Response:
        """Search the web through the operator's provider."""
        return _answer(
            await one_off_jobs.search(body.query, body.options(), body.provider, body.limit, scrape=body.scrape)
        )

    return router
