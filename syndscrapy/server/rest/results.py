"""The routes that read what a crawl has stored."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from syndscrapy.records import Explanation, to_json
from syndscrapy.reports.explain import explain
from syndscrapy.reports.exports.exporter import Exporter
from syndscrapy.reports.exports.formats import MEDIA_TYPES
from syndscrapy.reports.exports.records import lines_of
from syndscrapy.reports.html.page import report_chunks
from syndscrapy.reports.paging import Selection, extras_for, read_record_batch
from syndscrapy.runtime.service import Service
from syndscrapy.server import bodies
from syndscrapy.server.problems import json_response
from syndscrapy.server.rest.responses import Changes, Results, answer, download, sends

#: A page of results ends early beyond this many characters.
MAX_SHEET = 16 * 2**20

_SUFFIXES = {
    "markdown": "md",
    "sitemap": "xml",
    "chunks": "chunks.jsonl",
    "llms": "llms.txt",
    "llms-full": "llms-full.txt",
}


def result_routes(service: Service) -> APIRouter:
    router, catalog = APIRouter(prefix="/v1/crawls/{crawl_id}", tags=["results"]), service.catalog

    @router.get("/results", response_model=Results)
    async def get_results(crawl_id: str, query: Annotated[bodies.ResultsQuery, Query()], request: Request) -> Response:
        """Page records, in the order in which they were stored. The crawl may still be running."""
        async with await catalog.open(crawl_id) as store:
            extras, selection = (
                await extras_for(store, _included(query, request)),
                Selection(query.outcome, query.q, query.only()),
            )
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
            changes, has_more = await query.read(store)
        return answer(Changes(changes, str(changes[-1].cursor) if has_more else None))

    @router.get("/explain", response_model=Explanation)
    async def explain_url(crawl_id: str, url: Annotated[bodies.Url, Query()]) -> Response:
        """Why a URL was fetched, is queued, or was skipped."""
        async with await catalog.open(crawl_id) as store:
            return answer(await explain(store, url))

    @router.get("/export", **sends(*MEDIA_TYPES.values()))
    async def export_crawl(crawl_id: str, query: Annotated[bodies.ExportQuery, Query()], request: Request) -> Response:
        """The whole crawl, as one streamed file. With `since`, the header `X-Next-Cursor` says where to go on from."""
        headers = {}

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with await catalog.open(crawl_id) as store:
                exporter = await Exporter.of(
                    store,
                    query.format,
                    _included(query, request),
                    items=query.items,
                    since=query.since,
                    chunk_size=query.chunk_size,
                    only=query.only(),
                )
                if exporter.next_cursor:
                    headers["X-Next-Cursor"] = exporter.next_cursor
                async for chunk in exporter.chunks():
                    yield chunk

        name = f"{crawl_id}.{_SUFFIXES.get(query.format, query.format)}"
        response = await download(chunks(), MEDIA_TYPES[query.format], name)
        response.headers.update(headers)
        return response

    @router.get("/report", **sends("text/html"))
    async def get_report(crawl_id: str) -> Response:
        """One self-contained HTML page, to be saved."""

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with await catalog.open(crawl_id) as store:
                async for chunk in report_chunks(store):
                    yield chunk

        return await download(chunks(), "text/html", f"{crawl_id}-report.html")

    return router


def _included(query: bodies.Asked, request: Request) -> dict[str, Any]:
    """FastAPI fills in a query's defaults, which must not outrank the crawl's own options."""
    return {name: value for name, value in query.options().items() if name in request.query_params}
