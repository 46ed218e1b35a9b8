"""Asking a proxy for a tunnel, and telling a proxy's own answers from a site's."""

import re
from asyncio import StreamReader, StreamWriter
from collections.abc import Mapping

from syndscrapy.core.failures import CannotConnectError, ProxyError, ProxyLoginError
from syndscrapy.policy.egress import parse_address
from syndscrapy.settings.proxies import Proxy, authority

#: The replies of RFC 1928, section 6.
_SOCKS_REPLIES = {
    1: "general failure",
    2: "its rules forbid it",
    3: "network unreachable",
    4: "host unreachable",
    5: "connection refused",
    6: "timed out",
}


def _login_refused(proxy: Proxy, answer: str) -> ProxyLoginError:
    wish = "refused the user name and password" if proxy.authorization else "wants a user name and password"
    return ProxyLoginError(f"the proxy {proxy} {wish} ({answer})")


def _unreached(proxy: Proxy, target: str, answer: str) -> CannotConnectError:
    """Either of the two may be at fault."""
    return CannotConnectError(f"the proxy {proxy} did not connect to {target} ({answer})", unanswered=True)


def _refusal(proxy: Proxy, target: str, status: int) -> Exception:
    # tinyproxy answers a wrong password with 401.
    if status in (401, 407):
        return _login_refused(proxy, f"HTTP {status}")
    return _unreached(proxy, target, f"HTTP {status}")


def check_forwarded(proxy: Proxy, target: str, status: int, headers: Mapping[str, str]) -> None:
    """Raises if the answer is the proxy's own error page, which must not become the page's record."""
    if status >= 400 and (
        status == 407
        or "X-Squid-Error" in headers
        or "error=" in headers.get("Proxy-Status", "").rpartition(",")[2]  # RFC 9209: the nearest proxy comes last
        or headers.get("Server", "").startswith("tinyproxy")
    ):
        raise _refusal(proxy, target, status)


async def http_tunnel(reader: StreamReader, writer: StreamWriter, proxy: Proxy, host: str, port: int) -> None:
    target = authority(host, port)
    login = f"Proxy-Authorization: {' '.join(proxy.authorization.split())}\r\n" if proxy.authorization else ""
    writer.write(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n".encode("latin-1"))
    start = await reader.readexactly(5)
    if start != b"HTTP/" or not (line := re.match(rb"\S+ +([0-9]{3})", await reader.readline())):
        raise ProxyError(f"the proxy {proxy} does not speak HTTP; if it is a SOCKS proxy, write socks5://")
    if not line[1].startswith(b"2"):
        raise _refusal(proxy, target, int(line[1]))
    while (await reader.readuntil(b"\n")).strip():
        pass


async def socks_greeting(reader: StreamReader, writer: StreamWriter, proxy: Proxy) -> None:
    has_login = bool(proxy.user or proxy.password)
    writer.write(b"\5\2\0\2" if has_login else b"\5\1\0")
    version, method = await reader.readexactly(2)
    if version != 5:
        raise ProxyError(f"the proxy {proxy} does not speak SOCKS5; if it is an HTTP proxy, write http://")
    if method == 2 and has_login:
        writer.write(b"\1" + _counted(proxy.user) + _counted(proxy.password))
        method = (await reader.readexactly(2))[1]
    if method:
        raise _login_refused(proxy, "SOCKS5")


async def socks_tunnel(reader: StreamReader, writer: StreamWriter, proxy: Proxy, host: str, port: int) -> None:
    address = parse_address(host)
    where = (b"\1" if address.version == 4 else b"\4") + address.packed if address else b"\3" + _counted(host)
    writer.write(b"\5\1\0" + where + port.to_bytes(2))
    _, reply, _, kind = await reader.readexactly(4)
    if reply:
        raise _unreached(proxy, authority(host, port), _SOCKS_REPLIES.get(reply, f"SOCKS5 reply {reply}"))
    await reader.readexactly(({1: 4, 4: 16}.get(kind) or (await reader.readexactly(1))[0]) + 2)


def _counted(text: str) -> bytes:
    data = text.encode(errors="surrogateescape")
    return bytes([len(data)]) + data
