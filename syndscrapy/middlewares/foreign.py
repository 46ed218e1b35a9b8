"""What the guarded download handler does itself, for requests that go to another handler."""

import asyncio
import socket
from contextlib import suppress

from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from syndscrapy.core.failures import DnsError, EgressDeniedError
from syndscrapy.core.handlers import foreign_schemes
from syndscrapy.core.services import Component, Services, logger
from syndscrapy.policy.egress import parse_address


class AddressCheck:
    """Looks a name up before the request. Any refused address refuses it, as the handler may connect to any."""

    def __init__(self, services: Services) -> None:
        self._services = services
        logger.warning(
            "The download handler is not syndscrapy's, so addresses are checked before each request and not as it "
            "connects, and a name that changes its address in between gets through. To close that gap, set "
            "DOWNLOAD_HANDLERS for http and https to syndscrapy.transport.handler.GuardedHandler."
        )

    async def __call__(self, request: Request) -> None:
        host = urlparse_cached(request).hostname or ""  # as the handler will read it
        refusal = self._services.egress.refusal
        if not (reason := refusal(host)) and not parse_address(host):
            try:
                found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
            except (OSError, UnicodeError) as error:
                raise DnsError(f"{host} cannot be looked up, so its address cannot be checked") from error
            reason = next((f"{host}: {why}" for *_, address in found if (why := refusal(str(address[0])))), None)
        if reason:
            self._services.count("egress/denied")
            raise EgressDeniedError(reason)


class ForeignHandlerMiddleware(Component):
    """Gives such requests their limits, and Scrapy's own compression and proxy handling unless the user lists those."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        crawler = services.crawler
        self._schemes = foreign_schemes(crawler.settings)
        listed = crawler.settings.getdict("DOWNLOADER_MIDDLEWARES")
        self._stock: list[HttpCompressionMiddleware | HttpProxyMiddleware] = []
        for kind in (HttpCompressionMiddleware, HttpProxyMiddleware):
            if kind not in listed and f"{kind.__module__}.{kind.__name__}" not in listed:
                with suppress(NotConfigured):
                    self._stock.append(kind.from_crawler(crawler))

    def process_request(self, request: Request) -> None:
        if request.url.startswith(self._schemes):
            request.meta.setdefault("download_timeout", self.services.config.timeout)
            request.meta.setdefault("download_maxsize", self.services.config.max_body_bytes)
            for middleware in self._stock:
                middleware.process_request(request)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        for middleware in self._stock:
            if isinstance(middleware, HttpCompressionMiddleware) and request.url.startswith(self._schemes):
                return middleware.process_response(request, response)
        return response
