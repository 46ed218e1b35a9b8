"""The download handler for http and https."""

import asyncio
import time
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from typing import Any, cast

import aiohttp
from scrapy import Request, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from twisted.python.failure import Failure
from yarl import URL

from syndscrapy.core.requests import HEADERS_ONLY, PageRequest, RobotsRequest
from syndscrapy.core.services import Services
from syndscrapy.errors import FetchError, StoreError, TooLargeError
from syndscrapy.extract.codings import ACCEPT_ENCODING, decompress, too_large
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.cookies import received_text
from syndscrapy.policy.media import is_wanted
from syndscrapy.policy.redirects import REDIRECTS
from syndscrapy.policy.robots import MAX_ROBOTS_BYTES
from syndscrapy.policy.urls import host_of
from syndscrapy.settings.open_files import is_out_of_files
from syndscrapy.settings.proxies import Proxy
from syndscrapy.transport.connector import GuardedConnector, RoutedRequest, current_proxy
from syndscrapy.transport.downloads import wanted_start
from syndscrapy.transport.failures import explain_failure
from syndscrapy.transport.heads import MAX_HEAD_BYTES, MAX_HEADERS
from syndscrapy.transport.proxy_answers import check_forwarded
from syndscrapy.transport.responses import build_response, scrapy_headers
from syndscrapy.transport.streams import Streams

#: How long a request waits for a file descriptor.
DESCRIPTOR_SECONDS = 60

_parse_ip = lru_cache(maxsize=1024)(ip_address)


class _Reply(aiohttp.ClientResponse):
    """Notes its peer before the connection can go back to the pool."""

    peer: dict[str, Any]

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        self.peer = {}
        if transport := connection.transport:
            address, tls = transport.get_extra_info("peername"), transport.get_extra_info("ssl_object")
            self.peer = {"ip_address": address and _parse_ip(address[0]), "certificate": tls and tls.getpeercert(True)}
        return await super().start(connection)


def _is_forwarded(request: Request, proxy: Proxy) -> bool:
    """Whether the proxy reads the request and makes it in turn, rather than carry it in a tunnel."""
    return proxy.speaks_http and request.url.startswith("http:")


