"""The crawl's cookies, which are got and set on behalf of a request.

What a site sets on its pages goes into the jar of that origin and route, which may be retired. The user's cookies and
those of a spider's own requests go into the lasting jar, which serves every route. Each `cookiejar` is one more.
"""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from scrapy import Request

from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.requests import OwnRequest
from syndscrapy.core.services import Services
from syndscrapy.hosts.proxy_routes import Routes
from syndscrapy.policy.cookies import MAX_COOKIES_PER_DOMAIN, Cookie, JarHealth, domains_of
from syndscrapy.policy.proxy_routes import DIRECT
from syndscrapy.policy.urls import host_of, hostname_of, origin_of
from syndscrapy.store.notes import COOKIE_REJECTIONS, SUPPLIED_COOKIES, SUPPLIED_MARK, CookieRejection, NoteKind

_LASTING = "*"


class _Stored(NamedTuple):
    """One jar's cookies for one domain, and the mark of the cookie file that was in use."""

    mark: str | None = None
    cookies: Sequence[Cookie] | None = None


_COOKIES = NoteKind[_Stored](
    "cookies",
    lambda stored: _Stored(stored["mark"], [Cookie(**fields) for fields in stored["cookies"]]),
    lambda value: {"mark": value.mark, "cookies": [vars(cookie) for cookie in value.cookies or ()]},
)
_HEALTH = NoteKind[JarHealth]("jar", lambda stored: JarHealth(**stored), vars)
_HAS_COOKIES = NoteKind[bool]("mark")


def _places(jar: str, url: str, *, by_port: bool = False) -> dict[str, str]:
    """The name of the note that holds the jar's cookies, for each domain that reaches the URL."""
    host, *wider = domains_of(hostname_of(url))
    return {host: f"{jar} {host_of(url) if by_port else host}"} | {domain: f"{jar} {domain}" for domain in wider}


