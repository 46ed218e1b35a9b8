"""What the built-in providers share: paging, retries, and errors that never show the key."""

import asyncio
import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from syndscrapy.policy.urls import canonical, resolve
from syndscrapy.search.base import Hit, SearchError

#: A provider that asks for a longer rest is not waited for.
LONGEST_WAIT = 30

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SearchRequest:
    """An HTTP request to a search provider: a GET, or a POST if it has a JSON `body`."""

    url: str
    headers: dict[str, str] = field(repr=False)
    body: dict[str, Any] | None = None


class SearchResponse(NamedTuple):
    """A search provider's HTTP response."""

    status: int
    body: bytes
    retry_after: str = ""


Send = Callable[[SearchRequest], Awaitable[SearchResponse]]


def distinct(hits: Iterable[Hit]) -> list[Hit]:
    found: dict[str, Hit] = {}
    for hit in hits:
        if url := resolve(hit.url):
            found.setdefault(canonical(url), hit)
    return list(found.values())


def dig(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


class ApiProvider(ABC):
    """The base class of search providers that have a JSON API."""

    name: ClassVar[str]
    #: The environment variable that configures it.
    variable: ClassVar[str]
    #: Where an answer keeps its results, and what each calls its URL and its description.
    results_at: ClassVar[tuple[str, ...]]
    url_name: ClassVar[str] = "url"
    description_name: ClassVar[str]
    #: A key of every good answer, even one without results.
    proof: ClassVar[str]
    most_pages: ClassVar[int]
    most_hits: ClassVar[int | None] = None
    endpoint: str

    def __init__(self, setting: str, send: Send, retries: int = 2) -> None:
        self._secret = setting
        self._send = send
        self._retries = retries

    @abstractmethod
    def question(self, query: str, limit: int, page: int) -> SearchRequest:
        """Pages count from 0."""

    def has_more(self, answer: dict[str, Any]) -> bool:
        return True

    def check_first(self, answer: dict[str, Any]) -> None:  # noqa: B027
        """Raise if a good status hides a failure."""

    def advice(self, status: int, detail: str) -> str | None:
        return f"check {self.variable}" if status in (401, 403) else None

    def plain(self, text: str) -> str:
        return text

    async def search(self, query: str, limit: int) -> list[Hit]:
        if self.most_hits and limit > self.most_hits:
            logger.warning("%s gives at most %d hits", self.name, self.most_hits)
            limit = self.most_hits
        hits: list[Hit] = []
        for page in range(self.most_pages):
            answer = await self._ask(self.question(query, limit, page))
            if page == 0:
                self.check_first(answer)
            before, hits = len(hits), distinct([*hits, *self._hits(answer)])
            if len(hits) >= limit or len(hits) == before or not self.has_more(answer):
                break
        return hits

    def _hits(self, answer: dict[str, Any]) -> Iterable[Hit]:
        results = dig(answer, *self.results_at) or []
        if not isinstance(results, list):
            raise SearchError(f"{self.name} answered without a list of results")
        for result in results:
            texts = (dig(result, name) for name in (self.url_name, "title", self.description_name))
            url, title, description = (text if isinstance(text, str) else "" for text in texts)
            yield Hit(url, self.plain(title), self.plain(description))

    async def _ask(self, question: SearchRequest) -> dict[str, Any]:
        for attempt in range(self._retries + 1):
            status, body, retry_after = await self._send(question)
            wait = float(retry_after) if retry_after.isdecimal() else min(2**attempt, LONGEST_WAIT)
            if (status != 429 and status < 500) or attempt == self._retries or wait > LONGEST_WAIT:
                break
            await asyncio.sleep(wait)
        try:
            answer = json.loads(body)
        except (ValueError, RecursionError):
            answer = None
        if status == 200 and isinstance(answer, dict) and self.proof in answer:
            return answer
        raise SearchError(self._complaint(status, answer))

    def _complaint(self, status: int, answer: Any) -> str:
        places = (("error", "detail"), ("detail", "error"), ("message",), ("error",), ("detail",))
        detail = next((text for place in places if isinstance(text := dig(answer, *place), str)), "")
        detail = " ".join((detail.replace(self._secret, "[key]") if self._secret else detail).split())[:200]
        if status == 200:
            return f"{self.name} did not answer with search results{detail and ': '}{detail}; check {self.variable}"
        advice = "its rate limit or quota is reached" if status == 429 else self.advice(status, detail)
        return f"{self.name} answered HTTP {status}{detail and ': '}{detail}" + (f"; {advice}" if advice else "")
