"""The route of each request: through a proxy, which is then its `meta["proxy"]`, or direct."""

import asyncio
import logging
import time
from contextvars import ContextVar
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from scrapy import Request

from syndscrapy.core.failures import ProxyError
from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.requests import PoolProxy, RobotsRequest
from syndscrapy.core.services import Services, logger
from syndscrapy.policy.proxy_routes import DIRECT, FAILURES_TO_REST, OriginRoutes, Pool, Result, Streak, named_proxies
from syndscrapy.policy.urls import origin_of
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.proxies import Proxy, parse_proxy
from syndscrapy.store.notes import PROXIES, ROUTES, SUPPLIED_PROXIES, ProxyHealth

URLS_WITH_SETBACKS = 10_000

#: The spider's request with a proxy of its own, if any, on whose behalf robots.txt is being fetched.
lender: ContextVar[Request | None] = ContextVar("syndscrapy_lender", default=None)


class NoRouteError(ProxyError):
    """Every proxy is resting, and a direct connection is not allowed."""

    retryable = False


@dataclass(frozen=True)
class Setback:
    """A failed try at one URL by one route."""

    route: str
    result: Result
    at: float


class Routes:
    """Chooses each request's route from the crawl's proxies, and scores it by the outcome."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._config: CrawlConfig | None = None
        self._loading = asyncio.Lock()
        self._proxies: dict[str, Proxy] = {}
        self._problem = "none is configured"
        self._standings = NoteCache(services, ROUTES)
        self._setbacks: dict[str, list[Setback]] = {}
        #: None if the crawl uses no proxies.
        self.pool: Pool | None = None
        #: The route of each request that the pool has served.
        self.chosen: WeakKeyDictionary[Request, str] = WeakKeyDictionary()

    async def of(self, request: Request) -> Proxy | None:
        """The same for as long as the request lives. Raises `ProxyError` if there is no route."""
        if self._config is not self._services.config:
            await self._load()
        if isinstance(request.meta.get("proxy"), PoolProxy):  # perhaps copied from another request
            del request.meta["proxy"]
        owner = request
        if isinstance(request, RobotsRequest) and "proxy" not in request.meta:
            owner = lender.get() or request
        proxy = None
        if own := owner.meta.get("proxy"):
            self.chosen.pop(request, None)
            try:
                proxy = parse_proxy(str(own))
            except ValueError as error:
                raise ProxyError(f"meta['proxy']: {error}", retryable=False) from None
        elif self.pool and ("proxy" not in owner.meta or self._services.config.proxy_mode == "required"):
            proxy = self._proxies.get(await self._choose(self.pool, request))
        if proxy and not request.meta.get("proxy"):
            request.meta["proxy"] = PoolProxy(proxy.url)
        if proxy and (header := owner.headers.get(b"Proxy-Authorization")):
            return replace(proxy, header=header.decode("latin-1"))
        return proxy

    async def _load(self) -> None:
        async with self._loading:
            services, config = self._services, self._services.config
            if self._config is config:
                return
            listed = await services.supplied(SUPPLIED_PROXIES, "proxies") if config.proxy_file else None
            self._proxies = {} if config.proxy_mode == "direct" else named_proxies([*config.proxy, *(listed or ())])
            pool = None
            if self._proxies or config.proxy_mode == "required":
                pool = Pool(self._proxies, auto=config.proxy_mode == "auto", rotation=config.proxy_rotation)
                notes = await PROXIES.all(services.crawl.store) if services.crawl else {}
                known = {name: notes[name].streak for name in pool.health if name in notes}
                # To resume a crawl whose proxies are all resting is to ask that they be tried again.
                if sum(each.is_resting(time.time()) for each in known.values()) < len(pool.health):
                    pool.health |= known
                else:
                    for name in known:
                        self._note_health(name, pool.health[name], "", "")
            if pool and self._config is None and "proxy_mode" not in config.given():
                logger.warning("Requests go direct until one fails. To always use a proxy, add --proxy-mode required.")
            self.pool, self._config = pool, config

    async def _choose(self, pool: Pool, request: Request) -> str:
        route = self.chosen.get(request)
        if route != DIRECT and route not in self._proxies:
            standing = await self._standings.get(origin_of(request.url), OriginRoutes())
            route = pool.choose(standing, [each.route for each in self.setbacks(request)], time.time())
        if route is None:
            raise NoRouteError(f"no proxy works: {self._problem}")
        self.chosen[request] = route
        return route

    async def usual(self, url: str) -> str:
        """The address of the route that serves the URL's origin."""
        current = (await self._standings.get(origin_of(url), OriginRoutes())).current
        return str(self._proxies.get(current or "", DIRECT))

    def setbacks(self, request: Request) -> list[Setback]:
        return self._setbacks.get(request.url, [])

    async def has_fresh_route(self, request: Request) -> bool:
        standing, tried = await self._standings.get(origin_of(request.url), OriginRoutes()), self.setbacks(request)
        return bool(self.pool and self.pool.fresh_route(standing, {each.route for each in tried}, time.time()))

    async def report(self, request: Request, result: Result, problem: str = "") -> None:
        """Score the route that the request took. Only the pool's routes have scores."""
        if not (pool := self.pool) or not (route := self.chosen.get(request)):
            return
        origin, now = origin_of(request.url), time.time()
        standing = await self._standings.get(origin, OriginRoutes())
        health = pool.health.get(route)
        was_failing = bool(health and health.length)
        pool.record(standing, route, result, request.meta.get("download_latency"), now)
        self._standings.put(origin, standing)
        if health and (result == "fault" or (was_failing and not health.length)):
            self._note_health(route, health, problem, origin)
        earlier = self._setbacks.pop(request.url, [])
        if result in ("failure", "fault"):
            self._setbacks[request.url] = [*earlier[-100:], Setback(route, result, now)]
            if len(self._setbacks) > URLS_WITH_SETBACKS:
                del self._setbacks[next(iter(self._setbacks))]
        elif result == "success":  # which shows that the earlier failures were their routes'
            for each in earlier:
                blamed = pool.health.get(each.route)
                if blamed and each.result == "failure" and each.route != route and blamed.worked_at < each.at:
                    blamed.add(now)
                    self._note_health(each.route, blamed, f"the proxy {each.route} fails where others work", origin)

    def _note_health(self, route: str, health: Streak, problem: str, origin: str) -> None:
        self._problem = problem or self._problem
        self._services.remember(PROXIES.note(route, ProxyHealth(health, problem or None)))
        if health.length == FAILURES_TO_REST:
            self._services.count("proxies/rested")
            self._services.log(logging.WARNING, f"{problem}; it rests for five minutes", origin)
