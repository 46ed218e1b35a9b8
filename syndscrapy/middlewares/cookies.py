"""Scrapy's cookie handling, kept offline, and idle until there is a cookie."""

from typing import TYPE_CHECKING

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from syndscrapy.policy.domains import domain_splitter
from syndscrapy.scheduling.context import Component, Context

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware as ScrapyCookies


class CookiesMiddleware(Component):
    def __init__(self, context: Context) -> None:
        if not context.crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(context)
        self._jars: ScrapyCookies | None = None

    def _started(self) -> "ScrapyCookies":
        if not self._jars:
            from scrapy.downloadermiddlewares import cookies

            # Scrapy's own splitter downloads the public suffix list, past the egress policy and blocking the crawl.
            cookies._split_domain = domain_splitter()
            self._jars = cookies.CookiesMiddleware.from_crawler(self.context.crawler)
        return self._jars

    def process_request(self, request: Request) -> None:
        if self._jars or request.cookies or b"Cookie" in request.headers:
            self._started().process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            self._started().process_response(request, response)
        return response
