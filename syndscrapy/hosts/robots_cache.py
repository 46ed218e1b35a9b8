"""Fetching and keeping each origin's robots.txt. The same request tells whether a host is there at all."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.core.attempt import Attempt
from syndscrapy.core.failures import (
    CannotConnectError,
    DnsError,
    EgressDeniedError,
    RobotsDeniedError,
    TlsError,
    UnavailableError,
    as_fetch_error,
)
from syndscrapy.core.requests import RobotsRequest
from syndscrapy.core.responses import header_text
from syndscrapy.core.services import Services
from syndscrapy.errors import BadRedirectError, FetchError, RedirectLoopError, StoreError
from syndscrapy.frontier.base import HostOrder
from syndscrapy.policy.redirects import REDIRECTS, redirect_target
from syndscrapy.policy.retry import PATIENCE, UNAVAILABLE, backoff, retry_after
from syndscrapy.policy.robots import CACHE_SECONDS, RobotsRules, robots_text
from syndscrapy.store.notes import ROBOTS, NoteKind, RobotsFile

ORIGINS_IN_MEMORY = 5000
#: How long an origin that has used up its tries is not asked again.
GIVE_UP_SECONDS = 60.0

#: By origin: that it has answered at all, and one of its good pages.
_ANSWERED, _PROBES = NoteKind[bool]("answered"), NoteKind[str]("witness")

Result = TypeVar("Result")


@dataclass(frozen=True)
class Answer:
    """An origin's robots.txt rules, and how long they hold."""

    rules: RobotsRules
    expires: float
    #: When this process requested it; 0 if it came from the store.
    requested_at: float = 0


@dataclass(frozen=True)
class Outage:
    """An origin that cannot be asked now."""

    error: FetchError
    failures: int
    #: When to ask again, and how much of that wait the host itself asked for.
    expires: float
    rest: float
    given_up: bool
    #: The origin is known to exist, so its URLs are kept for later. Otherwise they fail with `error`.
    keeps_urls: bool
    #: A page whose answer will end the outage, where robots.txt cannot tell.
    probe: str | None = None

    def holds(self, attempt: Attempt) -> bool:
        """Whether the lease is to wait. A recheck ends as failed instead, as it has a next check to come."""
        return not self.given_up or (self.keeps_urls and not attempt.lease.resource)


def requested_rest(response: Response) -> float:
    return retry_after(header_text(response, b"Retry-After"), time.time(), header_text(response, b"Date"))


async def _shared(tasks: dict[str, asyncio.Task[Result]], name: str, start: Callable[[], Awaitable[Result]]) -> Result:
    if name not in tasks:
        tasks[name] = asyncio.ensure_future(start())
        tasks[name].add_done_callback(lambda _: tasks.pop(name))
    return await asyncio.shield(tasks[name])


def _of_robots(error: FetchError) -> FetchError:
    if isinstance(error, CannotConnectError | DnsError | TlsError):  # these came before any file was named
        return error
    return type(error)(
        f"its robots.txt cannot be read: {error}", retryable=error.retryable, unanswered=error.unanswered
    )


