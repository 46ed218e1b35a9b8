"""Sockets that can reach only what the egress policy allows. The address checked is the address connected to."""

import errno
import socket
from collections.abc import Callable

from aiohttp import AddrInfoType, TCPConnector, ThreadedResolver
from aiohttp.abc import ResolveResult

from syndscrapy.policy.egress import parse_address

#: Gives the reason to refuse a name or an address, or None.
Refusal = Callable[[str], str | None]


class RefusedAddressError(OSError):
    """The error for an address that the egress policy forbids.

    An `OSError`, as only those pass unchanged through aiohttp's connection attempts.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(errno.EACCES, reason)


class GuardedResolver(ThreadedResolver):
    """A DNS resolver that gives only the addresses that the egress policy allows."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__()
        self._refusal = refusal

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if reason := self._refusal(host):
            raise RefusedAddressError(reason)
        try:
            found = await super().resolve(host, port, family)
        except UnicodeError:
            raise socket.gaierror(socket.EAI_NONAME, "not a valid host name") from None
        allowed = [result for result in found if not self._refusal(result["host"])]
        if found and not allowed:
            first = min(found, key=lambda result: result["family"])
            raise RefusedAddressError(f"{host}: {self._refusal(first['host'])}")
        return allowed


def guarded_sockets(refusal: Refusal) -> Callable[[AddrInfoType], socket.socket]:
    def open_socket(info: AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = info
        host = str(address[0])
        if reason := refusal(host) if parse_address(host) else f"{host} is not a plain IP address":
            raise RefusedAddressError(reason)
        return socket.socket(family, kind, protocol)

    return open_socket


def guarded_connector(refusal: Refusal, *, verify: bool) -> TCPConnector:
    """For requests that are no part of a crawl, and so take no route."""
    return TCPConnector(ssl=verify, resolver=GuardedResolver(refusal), socket_factory=guarded_sockets(refusal))
