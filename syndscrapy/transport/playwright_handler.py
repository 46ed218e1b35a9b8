"""The download handler for a spider that was written for scrapy-playwright."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

from playwright.async_api import BrowserContext, Page
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import TimeoutError as PlaywrightTimeoutError
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import load_object
from scrapy_playwright.handler import DEFAULT_CONTEXT_NAME
from scrapy_playwright.headers import use_scrapy_headers

from syndscrapy.browser.contexts import SavedContexts
from syndscrapy.browser.deadline import Deadline
from syndscrapy.browser.finding import find_browser
from syndscrapy.browser.handler import GuardedPlaywright
from syndscrapy.browser.process import Launch
from syndscrapy.browser.protocol import Stream
from syndscrapy.browser.tunnel import Tunnel, traffic_allowance
from syndscrapy.core.attempt import Attempt, attempt_of
from syndscrapy.core.failures import TimedOutError
from syndscrapy.core.requests import RENDERED
from syndscrapy.core.services import Services
from syndscrapy.errors import FetchError, RenderError
from syndscrapy.extract.codings import too_large
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.urls import digest, hostname_of, origin_of
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.proxies import Proxy, parse_proxy
from syndscrapy.transport.handler import GuardedHandler
from syndscrapy.transport.streams import Streams

#: What a page method that runs the spider's own code gets unless a timeout is set: Scrapy's default for a download.
OWN_CODE_SECONDS = 180

_CREDENTIALS = ("authorization", "cookie")
_HTML_LENGTH = "document.documentElement?.outerHTML.length ?? 0"


class PageTimedOutError(TimedOutError, PlaywrightTimeoutError):
    """Playwright's timeout with a code for the page's record. Existing errbacks still recognise it."""


class PageFailedError(RenderError, PlaywrightError):
    """Any other error of Playwright's, in the same way."""


def _launch(options: Mapping[str, Any], config: CrawlConfig) -> Launch:
    """The spider's own options outrank the crawl's."""
    ours: dict[str, Any] = {"chromium_sandbox": not config.browser_no_sandbox}
    if config.browser_path and "channel" not in options:
        ours["executable_path"] = find_browser(config.browser_path)
    return Launch(
        {**ours, **options}, fallback_path=find_browser(None), may_drop_sandbox="chromium_sandbox" not in options
    )


def _browsers_proxy(*options: Mapping[str, Any]) -> tuple[Proxy | None, list[str]]:
    """The proxy that a context's or the launch's options name, and the hosts that are to go round it."""
    for each in options:
        flags = [flag.partition("=")[2] for flag in each.get("args") or () if flag.startswith("--proxy-server=")]
        if given := each.get("proxy") or (flags and {"server": flags[-1]}):
            try:
                proxy = parse_proxy(re.sub("^socks5:", "socks5h:", given["server"]))
            except ValueError as error:
                raise FetchError(f"the proxy in Playwright's options: {error}") from None
            login = {"user": given["username"], "password": given.get("password", "")} if given.get("username") else {}
            bypassed = [name.strip(" *") for name in (given.get("bypass") or "").split(",")]
            return replace(proxy, **login), list(filter(None, bypassed))
    return None, []


def _seconds_allowed(request: Request, config: CrawlConfig, navigation_ms: float | None) -> float:
    """The timeout for loading, and again for each page method, besides any that those state themselves."""
    timeout = float(request.meta.get("download_timeout") or config.timeout)
    is_chosen = "download_timeout" in request.meta or "timeout" in config.model_fields_set
    stated = [(request.meta.get("playwright_page_goto_kwargs") or {}).get("timeout") or navigation_ms]
    methods = request.meta.get("playwright_page_methods") or ()
    total = timeout
    for each in methods.values() if isinstance(methods, dict) else methods:
        name = getattr(each, "method", "")
        total += OWN_CODE_SECONDS if not is_chosen and (callable(name) or name == "evaluate") else timeout
        stated += [getattr(each, "kwargs", {}).get("timeout"), *(each.args[:1] if name == "wait_for_timeout" else ())]
    return total + sum(filter(None, stated)) / 1000


def _explained(error: Exception, url: str, tunnel: Tunnel) -> Exception:
    if not isinstance(error, PlaywrightError) or isinstance(error, FetchError):
        return error
    is_loading = error.message.startswith("Page.goto")
    if "net::ERR_SOCKS_CONNECTION_FAILED" in error.message and tunnel.failures:  # the last may be a redirect's target
        return tunnel.failures.get(hostname_of(url)) or next(reversed(tunnel.failures.values()))
    if isinstance(error, PlaywrightTimeoutError):
        return PageTimedOutError(error.message[:500], retryable=is_loading)
    return PageFailedError(error.message[:500], retryable=is_loading and "ERR_CERT" not in error.message)


