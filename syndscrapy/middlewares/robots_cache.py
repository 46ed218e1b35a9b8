"""Fetching and keeping each origin's robots.txt. The same request tells whether a host is there at all."""

import asyncio
import logging
import random
import time
from dataclasses import dataclass

from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.errors import BadRedirectError, FetchError, RedirectLoopError, StoreError
from syndscrapy.frontier.base import HostOrder
from syndscrapy.policy.redirects import REDIRECTS, redirect_target
from syndscrapy.policy.retry import PATIENCE, backoff, retry_after
from syndscrapy.policy.robots import CACHE_SECONDS, RobotsRules, robots_text
from syndscrapy.scheduling.context import Context
from syndscrapy.scheduling.failures import EgressDeniedError, RobotsDeniedError, as_fetch_error
from syndscrapy.scheduling.requests import RobotsRequest
from syndscrapy.scheduling.ticket import header_text
from syndscrapy.store.base import Note

ORIGINS_IN_MEMORY = 5000
#: How long an origin that has used up its tries is not asked again.
GIVE_UP_SECONDS = 60.0


@dataclass(frozen=True)
class Answer:
    rules: RobotsRules
    expires: float
    #: When this process requested it; 0 if it came from the store.
    requested_at: float = 0


@dataclass(frozen=True)
class Outage:
    error: FetchError
    failures: int
    #: When to ask again, and how much of that wait the host itself asked for.
    expires: float
    rest: float
    given_up: bool
    #: The origin is known to exist, so its URLs are kept for later. Otherwise they fail with `error`.
    keeps_urls: bool


def requested_rest(response: Response) -> float:
    return retry_after(header_text(response, b"Retry-After"), time.time(), header_text(response, b"Date"))


