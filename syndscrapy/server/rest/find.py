"""The route that searches a crawl's stored pages."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import Response

from syndscrapy.reports.corpus.find import DEFAULT_HITS, MAX_HITS, MAX_QUERY, PageHit, find
from syndscrapy.runtime.service import Service
from syndscrapy.server.bodies import Asked
from syndscrapy.server.rest.responses import answer


class FindQuery(Asked):
    """The words to look for in a crawl's pages, and which of the hits to give."""

    q: str = Field(max_length=MAX_QUERY, description="Plain words, all of which a page must have.")
    limit: int = Field(DEFAULT_HITS, ge=1, le=MAX_HITS, description="The most hits to return.")
    offset: int = Field(0, ge=0, le=10**9, description="Hits to skip.")


def find_routes(service: Service) -> APIRouter:
    router = APIRouter(tags=["results"])

    @router.get("/v1/crawls/{crawl_id}/find", response_model=list[PageHit])
    async def find_pages(crawl_id: str, query: Annotated[FindQuery, Query()]) -> Response:
        """Stored pages and documents, best hit first. A crawl's first search builds its index, and takes longer."""
        async with await service.catalog.open(crawl_id) as store:
            return answer(await find(store, query.q, query.limit, query.offset))

    return router
