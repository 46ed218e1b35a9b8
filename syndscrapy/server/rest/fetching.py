"""The routes that fetch at once and store nothing: scrape, map and search."""

from fastapi import APIRouter
from starlette.responses import Response

from syndscrapy.records import Page, SiteMap
from syndscrapy.runtime.service import Service
from syndscrapy.server import bodies
from syndscrapy.server.problems import json_response
from syndscrapy.server.rest.responses import SearchHit, answer


def fetching_routes(service: Service) -> APIRouter:
    router, one_off_jobs = APIRouter(prefix="/v1", tags=["fetching"]), service.one_off_jobs

    @router.post("/scrape", response_model=Page)
    async def scrape(body: bodies.ScrapeRequest) -> Response:
        """Fetch one page, and store nothing. A page that fails has a record too: see its `outcome`."""
        return json_response(await one_off_jobs.scrape(body.url, body.options()))

    @router.post("/map", response_model=SiteMap)
    async def map_site(body: bodies.MapRequest) -> Response:
        """A site's URLs, from its sitemaps, or else by following its links."""
        return answer(await one_off_jobs.map(body.url, body.options(), body.limit))

    @router.post("/search", response_model=list[SearchHit])
    async def search(body: bodies.SearchRequest) -> Response:
        """Search the web through the operator's provider."""
        return answer(
            await one_off_jobs.search(body.query, body.options(), body.provider, body.limit, scrape=body.scrape)
        )

    return router
