"""Searching the web, and fetching the hits."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import aiohttp
from yarl import URL

from syndscrapy.errors import OptionError, UsageError
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.policy.seeds import Seeds
from syndscrapy.policy.urls import host_of, resolve
from syndscrapy.records import Page
from syndscrapy.search.api import SearchRequest, SearchResponse, distinct
from syndscrapy.search.base import DEFAULT_LIMIT, MAX_LIMIT, MAX_QUERY, Hit, Provider, SearchError
from syndscrapy.search.providers import choose_provider
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.sources import from_environment
from syndscrapy.transport.guard import guarded_connector

if TYPE_CHECKING:
    from syndscrapy.runtime.operations.job import Runner

MAX_ANSWER_BYTES = 16 * 2**20


@dataclass(frozen=True)
class ScrapedHit:
    """A search hit, with the record of its page."""

    hit: Hit
    page: Page | None
    #: Why there is no page.
    skipped: str | None
    extras: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        record = self.page and json.loads(self.page.to_json(*self.extras))
        return {**vars(self.hit), "page": record, "skipped": self.skipped}


async def _send(config: CrawlConfig, question: SearchRequest) -> SearchResponse:
    """Follows no redirect, which would take the key along. The provider is the user's choice, so it may be private."""
    egress, host = EgressPolicy(config), host_of(question.url)
    connector = guarded_connector(lambda name: egress.refusal(name, True), verify=True)
    headers = {"Accept": "application/json", "User-Agent": config.user_agent, **question.headers}
    method, url, body = "POST" if question.body else "GET", URL(question.url, encoded=True), None
    try:
        async with (
            aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(config.timeout)) as session,
            session.request(method, url, headers=headers, json=question.body, allow_redirects=False) as reply,
        ):
            body = bytearray()
            async for chunk in reply.content.iter_any():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise SearchError(f"the answer of {host} is larger than {MAX_ANSWER_BYTES // 2**20} MiB")
            return SearchResponse(reply.status, bytes(body), reply.headers.get("Retry-After", ""))
    except aiohttp.ClientResponseError:  # its text quotes the answer, which may quote the key
        raise SearchError(f"{host} did not answer in valid HTTP") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        from syndscrapy.transport.failures import explain_failure

        problem = str(explain_failure(error, host, config.timeout, answered=body is not None))
        raise SearchError(f"cannot search: {problem.partition('; --insecure')[0]}") from None


async def search(
    query: str,
    provider: str | Provider | None = None,
    limit: int = DEFAULT_LIMIT,
    **options: Any,
) -> list[Hit]:
    """`provider` is a name, or your own. Without one, the environment chooses."""
    if not 0 < len(query := query.encode(errors="replace").decode().strip()) <= MAX_QUERY:
        raise UsageError(f"a query must have 1 to {MAX_QUERY:,} characters")
    if not 1 <= limit <= MAX_LIMIT:
        raise OptionError("limit", f"must be from 1 to {MAX_LIMIT}")
    if provider is None or isinstance(provider, str):
        config = CrawlConfig(**from_environment() | options)
        provider = choose_provider(provider, partial(_send, config), config.retries)
        if config.proxy_mode == "required":
            logging.getLogger(__name__).warning("The search provider is asked directly; proxies serve only its hits")
    return distinct(await provider.search(query, limit))[:limit]


async def scrape_hits(
    hits: list[Hit], options: Mapping[str, Any] | None = None, run: "Runner | None" = None
) -> list[ScrapedHit]:
    """In the hits' order. A search engine chose these hosts, so they are sent none of the user's headers."""
    from syndscrapy.runtime.operations.job import Job
    from syndscrapy.runtime.operations.scrape import visit

    given = {**from_environment(), **(options or {}), "header": []}
    extras, urls = CrawlConfig(**given).extras(), [resolve(hit.url) or hit.url for hit in hits]
    results = {url: result async for url, result in visit(Seeds(urls), given, run=run or Job.run)}
    return [
        ScrapedHit(hit, result, None, extras) if isinstance(result, Page) else ScrapedHit(hit, None, result, extras)
        for hit, result in zip(hits, (results[url] for url in urls), strict=True)
    ]
