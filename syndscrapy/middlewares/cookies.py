"""Sending cookies, keeping those that come back, and judging a jar by the answers that it gets."""

import re
import time
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from syndscrapy.core.failures import ProxyError
from syndscrapy.core.requests import OwnRequest, PageRequest
from syndscrapy.core.responses import header_text
from syndscrapy.core.services import Component, Services, logger
from syndscrapy.errors import FetchError
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.cookies import MAX_COOKIE_BYTES, cookie_header, parse_set_cookie, received_text
from syndscrapy.policy.redirects import REDIRECTS
from syndscrapy.policy.urls import split

_LOGIN = re.compile(r"(?:^|[/._-])(?:log[_-]?[io]n|sign[_-]?in|sso)(?:$|[/.?#])", re.IGNORECASE)


def _text(value: object) -> str:
    return received_text(value) if isinstance(value, bytes) else str(value)


def _spiders_cookies(request: Request) -> Iterator[str]:
    """`Request.cookies` as Set-Cookie lines, with Scrapy's defaults."""
    given: Any = request.cookies
    if isinstance(given, dict):
        given = [{"name": name, "value": value} for name, value in given.items()]
    for cookie in given:
        if cookie.get("name") is None or cookie.get("value") is None:
            logger.warning("A cookie of %s has no name or no value, and is left out", request)
            continue
        parts = [f"{_text(cookie['name'])}={_text(cookie['value'])}"]
        parts += [f"{key}={_text(cookie[key])}" for key in ("path", "domain") if cookie.get(key)]
        yield "; ".join(parts + ["secure"] * bool(cookie.get("secure", request.url.startswith("https:"))))


def _rejection(request: Request, response: Response) -> str | None:
    path = split(request.url)[2][:100]
    if response.status in (401, 403):
        return f"{path} answers HTTP {response.status}"
    target = header_text(response, b"Location") or "" if response.status in REDIRECTS else ""
    if _LOGIN.search(target.partition("?")[0]) and not _LOGIN.search(path):
        return f"{path} redirects to a login page"
    return None


class CookiesMiddleware(Component):
    """Sends the crawl's cookies, and keeps those that come back."""

    def __init__(self, services: Services) -> None:
        if not services.crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(services)
        self._jars = Hosts.of(services).jars
        self._debug = services.crawler.settings.getbool("COOKIES_DEBUG")
        #: For a page that was sent cookies, the generation of its jar; None if the user's were among them.
        self._sent: WeakKeyDictionary[Request, int | None] = WeakKeyDictionary()

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_merge_cookies"):
            return
        if request.cookies:
            await self._keep(request, list(_spiders_cookies(request)))
        dict.pop(request.headers, b"Cookie", None)  # as in Scrapy: a redirect or a retry may have copied a stale one
        cookies = [cookie for cookie in await self._jars.get(request) if cookie.is_for(request.url)]
        if not self.services.config.site_cookies and isinstance(request, OwnRequest):
            cookies = [cookie for cookie in cookies if cookie.supplied]
        if cookies:
            request.headers[b"Cookie"] = header = cookie_header(cookies)
            if any(cookie.supplied for cookie in cookies):
                self._sent[request] = None
            elif isinstance(request, PageRequest):
                self._sent[request] = await self._jars.generation(request)
            if self._debug:
                logger.debug("Sending cookies to: %s\nCookie: %s", request, header)

    async def process_response(self, request: Request, response: Response) -> Response:
        if self._sent and request in self._sent and not await self._holds_up(request, response):
            return response
        if lines := dict.get(response.headers, b"Set-Cookie"):
            fitting = [_text(line) for line in lines if len(line.partition(b";")[0]) <= MAX_COOKIE_BYTES + 1]
            await self._keep(request, fitting)
            if self._debug:
                logger.debug("Received cookies from: %s\nSet-Cookie: %s", response, "\n".join(fitting))
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        is_sites = isinstance(exception, FetchError) and exception.retryable and not isinstance(exception, ProxyError)
        if is_sites and request in self._sent:
            await self._holds_up(request, None)

    async def _holds_up(self, request: Request, response: Response | None) -> bool:
        """Whether the cookies that were sent still stand, so that those of the response may join them."""
        if (generation := self._sent.pop(request)) is None:
            is_page = isinstance(request, PageRequest) or not isinstance(request, OwnRequest)
            sign = _rejection(request, response) if response and is_page else None
            if sign:
                self._jars.note_rejection(request.url, sign)
            return not (sign and response and response.status in (401, 403))
        if generation == await self._jars.generation(request):  # a late answer says nothing of the next jar
            await self._jars.judge(request, response.status if response else None)
        return generation == await self._jars.generation(request)

    async def _keep(self, request: Request, lines: list[str]) -> None:
        now = time.time()
        await self._jars.set(request, filter(None, (parse_set_cookie(line, request.url, now) for line in lines)))
