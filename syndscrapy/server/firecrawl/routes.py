"""The routes under /v2. Clients drop any path from their base URL, so these stand at the server's root."""

import asyncio
from collections.abc import Awaitable, Mapping
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from fastapi import APIRouter, Header, HTTPException, Query, Request
from starlette.responses import Response

from syndscrapy.errors import FetchError, UsageError
from syndscrapy.policy.seeds import seed_url
from syndscrapy.policy.urls import split
from syndscrapy.records import Page, to_json
from syndscrapy.reports.corpus.terms import fold, query_terms
from syndscrapy.runtime.service import Service
from syndscrapy.server.bodies import MAX_CURSOR, check_limits
from syndscrapy.server.firecrawl import bodies
from syndscrapy.server.firecrawl.documents import EXTRA_OPTIONS, document_of, has_document, problem_of
from syndscrapy.server.firecrawl.jobs import Jobs, Kind
from syndscrapy.server.firecrawl.tracking import track
from syndscrapy.server.problems import json_response
from syndscrapy.server.rest.responses import answer
from syndscrapy.settings.config import CrawlConfig

Result = TypeVar("Result")
IdempotencyKey = Annotated[str | None, Header(alias="X-Idempotency-Key", min_length=1, max_length=255)]

#: A map with `search` chooses among at least this many URLs.
SEARCHED_URLS = 5000


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """Within the limits that /v1 puts on sizes and patterns."""
    check_limits(options, options)
    return CrawlConfig(**options).given()


async def _within(milliseconds: int | None, work: Awaitable[Result]) -> Result:
    try:
        return await asyncio.wait_for(work, milliseconds and milliseconds / 1000)
    except TimeoutError:
        raise HTTPException(408, f"the timeout of {milliseconds} ms ran out") from None


def _matching(urls: list[str], search: str) -> list[str]:
    """Those that hold any of the words, the most first."""
    terms = query_terms(search)
    scores = {url: sum(term in fold(unquote(url)) for term in terms) for url in urls}
    return sorted(filter(scores.get, urls), key=lambda url: -scores[url]) if terms else urls


def _fetching_routes(service: Service) -> APIRouter:
    router, one_off_jobs = APIRouter(), service.one_off_jobs

    async def tracked_document(page: Page, reading: bodies.Reading) -> dict[str, Any]:
        document = document_of(page, reading)
        tracked = await track(service.catalog, page, document.get("markdown", ""), reading)
        return document | ({"changeTracking": tracked} if tracked else {})

    @router.post("/scrape")
    async def firecrawl_scrape(body: bodies.Scrape) -> Response:
        page = Page.from_json(await one_off_jobs.scrape(body.url, _checked(body.options() | EXTRA_OPTIONS)))
        if not has_document(page):
            error = FetchError(problem_of(page))
            error.code = page.cause
            raise HTTPException(408, str(error)) if page.cause == "timeout" else error
        return answer({"success": True, "data": await tracked_document(page, body)})

    @router.post("/map")
    async def firecrawl_map(body: bodies.Map) -> Response:
        whole_site = "subdomains" if body.include_subdomains else "same-domain"
        scope = whole_site if split(seed_url(body.url))[2] in ("", "/") else "prefix"
        options = {"scope": scope, "sitemap_discovery": body.sitemap != "skip"}
        options |= {"locale": body.location.languages[0]} if body.location.languages else {}
        options |= {"max_pages": 1} if body.sitemap == "only" else {}
        limit = max(body.limit, SEARCHED_URLS) if body.search else body.limit
        found = await _within(body.timeout, one_off_jobs.map(body.url, _checked(options), limit))
        urls = [each.url for each in found.urls if body.sitemap != "only" or found.source == "sitemap"]
        if body.ignore_query_parameters:
            urls = list(dict.fromkeys(url.partition("?")[0] for url in urls))
        links = [{"url": url} for url in _matching(urls, body.search)[: body.limit]]
        warning = {"warning": "; ".join(found.incomplete)} if found.incomplete else {}
        return answer({"success": True, "links": links} | warning)

    @router.post("/search")
    async def firecrawl_search(body: bodies.Search) -> Response:
        reading = body.scrape_options
        options = _checked(reading.options() | EXTRA_OPTIONS) if reading else {}
        searching = one_off_jobs.search(body.query, options, None, body.limit, scrape=bool(reading))
        results = []
        for position, hit in enumerate(await _within(body.timeout, searching), 1):
            result = {name: hit[name] for name in ("url", "title", "description")} | {"position": position}
            page = Page.from_json(to_json(hit["page"])) if hit.get("page") else None
            if reading and page and has_document(page):
                result |= await tracked_document(page, reading)
            elif reading:
                result["metadata"] = {"sourceURL": hit["url"], "error": problem_of(page) if page else hit["skipped"]}
            results.append(result)
        return answer({"success": True, "data": {"web": results}})

    return router


def _job_routes(jobs: Jobs, kind: Kind) -> APIRouter:
    router = APIRouter(prefix=f"/{kind}/{{job_id}}")

    @router.get("")
    async def get_job(job_id: str, request: Request, skip: Annotated[int, Query(ge=0, le=MAX_CURSOR)] = 0) -> Response:
        summary, documents, cursor = await jobs.read(job_id, skip)
        following = None if cursor is None else str(request.url.replace_query_params(skip=cursor))
        head = to_json({"success": True, **summary, "next": following})
        return json_response(f'{head[:-1]},"data":[{",".join(documents)}]}}')

    @router.get("/errors")
    async def get_job_errors(job_id: str) -> Response:
        return answer(await jobs.errors(job_id))

    @router.delete("")
    async def cancel_job(job_id: str) -> Response:
        await jobs.cancel(job_id)
        return answer({"success": True, "status": "cancelled"})

    return router


def firecrawl_routes(service: Service) -> APIRouter:
    """Firecrawl's own reference describes these, so the OpenAPI document does not."""
    router, jobs = APIRouter(prefix="/v2", include_in_schema=False), Jobs(service)

    def started(request: Request, job_id: str, **more: object) -> Response:
        return answer({"success": True, "id": job_id, "url": f"{request.url.replace(query='')}/{job_id}", **more})

    @router.post("/crawl")
    async def start_crawl(body: bodies.Crawl, request: Request, key: IdempotencyKey = None) -> Response:
        return started(
            request, await jobs.start("crawl", [body.url], _checked(body.options()), body.scrape_options, key)
        )

    @router.post("/batch/scrape")
    async def start_batch(body: bodies.BatchScrape, request: Request, key: IdempotencyKey = None) -> Response:
        valid, invalid = [], []
        for url in body.urls:
            try:
                seed_url(url)
                valid.append(url)
            except UsageError:
                invalid.append(url)
        urls = valid if valid and body.ignore_invalid_urls else body.urls
        job_id = await jobs.start("batch/scrape", urls, _checked(body.options()), body, key)
        return started(request, job_id, invalidURLs=invalid)

    async def refuse(request: Request) -> Response:
        raise HTTPException(404, f"{request.method} {request.url.path[:100]} is not supported by this server")

    router.add_api_route("/crawl/active", refuse)
    for each in (_fetching_routes(service), _job_routes(jobs, "crawl"), _job_routes(jobs, "batch/scrape")):
        router.include_router(each)
    router.add_api_route("/{rest:path}", refuse, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
    return router
