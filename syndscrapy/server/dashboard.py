"""The dashboard's files, and the two routes that only it uses. Those are no public interface."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Query
from starlette.responses import Response

from syndscrapy.change.words import word_diff
from syndscrapy.records import to_json
from syndscrapy.reports.paging import read_latest_changes, read_progress
from syndscrapy.server.bodies import MAX_CURSOR
from syndscrapy.server.problems import json_response
from syndscrapy.store.base import Catalog

SHOWN_CHANGES, SHOWN_DIFF = 20, 20_000

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
FILES = {
    "/" if file.name == "index.html" else f"/static/{file.name}": file
    for file in files(__package__).joinpath("static").iterdir()
    if file.name.rpartition(".")[2] in _TYPES
}


def _sender(path: str) -> Callable[[], Awaitable[Response]]:
    content, media_type = FILES[path].read_bytes(), _TYPES[FILES[path].name.rpartition(".")[2]]

    async def send() -> Response:
        return Response(content, media_type=media_type)

    return send


def dashboard_routes(catalog: Catalog) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    for path in FILES:
        router.add_api_route(path, _sender(path), methods=["GET", "HEAD"])

    @router.get("/dashboard/{crawl_id}/progress")
    async def progress(crawl_id: str) -> Response:
        async with await catalog.open(crawl_id) as store:
            return json_response(to_json(await read_progress(store)))

    @router.get("/dashboard/{crawl_id}/changes")
    async def changes(crawl_id: str, before: Annotated[int, Query(ge=1, le=MAX_CURSOR)] = MAX_CURSOR) -> Response:
        """Newest first, with their diffs word by word."""
        async with await catalog.open(crawl_id) as store:
            found, has_more = await read_latest_changes(store, SHOWN_CHANGES, before)
        items = []
        for change in found:
            diff = change.diff or ""
            lines = word_diff(diff[:SHOWN_DIFF]) if diff else []
            items.append(vars(change) | {"diff": lines, "is_cut": len(diff) > SHOWN_DIFF})
        return json_response(to_json({"items": items, "next_cursor": found[-1].cursor if has_more else None}))

    return router