class Jars:
    """The cookie jars of one crawl."""

    def __init__(self, services: Services, routes: Routes) -> None:
        self._services = services
        self._routes = routes
        self._cookies = NoteCache(services, _COOKIES)
        self._health = NoteCache(services, _HEALTH)
        self._supplied: dict[str, list[Cookie]] = {}
        #: Tells one cookie file from another.
        self._mark: str | None = None
        self._rejecting: set[str] = set()
        self._is_loaded = False
        #: No cookie has ever been kept, so there is nothing to look up.
        self.is_empty = False

    async def _load(self) -> None:
        services = self._services
        listed = await services.supplied(SUPPLIED_COOKIES, "cookies")
        self._mark = await services.supplied(SUPPLIED_MARK, "cookie_mark")
        has_stored = await services.recall(_HAS_COOKIES, "cookies")
        if self._is_loaded:
            return
        self._is_loaded, self.is_empty = True, not (listed or has_stored)
        for fields in listed or ():
            self._supplied.setdefault(f"{_LASTING} {fields['domain']}", []).append(Cookie(**fields))
        seeds = services.crawl.seed_origins if services.crawl and listed else ()
        if seeds and not any(name in self._supplied for seed in seeds for name in _places(_LASTING, seed).values()):
            services.log(logging.WARNING, "no cookie in --cookies-file is for a seed's host", min(seeds))

    async def _held(self, name: str) -> list[Cookie]:
        """A new cookie file outranks what was stored under an earlier one."""
        stored = await self._cookies.get(name, _Stored())
        cookies = list(stored.cookies or ())
        if stored.cookies is not None and stored.mark == self._mark:
            return cookies
        given = self._supplied.get(name, [])
        names = {cookie.name for cookie in given}
        return [*given, *(cookie for cookie in cookies if not cookie.supplied and cookie.name not in names)]

    def _store(self, name: str, cookies: list[Cookie]) -> None:
        self._cookies.put(name, _Stored(self._mark, cookies))
        if self.is_empty:
            self.is_empty = False
            self._services.remember(_HAS_COOKIES.note("cookies", True))

    async def _route(self, request: Request) -> str:
        await self._routes.of(request)
        return self._routes.chosen.get(request, DIRECT)

    async def _jars(self, request: Request, url: str) -> tuple[dict[str, str], dict[str, str]]:
        """The places of the lasting jar and of the route's."""
        if (key := request.meta.get("cookiejar")) is not None:
            return _places(f"cookiejar={key!r}", url), {}
        return _places(_LASTING, url), _places(await self._route(request), url, by_port=True)

    async def _within(self, places: dict[str, str]) -> list[Cookie]:
        now = time.time()
        return [each for name in places.values() for each in await self._held(name) if not each.is_expired(now)]

    async def get(self, request: Request, url: str | None = None) -> list[Cookie]:
        """All cookies for the host of `url`, by default the request's. `Cookie.is_for` picks those for one URL."""
        if not self._is_loaded:
            await self._load()
        if self.is_empty or request.meta.get("dont_merge_cookies"):
            return []
        lasting, passing = [await self._within(places) for places in await self._jars(request, url or request.url)]
        taken = {cookie.slot for cookie in lasting}
        return lasting + [cookie for cookie in passing if cookie.slot not in taken]

    async def set(self, request: Request, cookies: Iterable[Cookie], url: str | None = None) -> None:
        """Keep cookies that came from `url`, by default the request's. An expired one deletes its namesake."""
        if not self._is_loaded:
            await self._load()
        if request.meta.get("dont_merge_cookies"):
            return
        url, now = url or request.url, time.time()
        lasting, passing = await self._jars(request, url)
        for cookie in (cookie for cookie in cookies if cookie.domain in lasting):
            held = [each for each in await self._within(lasting) if each.slot == cookie.slot]
            if users := next((each for each in held if each.supplied), None):
                if cookie.is_expired(now) or (users.value and not cookie.value):
                    self.note_rejection(url, "it asked to delete one")
                else:  # a session's renewed token
                    await self._put(lasting[users.domain], replace(cookie, domain=users.domain, supplied=True), now)
            elif held or not passing or not isinstance(request, OwnRequest):
                await self._put(lasting[cookie.domain], cookie, now)
                if passing:
                    await self._put(passing[cookie.domain], replace(cookie, expires=0), now)
            else:
                await self._put(passing[cookie.domain], cookie, now)

    async def _put(self, name: str, cookie: Cookie, now: float) -> None:
        before = await self._held(name)
        by_key = {each.slot: each for each in [*before, cookie]}
        after = [each for each in by_key.values() if not each.is_expired(now)]
        if len(sites := [each for each in after if not each.supplied]) > MAX_COOKIES_PER_DOMAIN:
            after.remove(sites[0])
        if after != before:
            self._store(name, after)

    async def generation(self, request: Request) -> int:
        """Counts the jars that the request's origin and route have retired."""
        return (
            await self._health.get(f"{await self._route(request)} {origin_of(request.url)}", JarHealth())
        ).generation

    async def judge(self, request: Request, status: int | None) -> None:
        """Score the jar of the request's origin and route by an answer, or by the lack of one."""
        route, pool = await self._route(request), self._routes.pool
        name = f"{route} {origin_of(request.url)}"
        before = await self._health.get(name, JarHealth())
        after = before.after(status, rotating=bool(pool and route != DIRECT and pool.is_rotating))
        if after != before:
            self._health.put(name, after)
        if after.generation != before.generation:
            self._services.count("cookies/jars_retired")
            self._services.log(logging.INFO, f"starting a new cookie jar for the route {route}", request.url)
            for place in _places(route, request.url, by_port=True).values():
                if await self._held(place):
                    self._store(place, [])

    def note_rejection(self, url: str, sign: str) -> None:
        """The site seems not to accept the user's cookies. Said once for each origin."""
        if (origin := origin_of(url)) not in self._rejecting:
            self._rejecting.add(origin)
            self._services.remember(COOKIE_REJECTIONS.note(origin, CookieRejection(self._mark, sign)))
            self._services.log(logging.WARNING, f"{origin} rejected the cookies of --cookies-file: {sign}", url)
