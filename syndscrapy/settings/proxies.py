"""A proxy's address, as people and vendors write it."""

import re
from base64 import b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote, unquote

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_HOST = r"(?P<host>[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*\.?|\[[0-9A-Fa-f]*:[0-9A-Fa-f:.]+\])"
_URL = re.compile(rf"(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?{_HOST}(?::(?P<port>[0-9]{{1,5}}))?/?")
_VENDORS = re.compile(rf"{_HOST}:(?P<port>[0-9]{{1,5}}):(?P<user>[^:]+):(?P<password>.*)")


@dataclass(frozen=True)
class Proxy:
    """A proxy's address and credentials."""

    scheme: str
    host: str
    port: int
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    #: A Proxy-Authorization header that came with a request, for a proxy with no login of its own.
    header: str = field(default="", repr=False)

    def __str__(self) -> str:
        return authority(self.host, self.port)

    @property
    def speaks_http(self) -> bool:
        return self.scheme in ("http", "https")

    @property
    def authorization(self) -> str:
        if not (self.user or self.password):
            return self.header
        return "Basic " + b64encode(f"{self.user}:{self.password}".encode(errors="surrogateescape")).decode()

    @property
    def url(self) -> str:
        """With the login, and so never to be shown."""
        login = ":".join(quote(part, safe="", errors="surrogateescape") for part in (self.user, self.password))
        return f"{self.scheme}://{'' if login == ':' else login + '@'}{self}"


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@lru_cache(maxsize=256)
def parse_proxy(text: str) -> Proxy:
    """Raises `ValueError`, whose message never repeats the text, as that may hold a password."""
    match = re.match(r"([A-Za-z][A-Za-z0-9]{0,9})://", text := text.strip())
    scheme, rest = (match[1].lower(), text[match.end() :]) if match else ("http", text)
    if scheme not in _PORTS:
        raise ValueError(f"{scheme}:// proxies are not supported; use http, https, socks5 or socks5h")
    parts = _URL.fullmatch(rest)
    if parts and (match or parts["port"]):
        user, password = (unquote(parts[name] or "", errors="surrogateescape") for name in ("user", "password"))
    elif parts := _VENDORS.fullmatch(rest):
        user, password = parts["user"], parts["password"]
    else:
        raise ValueError("a proxy must look like http://user:password@host:port, host:port or host:port:user:password")
    proxy = Proxy(scheme, parts["host"].strip("[]").lower(), int(parts["port"] or _PORTS[scheme]), user, password)
    if not 0 < proxy.port < 65536:
        raise ValueError("a proxy's port must be from 1 to 65535")
    if not proxy.speaks_http and any(len(part.encode(errors="surrogateescape")) > 255 for part in (user, password)):
        raise ValueError("SOCKS5 allows 255 bytes each for the user name and the password")
    return proxy