class PlaywrightHandler(GuardedPlaywright):
    """Gives a request with `meta["playwright"]` to the guarded browser, and any other to the guarded HTTP handler."""

    def __init__(self, crawler: Crawler) -> None:
        settings, self._services = crawler.settings, Services.of(crawler)
        launch = partial(_launch, settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS"))
        super().__init__(settings, lambda: launch(self._services.config), crawler.stats)
        self.crawler = self._crawler = crawler
        self._plain = GuardedHandler(crawler)
        self._saved = SavedContexts(self._services, self.config.startup_context_kwargs)
        #: The spider's name for each open context, and the pages that were handed to a lease.
        self._names: dict[str, str] = {}
        self._lent: list[tuple[Attempt, Page]] = []
        self._closing = asyncio.Lock()
        chosen = settings.get("PLAYWRIGHT_PROCESS_REQUEST_HEADERS", self._scrapys_headers)
        if "PLAYWRIGHT_PROCESS_REQUEST_HEADERS" in settings and not settings["PLAYWRIGHT_PROCESS_REQUEST_HEADERS"]:
            chosen = None
        self.process_request_headers = chosen and load_object(chosen)
        self.abort_request = (rule := settings.get("PLAYWRIGHT_ABORT_REQUEST")) and load_object(rule)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """One for http and https together, so that they share their contexts."""
        return Services.of(crawler).shared(cls._for)

    @classmethod
    def _for(cls, services: Services) -> Self:
        return cls(services.crawler)

    async def _scrapys_headers(self, **facts: Any) -> dict[str, str]:
        """As the library's default, which would also show a frame from another origin the user's credentials."""
        headers: dict[str, str] = dict(await use_scrapy_headers(**facts))
        withheld, frame = {"proxy-authorization"}, facts["playwright_request"]
        if frame.is_navigation_request() and origin_of(frame.url) != origin_of(facts["scrapy_request_data"]["url"]):
            withheld |= {*_CREDENTIALS, *(line.partition(":")[0].lower() for line in self._services.config.header)}
        return {name: value for name, value in headers.items() if name.lower() not in withheld}

    async def download_request(self, request: Request) -> Response:
        if request.meta.get("playwright"):
            return await self._download_request(request)
        return await self._plain.download_request(request)

    async def _download_request(self, request: Request, spider: Spider | None = None) -> Response:
        await self._close_abandoned_pages()
        return await self.with_second_try(partial(self._attempt, request))

    async def _close_abandoned_pages(self) -> None:
        """A request that is to be tried again never reaches the callback that would have closed its page."""
        lent, self._lent = self._lent, [each for each in self._lent if each[0].unfinished and not each[0].postponement]
        for attempt, page in lent:
            if attempt.postponement:
                await self.dispose(page)

    async def _page_for(self, request: Request) -> Page:
        """A context has one route, as its pages share their connections. So each route has its own copy of it."""
        page = request.meta.get("playwright_page")
        if isinstance(page, Page) and self.is_live(page):
            return page
        name = request.meta.setdefault("playwright_context", DEFAULT_CONTEXT_NAME)
        route = await Hosts.of(self._services).routes.of(request)
        routed = f"{name} via {route} {digest(route.url).hex()[:6]}" if route else name
        async with self._closing:
            options = await self._saved.options(str(name), request.meta.get("playwright_context_kwargs"))
        proxy, bypassed = (route, []) if route else _browsers_proxy(options, self.config.launch_options)
        page = await self.open_page(routed, options, self.crawler.spider)
        self._names[routed] = str(name)
        self.tunnel_of(page).admit(partial(self._connect, proxy, bypassed), 0)
        return page

    async def _connect(self, proxy: Proxy | None, bypassed: list[str], host: str, port: int) -> Stream:
        is_bypassed = any(host.endswith(name) if name.startswith(".") else host == name for name in bypassed)
        return await self._services.shared(Streams).open(host, port, None if is_bypassed else proxy)

    async def _attempt(self, request: Request) -> Response:
        page = request.meta["playwright_page"] = await self._page_for(request)
        is_kept, tunnel = request.meta.get("playwright_include_page"), self.tunnel_of(page)
        allowance = tunnel.allowance = traffic_allowance(self._limit(request)) * len(page.context.pages)
        seconds = _seconds_allowed(request, self._services.config, self.config.navigation_timeout_ms)
        if is_kept and (attempt := attempt_of(request)):
            self._lent.append((attempt, page))
        try:
            download = self._download_request_with_retry(request, self.crawler.spider)
            response: Response = await Deadline(seconds, remedy="DOWNLOAD_TIMEOUT").enforce(
                page, download, stays_open=False
            )
            tunnel.check_allowance(allowance)
            if len(response.body) > self._limit(request):
                raise too_large(self._limit(request))
        except Exception as error:
            is_sound = is_kept and isinstance(
                error, PlaywrightError
            )  # the errback may still use the page, and closes it
            await self.check(page.context.browser, has_obeyed=is_sound or await self.dispose(page))
            tunnel.check_allowance(allowance)
            if (explained := _explained(error, request.url, tunnel)) is error:
                raise
            raise explained from error
        finally:
            if not is_kept:
                del request.meta["playwright_page"]
        response.flags.append(RENDERED)
        return response

    def _limit(self, request: Request) -> int:
        return int(request.meta.get("download_maxsize") or self._services.config.max_body_bytes)

    async def _apply_page_methods(self, page: Page, request: Request, spider: Spider) -> None:
        await super()._apply_page_methods(page, request, spider)
        with suppress(PlaywrightError):  # it may be navigating
            if await page.evaluate(_HTML_LENGTH) > self._limit(request):
                raise too_large(self._limit(request))
            if name := self._names.get(self.name_of(page.context) or ""):
                await self._saved.save(name, page)

    async def _forget(self, name: str, context: BrowserContext) -> None:
        """A context that the spider has closed starts afresh. One that was lost comes back as it was."""
        spiders = self._names.pop(name, None) if self.name_of(context) == name else None
        async with self._closing:
            await super()._forget(name, context)
            process = self.browser_provider.process_of(context.browser)
            if spiders and process and not self.browser_provider.is_closed and await process.answers():
                self._saved.forget(spiders)

    async def close(self) -> None:
        await self._plain.close()
        await super().close()
