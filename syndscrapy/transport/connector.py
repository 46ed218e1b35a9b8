"""aiohttp's connections, guarded and routed. Its own proxy support has no SOCKS, and one guard for proxy and site."""

import ssl
from contextvars import ContextVar
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.client_reqrep import ConnectionKey

from syndscrapy.settings.proxies import Proxy
from syndscrapy.transport.guard import GuardedResolver, Refusal, guarded_sockets
from syndscrapy.transport.heads import LenientProtocol
from syndscrapy.transport.streams import DNS_SECONDS, Streams

#: A crawl of thousands of hosts would otherwise use up the process's file descriptors.
MAX_IDLE_CONNECTIONS = 256

#: The route of the request that is about to be made.
current_proxy: ContextVar[Proxy | None] = ContextVar("syndscrapy_proxy", default=None)


class RoutedRequest(aiohttp.ClientRequest):
    """An aiohttp request whose connection is pooled by its route as well as its host."""

    @property
    def connection_key(self) -> ConnectionKey:
        """An idle connection is reused only by its own route."""
        key, proxy = super().connection_key, current_proxy.get()
        return key._replace(proxy=proxy) if proxy else key  # type: ignore[arg-type]


class GuardedConnector(aiohttp.TCPConnector):
    """An aiohttp connector that obeys the egress policy and connects through proxies."""

    def __init__(self, refusal: Refusal, streams: Streams) -> None:
        resolver, sockets = GuardedResolver(refusal), guarded_sockets(refusal)
        super().__init__(limit=0, ssl=streams.tls, resolver=resolver, socket_factory=sockets, ttl_dns_cache=DNS_SECONDS)
        self._factory = partial(LenientProtocol, loop=self._loop)  # type: ignore[assignment]
        self._streams = streams

    def _release(self, key: ConnectionKey, protocol: ResponseHandler, *, should_close: bool = False) -> None:
        super()._release(key, protocol, should_close=should_close)
        while len(self._conns) > 1 and sum(map(len, self._conns.values())) > MAX_IDLE_CONNECTIONS:
            for idle, _ in self._conns.pop(next(iter(self._conns))):
                idle.close()

    async def _create_connection(self, req: aiohttp.ClientRequest, *rest: Any, **named: Any) -> ResponseHandler:
        if not (proxy := current_proxy.get()):
            return await super()._create_connection(req, *rest, **named)
        host = req.url.raw_host or ""
        opening = self._streams.to_proxy(proxy) if req.proxy else self._streams.open(host, req.port or 0, proxy)
        reader, writer = await opening
        try:
            if req.is_ssl():
                await writer.start_tls(self._streams.tls, server_hostname=host.rstrip("."))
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