class RobotsCache:
    """The robots.txt rules of each origin, or its outage."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._known: dict[str, Answer | Outage] = {}
        self._loading: dict[str, asyncio.Task[Answer | Outage]] = {}
        self._probes: dict[str, asyncio.Task[Outage | None]] = {}
        #: The origins that have answered, each with one of its good pages if any is known.
        self._answered: dict[str, str] = {}

    def peek(self, origin: str) -> Answer | Outage | None:
        return self._known.get(origin)

    async def get(self, origin: str) -> Answer | Outage:
        """Requests that arrive together wait for one fetch."""
        if (known := self._known.get(origin)) and known.expires > time.time():
            return known
        return await _shared(self._loading, origin, lambda: self._load(origin))

    async def sitemaps(self, origin: str) -> list[str]:
        """Those that robots.txt names. Where its rules are ignored, a failure to read it has no other effect."""
        if not self._services.config.ignore_robots:
            return known.rules.sitemaps if isinstance(known := await self.get(origin), Answer) else []
        try:
            response = await self._follow([origin + "/robots.txt"])
        except FetchError:
            return []
        return RobotsRules(robots_text(response.body), self._services.config.user_agent).sitemaps

    def note_answer(self, origin: str, good_page: str = "") -> None:
        if origin not in self._answered or (good_page and not self._answered[origin]):
            self._answered[origin] = good_page
            self._services.remember(_ANSWERED.note(origin, True))
            if good_page:
                self._services.remember(_PROBES.note(origin, good_page))

    async def _has_answered(self, origin: str) -> bool:
        return origin in self._answered or bool(await self._services.recall(_ANSWERED, origin))

    async def probe(self, origin: str, *, by_page: bool) -> Outage | None:
        """After pages have failed: the outage, if the whole origin has stopped answering.

        `by_page` asks for a page that used to work. robots.txt is cheaper, but may be served while all else is down.
        """
        return await _shared(self._probes, f"{origin} {by_page}", lambda: self._probe(origin, by_page))

    async def _probe(self, origin: str, by_page: bool) -> Outage | None:
        if isinstance(known := self._known.get(origin), Outage):
            return known if known.keeps_urls else None
        exists = await self._has_answered(origin)
        probe = await self._services.recall(_PROBES, origin) if by_page else None
        if error := await self._symptom(probe or origin + "/robots.txt"):
            outage = self._fail(origin, error, keeps_urls=exists, probe=probe)
            return outage if exists else None
        return None

    async def _symptom(self, url: str) -> FetchError | None:
        try:
            status = (await self._request(url)).status
        except FetchError as error:
            return error if error.unanswered else None
        return UnavailableError(f"it answers HTTP {status}, even for {url}") if status in UNAVAILABLE else None

    async def _request(self, url: str) -> Response:
        self._services.count("robots/requests")
        try:
            return await self._services.crawler.engine.download_async(RobotsRequest.to(url, callback=NO_CALLBACK))
        except StoreError:
            raise
        except Exception as error:
            raise as_fetch_error(error) from None

    async def _load(self, origin: str) -> Answer | Outage:
        known, crawl = self._known.get(origin), self._services.crawl
        if isinstance(known, Outage) and known.probe:
            if symptom := await self._symptom(known.probe):
                return self._fail(origin, symptom, keeps_urls=True, probe=known.probe)
            if self._services.config.ignore_robots:
                return self._accept(origin, "", 0, time.time())
        if crawl and (not isinstance(known, Outage) or known.probe):
            stored = await self._services.recall(ROBOTS, origin)
            if stored and 0 <= time.time() - stored.at < CACHE_SECONDS and stored.at >= crawl.fresh_after:
                return self._accept(origin, stored.text, stored.at, requested_at=0)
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
            if self._services.config.ignore_robots and not error.unanswered:
                return self._accept(origin, "", time.time(), time.time())
            exists = len(chain) > 1 or not error.unanswered or await self._has_answered(origin)
            return self._fail(
                origin, error if self._services.config.ignore_robots else _of_robots(error), keeps_urls=exists
            )
        if response.status != 429 and response.status < 500:
            return self._store(origin, robots_text(response.body) if response.status < 300 else "")
        if self._services.config.ignore_robots:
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
        self._services.remember(ROBOTS.note(origin, RobotsFile(text, now)))
        return self._accept(origin, text, now, requested_at=now)

    def _accept(self, origin: str, text: str, fetched_at: float, requested_at: float) -> Answer:
        services = self._services
        answer = Answer(RobotsRules(text, services.config.user_agent), fetched_at + CACHE_SECONDS, requested_at)
        services.crawl_delays.pop(origin, None)
        if (delay := answer.rules.crawl_delay) and not services.config.ignore_robots:
            services.crawl_delays[origin] = delay
            level = logging.WARNING if delay >= 5 else logging.INFO
            services.log(level, f"robots.txt asks for {delay:g} seconds between requests", origin)
        reason = f"its robots.txt asks for {delay:g} seconds between requests" if delay else None
        services.order(HostOrder(origin, delay=delay, reason=reason))
        self._keep(origin, answer)
        return answer

    def _fail(
        self, origin: str, error: FetchError, *, keeps_urls: bool, rest: float = 0, probe: str | None = None
    ) -> Outage:
        earlier = self._known.get(origin)
        failures = earlier.failures + 1 if isinstance(earlier, Outage) else 1
        given_up = not error.retryable or failures > self._services.config.retries or rest > PATIENCE
        wait = max(GIVE_UP_SECONDS if given_up else backoff(failures - 1, random.random()), rest)
        outage = Outage(error, failures, time.time() + wait, rest, given_up, keeps_urls, probe)
        plan = "giving up for now" if given_up else f"asking again in {wait:.0f} s"
        self._services.log(logging.INFO, f"{origin}: {error}; {plan}", origin, failures - 1)
        self._services.count("robots/failures")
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
            self._answered.pop(oldest, None)
