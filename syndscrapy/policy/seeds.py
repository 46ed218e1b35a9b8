"""Seeds as people type them."""

import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from syndscrapy.errors import UsageError
from syndscrapy.policy.urls import MAX_URL_LENGTH, absolute, hostname_of, origin_of, resolve, route_of
from syndscrapy.settings.sources import json_list

MAX_SEEDS = 1_000_000

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):(?!\d+(?:[/?#]|$))")  # not the colon of host:port
_HOSTNAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*\.?|[0-9a-f]*:[0-9a-f:]+")
_CREDENTIALS = re.compile(r"(?<=//)([^/?#]*)@")


def seed_url(text: str) -> str:
    """The URL that `text` means. Without a scheme, that is https."""
    text = text.strip()
    shown = repr(_CREDENTIALS.sub("", text, 1)[:100])
    if not (scheme := _SCHEME.match(text)):
        text = "https://" + text.removeprefix("//")
    elif scheme[1].lower() not in ("http", "https"):
        raise UsageError(f"{shown} cannot be crawled: only http and https URLs can")
    url = None if text.startswith("https:///") else resolve(text)
    if not url or not _HOSTNAME.fullmatch(hostname_of(url)) or hostname_of(url) in ("http", "https"):
        raise UsageError(f"{shown} is not an http or https URL")
    if "#" in text:
        url += route_of(absolute(text) or "")
    if len(url) > MAX_URL_LENGTH:
        raise UsageError(f"{shown} is longer than {MAX_URL_LENGTH:,} characters")
    return url


def split_seeds(text: str) -> list[str]:
    """Seeds in one argument: a JSON array, or comma-separated. A comma inside a path or query stays there."""
    if (listed := json_list(text)) is not None:
        return listed
    seeds: list[str] = []
    for part in text.split(","):
        in_path = seeds and "/" in seeds[-1].replace("://", "", 1)
        if in_path and not re.match(r"\s|https?://", part, re.IGNORECASE):
            seeds[-1] += "," + part
        elif part.strip():
            seeds.append(part.strip())
    return seeds


@dataclass(frozen=True)
class Seeds:
    """A crawl's start URLs, and the logins that were written in them."""

    urls: list[str] = field(default_factory=list)
    #: The Authorization header of each origin whose seed held `user:password@`, which so stays out of records.
    logins: dict[str, str] = field(default_factory=dict, repr=False)


def parse_seeds(texts: Iterable[str]) -> Seeds:
    urls: dict[str, None] = {}
    logins = {}
    for text in texts:
        url = seed_url(text)
        if login := _CREDENTIALS.match(url, url.index("//") + 2):
            user, _, password = login[1].partition(":")
            logins[origin_of(url)] = "Basic " + b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
            url = url[: login.start()] + url[login.end() :]
        urls[url] = None
        if len(urls) > MAX_SEEDS:
            raise UsageError(f"a crawl takes at most {MAX_SEEDS:,} seeds")
    if not urls:
        raise UsageError("there is nothing to fetch: give at least one URL")
    return Seeds(list(urls), logins)
