"""Which addresses a crawl may connect to.

The tables follow IANA's special-purpose registries. `ipaddress.is_global` is not used, as its answers differ between
Python's patch releases and it overlooks IPv4 addresses carried inside IPv6 ones.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from syndscrapy.policy.urls import hostname_of
from syndscrapy.settings.config import CrawlConfig

Address = IPv4Address | IPv6Address
Networks = tuple[IPv4Network | IPv6Network, ...]


def _networks(cidrs: Iterable[str]) -> Networks:
    return tuple(map(ip_network, cidrs))


def _within(address: Address, networks: Networks) -> bool:
    return any(address in network for network in networks)


_NOT_GLOBAL = _networks(
    [
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "168.63.129.16/32",  # public by number, but inside Azure it is the host's own agent
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
        "2001::/23",  # with Teredo
        "2001:db8::/32",
        "3fff::/20",
    ]
)
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_IPV6 = (IPv6Network("2000::/3"), _NAT64)
_ISATAP = (0x0000_5EFE, 0x0200_5EFE)


def _carried(address: IPv6Address) -> Iterator[IPv4Address]:
    if address.sixtofour:
        yield address.sixtofour
    if address in _NAT64 or (int(address) >> 32) & 0xFFFF_FFFF in _ISATAP:
        yield IPv4Address(int(address) & 0xFFFF_FFFF)


def is_global(address: Address) -> bool:
    if _within(address, _NOT_GLOBAL):
        return False
    return address.version == 4 or (_within(address, _GLOBAL_IPV6) and all(map(is_global, _carried(address))))


def parse_address(host: str) -> Address | None:
    """The address that `host` spells, with an IPv4-mapped one unwrapped; None for a name."""
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return (address.ipv4_mapped if address.version == 6 else None) or address


class EgressPolicy:
    """The rule for which IP addresses a crawl may connect to."""

    def __init__(self, config: CrawlConfig) -> None:
        self._allow_all = config.allow_private_networks
        self._allowed = _networks(config.allow_network)
        self._only = _networks(config.only_network)
        self._offline = bool(self._only) and all(network.is_loopback for network in self._only)
        self.refusal = lru_cache(maxsize=4096)(self._refusal)

    def _refusal(self, host: str, configured: bool = False) -> str | None:
        """Why `host` is refused, or None. A name that passes must still have its addresses checked.

        A `configured` host, such as a proxy, is the user's own choice and may be private.
        """
        address = parse_address(host)
        if address is None:
            if self._offline and host.lower().rstrip(".") != "localhost":
                return f"{host} is not looked up, as --only-network allows only loopback"
        elif self._only and not _within(address, self._only):
            return f"{address} is outside --only-network {','.join(map(str, self._only))}"
        elif not (configured or self._allow_all or is_global(address) or _within(address, self._allowed)):
            return f"{address} is not a public address; allow it with --allow-network or --allow-private-networks"
        return None


def is_secure(url: str) -> bool:
    """Whether browsers count the URL as secure. Loopback is, even without TLS."""
    if url.startswith("https:") or (host := hostname_of(url)) == "localhost" or host.endswith(".localhost"):
        return True
    address = parse_address(host)
    return bool(address and address.is_loopback)