class RobotsCache:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._known: dict[str, Answer | Outage] = {}
        self._loading: dict[str, asyncio.Task[Answer | Outage]] = {}
        self._probes: dict[str, asyncio.Task[Outage | None]] = {}
        self._answered: set[str] = set()

    def peek(self, origin: str) -> Answer | Outage | None:
        return self._known.get(origin)

    async def get(self, origin: str) -> Answer | Outage:
        """Requests that arrive together wait for one fetch."""
        if (known := self._known.get(origin)) and known.expires > time.time():
            return known
        if origin not in self._loading:
            self._loading[origin] = asyncio.ensure_future(self._load(origin))
            self._loading[origin].add_done_callback(lambda _: self._loading.pop(origin))
        return await asyncio.shield(self._loading[origin])

    def note_answer(self, origin: str) -> None:
        if origin not in self._answered:
            self._answered.add(origin)
            self._context.remember(Note("answered", origin, True))

    async def _has_answered(self, origin: str) -> bool:
        return origin in self._answered or bool(await self._context.recall("answered", origin))

    async def probe(self, origin: str) -> Outage | None:
        """After a page got no answer: the outage, if an origin that used to answer has stopped altogether."""
        if origin not in self._probes:
            self._probes[origin] = asyncio.ensure_future(self._probe(origin))
            self._probes[origin].add_done_callback(lambda _: self._probes.pop(origin))
        return await asyncio.shield(self._probes[origin])

    async def _probe(self, origin: str) -> Outage | None:
        if isinstance(known := self._known.get(origin), Outage):
            return known if known.keeps_urls else None
        if not await self._has_answered(origin):
            return None
        try:
            await self._request(origin + "/robots.txt")
        except FetchError as error:
            if error.unanswered:
                return self._fail(origin, error, keeps_urls=True)
        return None

    async def _request(self, url: str) -> Response:
        self._context.count("robots/requests")
        try:
            return await self._context.crawler.engine.download_async(RobotsRequest.to(url, callback=NO_CALLBACK))
        except StoreError:
            raise
        except Exception as error:
            raise as_fetch_error(error) from None

    async def _load(self, origin: str) -> Answer | Outage:
        if not isinstance(self._known.get(origin), Outage):
            stored = await self._context.recall("robots", origin)
            if stored and 0 <= time.time() - stored["at"] < CACHE_SECONDS:
                return self._accept(origin, stored["text"], stored["at"], requested_at=0)
        chain = [origin + "/robots.txt"]
        try:
            response = await self._follow(chain)
        except (RedirectLoopError, BadRedirectError):  # RFC 9309 lets such a file count as missing
            return self._store(origin, "")
        except EgressDeniedError as error:
            if len(chain) == 1:
                return self._fail(origin, error, keeps_urls=False)
            refusal = RobotsDeniedError(f"{chain[0]} cannot be read, as it redirects to a refused address: {error}")
            return self._fail(origin, refusal, keeps_urls=False)
        except FetchError as error:
            if self._context.config.ignore_robots and not error.unanswered:
                return self._accept(origin, "", time.time(), time.time())
            exists = len(chain) > 1 or not error.unanswered or await self._has_answered(origin)
            return self._fail(origin, error, keeps_urls=exists)
        if response.status != 429 and response.status < 500:
            return self._store(origin, robots_text(response.body) if response.status < 300 else "")
        if self._context.config.ignore_robots:
            return self._accept(origin, "", time.time(), time.time())
        busy = RobotsDeniedError(f"its robots.txt answers HTTP {response.status}", retryable=True)
        return self._fail(origin, busy, keeps_urls=True, rest=requested_rest(response))

    async def _follow(self, chain: list[str]) -> Response:
        while True:
            response = await self._request(chain[-1])
            if response.status not in REDIRECTS or not (locations := response.headers.getlist(b"Location")):
                return response
            chain.append(redirect_target(locations[0], chain))

    def _store(self, origin: str, text: str) -> Answer:
        now = time.time()
        self.note_answer(origin)
        self._context.remember(Note("robots", origin, {"text": text, "at": now}))
        return self._accept(origin, text, now, requested_at=now)

    def _accept(self, origin: str, text: str, fetched_at: float, requested_at: float) -> Answer:
        context = self._context
        answer = Answer(RobotsRules(text, context.config.user_agent), fetched_at + CACHE_SECONDS, requested_at)
        context.crawl_delays.pop(origin, None)
        if (delay := answer.rules.crawl_delay) and not context.config.ignore_robots:
            context.crawl_delays[origin] = delay
            level = logging.WARNING if delay >= 5 else logging.INFO
            context.log(level, f"robots.txt asks for {delay:g} seconds between requests", origin)
        reason = f"its robots.txt asks for {delay:g} seconds between requests" if delay else None
        context.order(HostOrder(origin, delay=delay, reason=reason))
        self._keep(origin, answer)
        return answer

    def _fail(self, origin: str, error: FetchError, *, keeps_urls: bool, rest: float = 0) -> Outage:
        earlier = self._known.get(origin)
        failures = earlier.failures + 1 if isinstance(earlier, Outage) else 1
        given_up = not error.retryable or failures > self._context.config.retries or rest > PATIENCE
        wait = max(GIVE_UP_SECONDS if given_up else backoff(failures - 1, random.random()), rest)
        outage = Outage(error, failures, time.time() + wait, rest, given_up, keeps_urls)
        plan = "giving up for now" if given_up else f"asking again in {wait:.0f} s"
        self._context.log(logging.INFO, f"{origin}: {error}; {plan}", origin, failures - 1)
        self._context.count("robots/failures")
        self._keep(origin, outage)
        return outage

    def _keep(self, origin: str, known: Answer | Outage) -> None:
        self._known.pop(origin, None)
        self._known[origin] = known
        if len(self._known) > ORIGINS_IN_MEMORY:
            oldest = next(iter(self._known))
            # An outage that is still being retried would lose its count, and so never end.
            if isinstance(dropped := self._known.pop(oldest), Outage) and not dropped.given_up:
                self._known[oldest] = dropped
            self._answered.discard(oldest)
