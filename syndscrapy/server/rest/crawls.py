"""The routes that start, list and control crawls."""

import logging
from typing import Annotated

from fastapi import APIRouter, Header, Query
from starlette.responses import Response

from syndscrapy.records import Status
from syndscrapy.runtime.operations import lifecycle
from syndscrapy.runtime.operations.listing import listing_json
from syndscrapy.runtime.service import Service
from syndscrapy.server import bodies
from syndscrapy.server.problems import json_response
from syndscrapy.server.rest.responses import answer

logger = logging.getLogger("syndscrapy")


def crawl_routes(service: Service) -> APIRouter:
    router, catalog = APIRouter(prefix="/v1/crawls", tags=["crawls"]), service.catalog

    @router.post("", status_code=202, response_model=Status)
    async def create_crawl(
        body: bodies.CrawlRequest, idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None
    ) -> Response:
        """Start a crawl. A repeat with the same `Idempotency-Key` and body starts nothing, and gets the same crawl."""
        status = await service.submit(
            body.urls, body.options(), crawl_id=body.crawl_id, spider=body.spider, key=idempotency_key
        )
        return answer(status, 202, Location=f"/v1/crawls/{status.crawl_id}")

    @router.get("", response_model=list[Status])
    async def list_crawls(tag: Annotated[str | None, Query(max_length=100)] = None) -> Response:
        """Oldest first."""
        listed = await service.statuses(lambda error: logger.info("Not listed: %s", error), tag)
        return json_response(listing_json(catalog, listed))

    @router.get("/{crawl_id}", response_model=Status)
    async def get_crawl(crawl_id: str) -> Response:
        return answer(await service.status(crawl_id))

    @router.post("/{crawl_id}/pause", response_model=Status)
    async def pause_crawl(crawl_id: str) -> Response:
        return answer(await lifecycle.pause(catalog, crawl_id))

    @router.post("/{crawl_id}/resume", response_model=Status)
    async def resume_crawl(crawl_id: str, body: bodies.ResumeRequest | None = None) -> Response:
        """The crawl keeps its options, except for those given."""
        body = body or bodies.ResumeRequest.model_validate({})
        return answer(await service.resume(crawl_id, body.options(), retry_failed=body.retry_failed))

    @router.post("/{crawl_id}/recrawl", response_model=Status)
    async def recrawl(crawl_id: str, force: bool = False, body: bodies.RecrawlRequest | None = None) -> Response:
        """Queue checks of the pages that are due. They are over when `stats.rechecks_queued` is 0.

        The crawl keeps its options, except for those given. Other fields or selectors make every page due.
        """
        body = body or bodies.RecrawlRequest.model_validate({})
        return answer(await service.recrawl(crawl_id, body.options(), force=force or body.force, limit=body.limit))

    @router.delete("/{crawl_id}", response_model=Status, responses={204: {"description": "It has been purged."}})
    async def cancel_crawl(crawl_id: str, hard: bool = False, purge: bool = False) -> Response:
        """Final, but the results stay. Requests in flight are finished and stored, or with `hard` are dropped.

        With `purge`, the crawl and all that it stored are removed.
        """
        if purge:
            await service.delete(crawl_id, hard=hard)
            return Response(status_code=204)
        return answer(await service.cancel(crawl_id, hard=hard))

    return router
