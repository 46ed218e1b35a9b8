"""The routes for a page's history, and for a crawl's links."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import Response

from syndscrapy.reports.links.audit import Link, audit_links
from syndscrapy.reports.versions import PageHistory, WordDifference, read_history, read_word_difference
from syndscrapy.runtime.service import Service
from syndscrapy.server.bodies import Asked, Cursor, PageSize, Url
from syndscrapy.server.rest.responses import answer
from syndscrapy.store.base import Store


class VersionsQuery(Asked):
    """A page, and which of its versions to give."""

    url: Url
    limit: PageSize = 100
    offset: Cursor = Field(0, description="Versions to skip, from the newest.")


class DiffQuery(Asked):
    """A page, and the numbers of two of its versions."""

    url: Url
    old: int
    new: int


@dataclass(frozen=True)
class Links:
    """One page of a crawl's link audit. `incomplete` says what the audit could not judge."""

    items: list[Link]
    total: int
    incomplete: list[str]


class LinksQuery(Asked):
    """Which rows of the link audit to give."""

    problems: bool = Field(False, description="Only broken links, redirect chains and loops, and missing anchors.")
    limit: PageSize = 100
    offset: Cursor = Field(0, description="Rows to skip.")

    async def read(self, store: Store) -> Links:
        items, total = [], 0
        async with audit_links(store, problems_only=self.problems) as audit:
            async for link in audit.links():
                if self.offset <= total < self.offset + self.limit:
                    items.append(link)
                total += 1
            return Links(items, total, list(audit.shortfalls()))


def history_routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1/crawls/{crawl_id}", tags=["results"])

    @router.get("/versions", response_model=PageHistory)
    async def get_versions(crawl_id: str, query: Annotated[VersionsQuery, Query()]) -> Response:
        """A page's versions, newest first, and its numeric fields over time."""
        async with await service.catalog.open(crawl_id) as store:
            return answer(await read_history(store, query.url, query.limit, query.offset))

    @router.get("/diff", response_model=WordDifference)
    async def get_diff(crawl_id: str, query: Annotated[DiffQuery, Query()]) -> Response:
        """Any two versions of a page, compared word by word."""
        async with await service.catalog.open(crawl_id) as store:
            return answer(await read_word_difference(store, query.url, query.old, query.new))

    @router.get("/links", response_model=Links)
    async def get_links(crawl_id: str, query: Annotated[LinksQuery, Query()]) -> Response:
        """Each URL that the crawl's pages point to, with all those pages. It makes no request."""
        async with await service.catalog.open(crawl_id) as store:
            return answer(await query.read(store))

    return router
