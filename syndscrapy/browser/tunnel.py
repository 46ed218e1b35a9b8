"""A SOCKS5 proxy on loopback (RFC 1928), which is the browser's only way out.

Request interception misses WebSockets, workers and preconnects. Nothing that opens a connection misses a proxy.
"""

import asyncio
import re
import socket
from contextlib import suppress

from syndscrapy.browser.protocol import Connect
from syndscrapy.errors import FetchError, TooLargeError

#: All that a page loads may be this many times the limit for its own body, or the default limit if that is more.
TRAFFIC_FACTOR = 10
MAX_FAILURES = 1000

_NO_LOGIN = b"\x05\x00"
_CONNECT = b"\x05\x01\x00"
_GRANTED, _REFUSED = (b"\x05" + code + b"\x00\x01" + bytes(6) for code in (b"\x00", b"\x02"))
_IPV4, _NAME = 1, 3
#: Services that Chromium calls by itself whatever its flags say. The first would be told of every form on a page.
_CHROMIUMS_OWN = re.compile(
    r"(?:content-autofill|optimizationguide-pa|passwordsleakcheck-pa|safebrowsing|update|chromewebstore)"
    r"\.googleapis\.com|(?:android\.clients|clients[24]|mtalk|sb-ssl)\.google\.com|.+\.gvt[12]\.com"
)


def traffic_allowance(max_body_bytes: int) -> int:
    return TRAFFIC_FACTOR * max(max_body_bytes, 10 * 2**20)


async def _read_target(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    await reader.readexactly((await reader.readexactly(2))[1])
    writer.write(_NO_LOGIN)
    if await reader.readexactly(3) != _CONNECT:
        raise ValueError("not a SOCKS5 CONNECT")
    (kind,) = await reader.readexactly(1)
    if kind == _NAME:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
    else:
        family, size = (socket.AF_INET, 4) if kind == _IPV4 else (socket.AF_INET6, 16)
        host = socket.inet_ntop(family, await reader.readexactly(size))
    return host.strip("[]"), int.from_bytes(await reader.readexactly(2))


class Tunnel:
    """A SOCKS5 proxy on loopback that checks each of the browser's connections.

    Refuses everything, except between `admit` and `cut`.
    """

    _server: asyncio.Server

    def __init__(self) -> None:
        #: Why each host could not be reached, since `cut`. The latest is last.
        self.failures: dict[str, FetchError] = {}
        #: Bytes that may still pass.
        self.allowance = 0
        self._connect: Connect | None = None
        self._connections: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)

    def as_proxy(self) -> dict[str, str]:
        """For Playwright. Without that bypass rule, Chromium goes round its proxy for loopback and link-local hosts."""
        return {"server": f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}", "bypass": "<-loopback>"}

    def admit(self, connect: Connect, allowance: int) -> None:
        self._connect, self.allowance = connect, allowance

    def check_allowance(self, allowance: int) -> None:
        if self.allowance < 0:
            raise TooLargeError(f"its scripts loaded more than {allowance:,} bytes; --max-body-bytes allows more")

    async def cut(self) -> None:
        self._connect, self.failures = None, {}
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def close(self) -> None:
        self._server.close()
        await self.cut()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if not self._connect:
            writer.close()
            return
        connection = asyncio.ensure_future(self._serve(self._connect, reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, connect: Connect, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, ValueError):
            host, port = await _read_target(reader, writer)
            if _CHROMIUMS_OWN.fullmatch(host):
                return
            self.failures.pop(host, None)
            try:
                far_reader, far_writer = await connect(host, port)
            except FetchError as error:
                self.failures[host] = error
                if len(self.failures) > MAX_FAILURES:
                    del self.failures[next(iter(self.failures))]
                writer.write(_REFUSED)
                return
            try:
                writer.write(_GRANTED)
                await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))
            finally:
                far_writer.transport.abort()

    async def _copy(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            while self.allowance >= 0 and (chunk := await source.read(2**16)):
                self.allowance -= len(chunk)
                sink.write(chunk)
                await sink.drain()
        sink.close()
