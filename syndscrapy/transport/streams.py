"""TCP streams under the egress policy: `await services.shared(Streams).open(host, port, proxy)`."""

import asyncio
import re
import socket
import ssl
from asyncio import StreamReader, StreamWriter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import aiohappyeyeballs
from cachetools import TTLCache

from syndscrapy.core.failures import CannotConnectError, DnsError, EgressDeniedError, ProxyError
from syndscrapy.core.services import Services
from syndscrapy.policy.egress import parse_address
from syndscrapy.settings.proxies import Proxy, authority
from syndscrapy.transport.connector import DNS_SECONDS
from syndscrapy.transport.failures import reason_of
from syndscrapy.transport.guard import GuardedResolver, Refusal, RefusedAddressError, guarded_sockets
from syndscrapy.transport.proxy_answers import http_tunnel, socks_greeting, socks_tunnel
from syndscrapy.transport.tls import tls_context

#: The longest wait to reach a proxy itself. Half the crawl's timeout applies if that is less.
PROXY_SECONDS = 10.0

Stream = tuple[StreamReader, StreamWriter]

_HOST_NAME = re.compile(r"[A-Za-z0-9_.-]{1,254}")
#: Names that mean something only inside a private network, such as the proxy's.
_INTERNAL = re.compile(r"[^.]+\.?|.*\.(?:internal|local|localhost|localdomain|lan|home|corp|intranet|arpa|svc)\.?")


@contextmanager
def _closed_on_error(writer: StreamWriter) -> Iterator[None]:
    try:
        yield
    except BaseException:
        writer.transport.abort()
        raise


class Streams:
    """A factory of TCP streams, direct or through a proxy, under the egress policy."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._addresses = TTLCache[str, list[str]](maxsize=10_000, ttl=DNS_SECONDS)

    def tls(self, *, dhe: bool = True) -> ssl.SSLContext:
        return tls_context(verify=not self._services.config.insecure, dhe=dhe)

    async def open(self, host: str, port: int, proxy: Proxy | None) -> Stream:
        """A stream to `host`, through `proxy` unless that is None. Raises `FetchError`; the caller sets any timeout."""
        if proxy:
            return await self._tunnel(await self.destination(host, proxy), port, proxy)
        try:
            return await self._connect(host, port, self._services.egress.refusal)
        except RefusedAddressError as error:
            raise EgressDeniedError(str(error.strerror)) from None
        except OSError as error:
            kind = DnsError if isinstance(error, socket.gaierror) else CannotConnectError
            raise kind(f"cannot connect to {authority(host, port)}: {reason_of(error)}", unanswered=True) from None

    async def _connect(self, host: str, port: int, refusal: Refusal, tls: ssl.SSLContext | None = None) -> Stream:
        addresses = [host]
        if not parse_address(host):
            addresses = [each["host"] for each in await GuardedResolver(refusal).resolve(host, port, socket.AF_UNSPEC)]
        elif reason := refusal(host):
            raise RefusedAddressError(reason)
        infos: list[aiohappyeyeballs.AddrInfoType] = [
            (socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port))
            for address in addresses
        ]
        sock = await aiohappyeyeballs.start_connection(
            infos, happy_eyeballs_delay=0.25, socket_factory=guarded_sockets(refusal)
        )
        return await asyncio.open_connection(sock=sock, ssl=tls, server_hostname=host if tls else None)

    async def to_proxy(self, proxy: Proxy) -> Stream:
        """The user chose the proxy, so it may stand on a private network."""
        refusal = partial(self._services.egress.refusal, configured=True)
        tls = self.tls() if proxy.scheme == "https" else None
        try:
            async with asyncio.timeout(min(PROXY_SECONDS, self._services.config.timeout / 2)):
                reader, writer = await self._connect(proxy.host, proxy.port, refusal, tls)
                with _closed_on_error(writer):
                    if not proxy.speaks_http:
                        await socks_greeting(reader, writer, proxy)
                return reader, writer
        except EOFError:
            raise ProxyError(f"the proxy {proxy} closed the connection; is it a SOCKS5 proxy?") from None
        except OSError as error:
            is_puzzled = proxy.scheme != "http" and isinstance(error, ssl.SSLError | TimeoutError)
            hint = "; if it is a plain HTTP proxy, write http://" if is_puzzled else ""
            raise ProxyError(f"cannot connect to the proxy {proxy}: {reason_of(error)}{hint}") from None

    async def _tunnel(self, host: str, port: int, proxy: Proxy) -> Stream:
        reader, writer = await self.to_proxy(proxy)
        try:
            with _closed_on_error(writer):
                await (http_tunnel if proxy.speaks_http else socks_tunnel)(reader, writer, proxy, host, port)
        except (OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            message = f"the proxy {proxy} closed the connection instead of connecting to {authority(host, port)}"
            raise CannotConnectError(message, unanswered=True) from None
        return reader, writer

    async def destination(self, host: str, proxy: Proxy) -> str:
        """What the proxy may be asked for: the host, or one of its addresses. Raises if the policy refuses it."""
        config, refusal = self._services.config, self._services.egress.refusal
        is_name = not parse_address(host)
        if reason := refusal(host) or (is_name and not _HOST_NAME.fullmatch(host) and "not a valid host name"):
            raise EgressDeniedError(reason)
        pins = proxy.scheme == "socks5" or host == "localhost"
        if not is_name or (config.allow_private_networks and not config.only_network and not pins):
            return host
        if not (addresses := await self._look_up(host)):
            if pins or config.only_network:
                raise DnsError(f"cannot find {host}, so its address cannot be checked for the proxy", unanswered=True)
            if _INTERNAL.fullmatch(host.lower()):
                raise EgressDeniedError(f"{host} is a private name; allow it with --allow-private-networks")
            return host  # some networks resolve outside names at the proxy alone
        allowed = [address for address in addresses if not refusal(address)]
        if not allowed or (allowed != addresses and not pins):  # the proxy might pick any of them
            raise EgressDeniedError(f"{host}: {next(filter(None, map(refusal, addresses)))}")
        return allowed[0] if pins else host

    async def _look_up(self, host: str) -> list[str]:
        if (addresses := self._addresses.get(host)) is None:
            try:
                infos = await asyncio.get_running_loop().getaddrinfo(host, 0, type=socket.SOCK_STREAM)
            except (OSError, UnicodeError):
                infos = []
            addresses = self._addresses[host] = [str(info[4][0]) for info in sorted(infos, key=lambda info: info[0])]
        return addresses
