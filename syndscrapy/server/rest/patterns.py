"""The routes that show a crawl's families of URLs and what it skipped, and that remove pages from it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import Response

from syndscrapy.reports.patterns import UrlFamily, read_patterns
from syndscrapy.runtime.operations.forgetting import Forgotten, forget
from syndscrapy.runtime.service import Service
from syndscrapy.server.bodies import Asked, Cursor, PageSize
from syndscrapy.server.rest.responses import answer
from syndscrapy.store.base import PendingUrl, Store


@dataclass(frozen=True)
class SkippedUrls:
    """One page of a crawl's skipped URLs."""

    items: list[PendingUrl]
    next_cursor: int
    has_more: bool


class SkippedQuery(Asked):
    """Which skipped URLs to give."""

    reason: str | None = Field(None, max_length=100, description="Only this reason, such as action or trap.")
    limit: PageSize = 100
    cursor: Cursor = Field(0, description="The next_cursor of the answer before.")

    async def read(self, store: Store) -> SkippedUrls:
        found = await store.pending(self.cursor, self.limit + 1, reason=self.reason, only_skipped=True)
        items = found[: self.limit]
        return SkippedUrls(items, items[-1].cursor if items else self.cursor, len(found) > self.limit)


class ForgetRequest(Asked):
    """The pages to remove from a crawl."""

    match: str = Field(description="A regular expression, searched for in each URL.")
    dry_run: bool = Field(False, description="Only count them.")


def pattern_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1/crawls/{crawl_id}", tags=["results"])

    @router.get("/patterns", response_model=list[UrlFamily])
    async def get_patterns(crawl_id: str) -> Response:
        """The crawl's families of URLs, largest first."""
        async with await service.catalog.open(crawl_id) as store:
            return answer(await read_patterns(store))

    @router.get("/skipped", response_model=SkippedUrls)
    async def get_skipped(crawl_id: str, query: Annotated[SkippedQuery, Query()]) -> Response:
        """The URLs that were not fetched, each with its reason, in the order in which they were found."""
        async with await service.catalog.open(crawl_id) as store:
            return answer(await query.read(store))

    @router.post("/forget", response_model=Forgotten)
    async def forget_pages(crawl_id: str, body: ForgetRequest) -> Response:
        """Remove the pages that match, with their versions and changes, and keep them from coming back."""
        return answer(await forget(service.catalog, crawl_id, body.match, dry_run=body.dry_run))

    return router
