"""aiohttp's connections, guarded and routed. Its own proxy support has no SOCKS, and one guard for proxy and site.

This is the one module that reads aiohttp's internals, so aiohttp is pinned to the minor version that its test covers.
"""

import ssl
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.client_reqrep import ConnectionKey

from syndscrapy.errors import TooLargeError
from syndscrapy.settings.open_files import most_connections
from syndscrapy.settings.proxies import Proxy
from syndscrapy.transport.framing import ResponseReader
from syndscrapy.transport.guard import GuardedResolver, Refusal, guarded_sockets

if TYPE_CHECKING:
    from syndscrapy.transport.streams import Streams

DNS_SECONDS = 60
#: A crawl of thousands of hosts would otherwise use up the process's file descriptors.
MAX_IDLE_CONNECTIONS = 256

#: The route of the request that is about to be made.
current_proxy: ContextVar[Proxy | None] = ContextVar("syndscrapy_proxy", default=None)


class LenientProtocol(ResponseHandler):
    """An aiohttp protocol that reads malformed response headers as browsers do.

    A connection that repairs each response before aiohttp's strict parser sees it.
    """

    _reader: ResponseReader | None = None

    def set_response_params(self, **options: Any) -> None:
        self._reader = ResponseReader(expects_body=not options.get("skip_payload"), is_reused=self._reader is not None)
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        try:
            passed = self._reader.feed(data) if self._reader else data
        except TooLargeError as error:
            self.set_exception(error)
            self.abort()
            return
        if self._reader and self._reader.has_excess:
            self.force_close()
        if passed or not data:  # aiohttp calls this with nothing to resume its parser
            super().data_received(passed)

    def connection_lost(self, exc: BaseException | None) -> None:
        """aiohttp would take a reset for the end of a body that has neither a length nor chunks."""
        if exc and self._reader and self._reader.reads_until_closed and self._payload:
            self._payload.set_exception(aiohttp.ClientPayloadError("the connection broke"), exc)
        super().connection_lost(exc)


class RoutedRequest(aiohttp.ClientRequest):
    """An aiohttp request whose connection is pooled by its route as well as its host."""

    @property
    def connection_key(self) -> ConnectionKey:
        """An idle connection is reused only by its own route."""
        key, proxy = super().connection_key, current_proxy.get()
        return key._replace(proxy=proxy) if proxy else key  # type: ignore[arg-type]


class GuardedConnector(aiohttp.TCPConnector):
    """An aiohttp connector that obeys the egress policy and connects through proxies."""

    def __init__(self, refusal: Refusal, streams: "Streams") -> None:
        resolver, sockets = GuardedResolver(refusal), guarded_sockets(refusal)
        super().__init__(limit=0, resolver=resolver, socket_factory=sockets, ttl_dns_cache=DNS_SECONDS)
        self._factory = partial(LenientProtocol, loop=self._loop)  # type: ignore[assignment]
        self._streams = streams
        self._weak_dhe: set[str | None] = set()
        self._most_idle = min(MAX_IDLE_CONNECTIONS, most_connections())

    def _release(self, key: ConnectionKey, protocol: ResponseHandler, *, should_close: bool = False) -> None:
        super()._release(key, protocol, should_close=should_close)
        if len(self._conns) > 1:
            self.close_idle(keep=self._most_idle)

    def close_idle(self, keep: int = 0) -> None:
        while sum(map(len, self._conns.values())) > keep:
            for idle, _ in self._conns.pop(next(iter(self._conns))):
                idle.close()

    def _get_ssl_context(self, req: aiohttp.ClientRequest) -> ssl.SSLContext | None:
        return self._streams.tls(dhe=req.url.host not in self._weak_dhe) if req.is_ssl() else None

    async def _create_connection(self, req: aiohttp.ClientRequest, *rest: Any, **named: Any) -> ResponseHandler:
        try:
            return await self._connect(req, *rest, **named)
        except aiohttp.ClientConnectorError as error:
            if getattr(error.os_error, "reason", None) != "DH_KEY_TOO_SMALL":
                raise
        self._weak_dhe.add(req.url.host)
        return await self._connect(req, *rest, **named)

    async def _connect(self, req: aiohttp.ClientRequest, *rest: Any, **named: Any) -> ResponseHandler:
        if not (proxy := current_proxy.get()):
            return await super()._create_connection(req, *rest, **named)
        host = req.url.raw_host or ""
        opening = self._streams.to_proxy(proxy) if req.proxy else self._streams.open(host, req.port or 0, proxy)
        reader, writer = await opening
        try:
            if tls := self._get_ssl_context(req):
                await writer.start_tls(tls, server_hostname=host.rstrip("."))
            if reader.at_eof() or writer.is_closing():
                raise ConnectionResetError
        except BaseException as error:
            writer.transport.abort()
            if isinstance(error, ssl.CertificateError):
                raise aiohttp.ClientConnectorCertificateError(req.connection_key, error) from error
            if isinstance(error, OSError):
                raise aiohttp.ClientConnectorError(req.connection_key, error) from error
            raise
        protocol = self._factory()
        vars(protocol)["stream"] = writer  # which closes its transport when it is collected
        if req.proxy:
            # If a site keeps its connection open, tinyproxy hands it the next request unread, password and all.
            protocol.force_close()
        writer.transport.set_protocol(protocol)
        protocol.connection_made(writer.transport)
        return protocol
