"""The built-in providers, and the choice among them."""

import html
import logging
import os
import re
from typing import Any
from urllib.parse import urlencode

from syndscrapy.errors import OptionError, UsageError
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.search.api import ApiProvider, SearchRequest, Send, dig
from syndscrapy.search.base import SearchError

logger = logging.getLogger(__name__)


class Searxng(ApiProvider):
    """The search provider for a SearXNG instance."""

    name, variable = "searxng", "SYNDSCRAPY_SEARXNG_URL"
    results_at, description_name, proof = ("results",), "content", "results"
    most_pages = 20

    def __init__(self, setting: str, send: Send, retries: int = 2) -> None:
        try:
            seeds = parse_seeds([setting])
        except UsageError:
            raise OptionError(self.variable, "must be a URL such as http://localhost:8080") from None
        self.endpoint = seeds.urls[0].partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
        login = next(iter(seeds.logins.values()), "")
        # Its limiter takes a client for a bot unless it accepts HTML and names a language.
        self._headers = {"Accept": "application/json, text/html;q=0.9", "Accept-Language": "en"}
        self._headers |= {"Authorization": login} if login else {}
        super().__init__(login.removeprefix("Basic "), send, retries)

    def question(self, query: str, limit: int, page: int) -> SearchRequest:
        parameters = urlencode({"q": query, "format": "json", "pageno": page + 1})
        return SearchRequest(f"{self.endpoint}?{parameters}", self._headers)

    def check_first(self, answer: dict[str, Any]) -> None:
        """It answers 200 even when all of its engines failed."""
        if isinstance(failed := answer.get("unresponsive_engines"), list) and failed:
            names = ", ".join(": ".join(map(str, each)) if isinstance(each, list) else str(each) for each in failed)
            if not answer["results"]:
                raise SearchError(f"searxng found nothing, and these of its engines failed: {names[:300]}")
            logger.warning("These engines of searxng failed: %s", names[:300])

    def advice(self, status: int, detail: str) -> str | None:
        if status == 403:
            return "add json to search.formats in its settings.yml"
        return f"check {self.variable}" if status < 500 else None


class Brave(ApiProvider):
    """The search provider for the Brave Search API."""

    name, variable = "brave", "BRAVE_API_KEY"
    endpoint = "https://api.search.brave.com/res/v1/web/search"
    results_at, description_name, proof = ("web", "results"), "description", "query"
    most_pages = 10

    def question(self, query: str, limit: int, page: int) -> SearchRequest:
        """`offset` counts pages, so `count` must be the same on each."""
        parameters = urlencode({"q": query, "count": min(limit, 20), "offset": page, "text_decorations": "false"})
        return SearchRequest(f"{self.endpoint}?{parameters}", {"X-Subscription-Token": self._secret})

    def has_more(self, answer: dict[str, Any]) -> bool:
        return dig(answer, "query", "more_results_available") is not False

    def advice(self, status: int, detail: str) -> str | None:
        if status == 422:  # a bad key, too
            return f"check {self.variable}" if "token" in detail else "a query may have 400 characters and 50 words"
        return super().advice(status, detail)

    def plain(self, text: str) -> str:
        return html.unescape(text)


class Serper(ApiProvider):
    """The search provider for the Serper API."""

    name, variable = "serper", "SERPER_API_KEY"
    endpoint = "https://google.serper.dev/search"
    results_at, url_name, description_name, proof = ("organic",), "link", "snippet", "organic"
    most_pages = 20

    def question(self, query: str, limit: int, page: int) -> SearchRequest:
        """Google gives ten results a page, whatever `num` asks for."""
        return SearchRequest(self.endpoint, {"X-API-KEY": self._secret}, {"q": query, "num": 10, "page": page + 1})


class Tavily(ApiProvider):
    """The search provider for the Tavily API."""

    name, variable = "tavily", "TAVILY_API_KEY"
    endpoint = "https://api.tavily.com/search"
    results_at, description_name, proof = ("results",), "content", "results"
    most_pages, most_hits = 1, 20

    def question(self, query: str, limit: int, page: int) -> SearchRequest:
        headers = {"Authorization": f"Bearer {self._secret}"}
        return SearchRequest(self.endpoint, headers, {"query": query, "max_results": limit})

    def advice(self, status: int, detail: str) -> str | None:
        return "its plan's limit is reached" if status in (432, 433) else super().advice(status, detail)


#: In the order of preference.
PROVIDERS: dict[str, type[ApiProvider]] = {kind.name: kind for kind in (Searxng, Brave, Serper, Tavily)}


def choose_provider(name: str | None, send: Send, retries: int = 2) -> ApiProvider:
    """Without a `name`, the first that the environment configures."""
    if name is not None and name not in PROVIDERS:
        raise OptionError("provider", f"must be one of {', '.join(PROVIDERS)}")
    kinds = [PROVIDERS[name]] if name else list(PROVIDERS.values())
    for kind in kinds:
        if setting := os.environ.get(kind.variable, "").strip():
            if kind is not Searxng and not re.fullmatch(r"[!-~]+", setting):
                raise OptionError(kind.variable, "holds spaces or other characters that no key has")
            return kind(setting, send, retries)
    raise UsageError(f"{name or 'search'} is not configured: set {' or '.join(kind.variable for kind in kinds)}")
