"""The routes that add and edit watches, and that give the changes of all crawls."""

import logging
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query
from starlette.responses import Response

from syndscrapy.records import CrawlChange, Status
from syndscrapy.runtime.operations.all_changes import all_changes
from syndscrapy.runtime.operations.watches import stored_options
from syndscrapy.runtime.service import Service
from syndscrapy.server import bodies
from syndscrapy.server.rest.responses import answer

logger = logging.getLogger("syndscrapy")


@dataclass(frozen=True)
class AllChanges:
    """One page of the changes of all crawls."""

    items: list[CrawlChange]
    next_cursor: str | None


def watch_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["watches"])

    @router.post("/watches", status_code=202, response_model=Status)
    async def create_watch(body: bodies.WatchRequest) -> Response:
        """Watch one page. A watch is a crawl, and has a crawl's routes. The same request again gives the same watch."""
        status = await service.add_watch(body.url, body.options(), body.crawl_id)
        return answer(status, 202, Location=f"/v1/crawls/{status.crawl_id}")

    @router.patch("/crawls/{crawl_id}", response_model=Status)
    async def edit_crawl(crawl_id: str, body: bodies.EditRequest) -> Response:
        """Change the options that are given, and fetch nothing. Null gives an option its default again."""
        return answer(await service.edit(crawl_id, body.revisions()))

    @router.get("/crawls/{crawl_id}/options", response_model=dict[str, Any])
    async def get_options(crawl_id: str) -> Response:
        """The stored options, without those that may hold a secret."""
        return answer(await stored_options(service.catalog, crawl_id))

    @router.get("/changes", response_model=AllChanges)
    async def get_all_changes(query: Annotated[bodies.AllChangesQuery, Query()]) -> Response:
        """What rechecks have found in all crawls."""
        found = await all_changes(service.catalog, query.search(), lambda error: logger.info("Left out: %s", error))
        return answer(AllChanges(*found))

    return router