class GuardedHandler(BaseDownloadHandler):
    """Scrapy's download handler for http and https, under the egress policy.

    Verifies TLS, ignores proxies in the environment, and bounds the time and size of the whole response.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._services = Services.of(crawler)
        self._routes, self._streams = Hosts.of(self._services).routes, self._services.shared(Streams)
        self._compression = crawler.settings.getbool("COMPRESSION_ENABLED")
        self._fail_on_dataloss = crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        self._client: aiohttp.ClientSession | None = None

    def _session(self) -> aiohttp.ClientSession:
        services = self._services
        self._client = self._client or aiohttp.ClientSession(
            connector=GuardedConnector(lambda host: services.egress.refusal(host), self._streams),
            request_class=RoutedRequest,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            response_class=_Reply,
            read_bufsize=2**20,
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=MAX_HEADERS + 2,
        )
        return self._client

    async def download_request(self, request: Request) -> Response:
        """Running out of file descriptors is no fault of the page, so it waits, or else stays queued."""
        deadline = time.monotonic() + DESCRIPTOR_SECONDS
        while True:
            try:
                return await self._download(request)
            except FetchError as error:
                if not is_out_of_files(error):
                    raise
            if time.monotonic() > deadline:
                raise StoreError("this process has too many open files; raise 'ulimit -n', then resume the crawl")
            cast(GuardedConnector, self._session().connector).close_idle()
            await asyncio.sleep(0.1)

    async def _download(self, request: Request) -> Response:
        timeout = float(request.meta.get("download_timeout") or self._services.config.timeout)
        proxy = await self._routes.of(request)
        started, answered = time.monotonic(), False
        try:
            async with asyncio.timeout(timeout), await self._send(request, proxy) as reply:
                if proxy and _is_forwarded(request, proxy):
                    check_forwarded(proxy, host_of(request.url), reply.status, reply.headers)
                answered = True
                request.meta["download_latency"] = time.monotonic() - started
                return await self._receive(request, reply)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            host = host_of(request.url) + (f" (through the proxy {proxy})" if proxy else "")
            raise explain_failure(error, host, timeout, answered=answered) from error

    async def _send(self, request: Request, proxy: Proxy | None) -> aiohttp.ClientResponse:
        headers = [
            (received_text(name), received_text(value))
            for name, values in dict.items(request.headers)
            if name != b"Proxy-Authorization"
            for value in values
        ]
        if self._compression and b"Accept-Encoding" not in request.headers:
            headers.append(("Accept-Encoding", ACCEPT_ENCODING))
        url = URL(request.url, encoded=True)
        if b"Authorization" in request.headers:
            url = url.with_user(None)
        via = None
        if proxy and _is_forwarded(request, proxy):
            url = url.with_host(await self._streams.destination(url.raw_host or "", proxy))
            via = f"http://{proxy}"  # makes aiohttp send the whole URL; the connector decides where it goes
            if proxy.authorization:
                headers.append(("Proxy-Authorization", proxy.authorization))
        current_proxy.set(proxy)
        return await self._session().request(
            request.method, url, headers=headers, data=request.body or None, allow_redirects=False, proxy=via
        )

    def _is_unwanted(self, request: Request, reply: aiohttp.ClientResponse) -> bool:
        if isinstance(request, RobotsRequest):
            return reply.status >= 300
        return isinstance(request, PageRequest) and (
            (reply.status in REDIRECTS and "Location" in reply.headers)
            or not is_wanted(reply.headers.get("Content-Type"), self._services.config.content_types)
        )

    async def _receive(self, request: Request, reply: aiohttp.ClientResponse) -> Response:
        assert isinstance(reply, _Reply)
        headers, flags, body = scrapy_headers(reply.raw_headers), list[str](), b""
        stop = None
        if self._is_unwanted(request, reply):
            if (download := await self._read_download(request, reply, headers, flags)) is None:
                flags.append(HEADERS_ONLY)
            body = download or b""
        elif not (
            stop := self._signal(signals.headers_received, request, headers=headers, body_length=reply.content_length)
        ):
            body, stop = await self._read_body(request, reply, headers, flags)
        if stop:
            flags.append("download_stopped")
        protocol = f"HTTP/{reply.version.major}.{reply.version.minor}" if reply.version else None
        response = build_response(
            request, headers, body, status=reply.status, flags=flags, protocol=protocol, **reply.peer
        )
        if stop and stop.fail:
            stop.response = response
            raise stop
        return response

    async def _read_download(
        self, request: Request, reply: aiohttp.ClientResponse, headers: Headers, flags: list[str]
    ) -> bytes | None:
        """The body of a text or a document that is served without its type. One that is too large stays unread."""
        if isinstance(request, PageRequest) and (
            start := await wanted_start(reply, self._services.config.content_types)
        ):
            with suppress(TooLargeError):
                return (await self._read_body(request, reply, headers, flags, start))[0]
        return None

    async def _read_body(
        self, request: Request, reply: aiohttp.ClientResponse, headers: Headers, flags: list[str], start: bytes = b""
    ) -> tuple[bytes, StopDownload | None]:
        truncate = isinstance(request, RobotsRequest)
        limit = (
            MAX_ROBOTS_BYTES
            if truncate
            else int(request.meta.get("download_maxsize") or self._services.config.max_body_bytes)
        )
        if (reply.content_length or 0) > limit and not truncate and request.method != "HEAD":
            raise too_large(limit)
        chunks, size, stop = [start] if start else [], len(start), None
        try:
            while not stop and size <= limit and (chunk := await reply.content.readany()):
                chunks.append(chunk)
                size += len(chunk)
                stop = self._signal(signals.bytes_received, request, data=chunk)
        except aiohttp.ClientPayloadError:
            if request.meta.get("download_fail_on_dataloss", self._fail_on_dataloss):
                raise
            flags.append("dataloss")
        if size > limit and not truncate:
            raise too_large(limit)
        body = b"".join(chunks)
        if self._compression and not stop and (codings := headers.getlist(b"Content-Encoding")):
            has_end = "dataloss" not in flags and (
                reply.content_length is not None or "Transfer-Encoding" in reply.headers
            )
            body = decompress(body, b",".join(codings).decode("latin-1"), limit, truncate=truncate, is_whole=has_end)
            if not isinstance(request, PageRequest):  # as Scrapy does; a page's headers are stored as they came
                del headers[b"Content-Encoding"]
        return body, stop

    def _signal(self, signal: object, request: Request, **facts: Any) -> StopDownload | None:
        for _, result in self.crawler.signals.send_catch_log(
            signal, request=request, spider=self.crawler.spider, **facts
        ):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                return result.value
        return None

    async def close(self) -> None:
        if self._client:
            await self._client.close()
