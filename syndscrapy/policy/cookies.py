"""Cookies as browsers keep them (RFC 6265), and the health of a jar."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache

from syndscrapy.policy.domains import is_public_suffix
from syndscrapy.policy.egress import is_secure, parse_address
from syndscrapy.policy.proxy_routes import BANS
from syndscrapy.policy.retry import is_retryable
from syndscrapy.policy.urls import hostname_of, split

MAX_COOKIE_BYTES = 4096
MAX_COOKIES_PER_DOMAIN = 180
RETIRING_SCORE = 3
USES_WHEN_ROTATING = 50

CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_PARTS = {
    "time": r"(\d\d?):(\d\d?):(\d\d?)(?!\d)",
    "day": r"\d\d?(?!\d)",
    "month": "|".join(_MONTHS),
    "year": r"\d{2,4}(?!\d)",
}


@dataclass(frozen=True)
class Cookie:
    """One cookie, with the attributes that decide where it is sent."""

    name: str
    value: str
    #: With a leading dot it reaches subdomains too. Browsers' own APIs write it the same way.
    domain: str
    path: str = "/"
    #: Seconds since the epoch; None for a session cookie, which lasts as long as its crawl.
    expires: float | None = None
    secure: bool = False
    http_only: bool = False
    #: It came from the user's file.
    supplied: bool = False

    def __str__(self) -> str:
        return f"{self.name}={self.value}" if self.name else self.value

    @property
    def slot(self) -> tuple[str, str]:
        """A domain holds one cookie in each."""
        return self.name, self.path

    def is_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now

    def is_for(self, url: str) -> bool:
        """Whether the URL's scheme and path suit it. Its host is a matter of `domains_of`."""
        path = split(url)[2] or "/"
        is_under = path == self.path or path.startswith(self.path.removesuffix("/") + "/")
        return is_under and (not self.secure or is_secure(url))


def received_text(value: bytes) -> str:
    """A header's bytes as text."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


@lru_cache(maxsize=4096)
def domains_of(host: str) -> tuple[str, ...]:
    """Every `Cookie.domain` that reaches the host, its own first."""
    if parse_address(host):
        return (host,)
    labels = host.split(".")
    return (host, *("." + ".".join(labels[start:]) for start in range(max(len(labels) - 1, 1))))


def parse_set_cookie(line: str, url: str, now: float) -> Cookie | None:
    """None for a cookie that a browser would refuse."""
    pair, *rest = line.split(";")
    name, value = (part.strip(" \t") for part in (pair.split("=", 1) if "=" in pair else ("", pair)))
    if not (name or value) or CONTROL.search(pair):
        return None
    given = {key.strip().lower(): text.strip() for key, _, text in (part.partition("=") for part in rest)}
    domain = host = hostname_of(url)
    if wanted := given.get("domain", "").lower().removeprefix("."):
        if wanted != host and "." + wanted not in domains_of(host):
            return None
        if not parse_address(host) and not is_public_suffix(wanted):
            domain = "." + wanted
        elif wanted != host:
            return None
    path = given.get("path", "")
    if not path.startswith("/"):
        path = split(url)[2].rpartition("/")[0] or "/"
    if re.fullmatch(r"-?[0-9]+", age := given.get("max-age", "")):
        expires: float | None = now + max(-1, min(float(age), 2**32))
    else:
        expires = _moment(given.get("expires", ""))
    return Cookie(name, value, domain, path, expires, "secure" in given, "httponly" in given)


def _moment(date: str) -> float | None:
    """The lenient reading of RFC 6265, section 5.1.1."""
    found: dict[str, re.Match[str]] = {}
    for token in re.findall(r"[0-9a-z:]+", date[:200].lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := re.match(pattern, token)):
                found[part] = match
                break
    try:
        year, (hour, minute, second) = int(found["year"][0]), map(int, found["time"].groups())
        year += 2000 if year < 70 else 1900 if year < 100 else 0
        month = _MONTHS.index(found["month"][0]) + 1
        return datetime(year, month, int(found["day"][0]), hour, minute, second, tzinfo=UTC).timestamp()
    except (KeyError, ValueError):
        return None


def cookie_header(cookies: list[Cookie]) -> str:
    return "; ".join(map(str, sorted(cookies, key=lambda cookie: -len(cookie.path))))


@dataclass(frozen=True)
class JarHealth:
    """A cookie jar's score, which says when to start a new session."""

    score: float = 0
    #: Counted only while proxies rotate.
    uses: int = 0
    #: How many jars were retired before this one.
    generation: int = 0

    def after(self, status: int | None, *, rotating: bool) -> "JarHealth":
        """`status` is None if there was no answer. A higher generation in the result retires the jar."""
        is_error = status is None or is_retryable(status)
        score, uses = self.score + 1 if is_error else max(self.score - 0.5, 0), self.uses + rotating
        if status in BANS or score >= RETIRING_SCORE or uses >= USES_WHEN_ROTATING:
            return JarHealth(generation=self.generation + 1)
        return JarHealth(score, uses, self.generation)
