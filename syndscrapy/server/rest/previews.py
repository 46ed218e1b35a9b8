"""The routes that help to set up a watch: previews, selectors, and an outline of its secret options."""

from typing import Annotated

from fastapi import APIRouter, Path
from starlette.responses import Response

from syndscrapy.runtime.operations.watches import outline_secrets
from syndscrapy.runtime.previews import Pick, Preview, Previews
from syndscrapy.runtime.service import Service
from syndscrapy.server.bodies import ScrapeRequest
from syndscrapy.server.rest.responses import answer


def preview_routes(service: Service) -> APIRouter:
    router, previews = APIRouter(prefix="/v1", tags=["watches"]), Previews(service)

    @router.post("/previews", response_model=Preview)
    async def preview_url(body: ScrapeRequest) -> Response:
        """Fetch a page, and give its record with its offer, and its visible elements as plain data."""
        return answer(await previews.of_url(body.url, body.options()))

    @router.post("/crawls/{crawl_id}/preview", response_model=Preview)
    async def preview_crawl(crawl_id: str) -> Response:
        """The same for a crawl's first seed, with its stored options."""
        return answer(await previews.of_crawl(crawl_id))

    @router.get("/previews/{preview_id}/nodes/{node}", response_model=Pick)
    async def pick_element(preview_id: str, node: Annotated[int, Path(ge=0)]) -> Response:
        """Selectors for one element: for it alone, and for each item of a listing. It fetches nothing."""
        return answer(await previews.pick(preview_id, node))

    @router.get("/crawls/{crawl_id}/secrets", response_model=dict[str, list[str]])
    async def get_secrets(crawl_id: str) -> Response:
        """The stored steps, sign-in fields and headers, without their values."""
        return answer(await outline_secrets(service.catalog, crawl_id))

    return router
