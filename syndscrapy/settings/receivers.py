"""Receivers' URLs, which are secrets, and the names by which output refers to them."""

import re
from collections.abc import Iterable
from hashlib import sha256
from urllib.parse import urlsplit

#: The Apprise services whose URL names the host that is connected to. In others, that place may hold a token.
OWN_HOST_SERVICES = ("json", "jsons", "form", "forms", "xml", "xmls")

_NAME = re.compile(r"[a-z][a-z0-9]{0,19}-[0-9a-f]{8}")
_URL = re.compile(r"[A-Za-z0-9]{2,20}://[^\x00-\x1f\x7f]*")
_TIME = re.compile(r"(\d\d?)(?:[:.](\d\d))? ?([ap]m)?")


def service_of(url: str) -> str:
    return url.partition("://")[0][:20].lower()


def receiver_name(url: str) -> str:
    """Such as `discord-1a2b3c4d`. It tells receivers apart, and gives nothing away."""
    return f"{service_of(url)}-{sha256(url.encode(errors='replace')).hexdigest()[:8]}"


def receiver_host(url: str, *, port: bool = True) -> str | None:
    """Its host and port, where those are known to be no secret."""
    if service_of(url) not in OWN_HOST_SERVICES:
        return None
    try:
        parts = urlsplit(url)
        host = f"{parts.hostname}:{parts.port}" if port and parts.port else parts.hostname
    except ValueError:
        return None
    return None if url.count("@") > parts.netloc.count("@") else host  # a password may hold an unescaped slash


def checked_receiver(text: str) -> str:
    """A name passes too, for `by_name` to replace."""
    if not (_URL.fullmatch(text := text.strip()) or _NAME.fullmatch(text)):  # it may be a secret, so is not repeated
        raise ValueError("must be an Apprise URL, such as ntfy://TOPIC or tgram://TOKEN/CHAT")
    return text


def by_name(given: object, known: Iterable[str]) -> object:
    """`given` with the URL in place of each name of a `known` receiver, so that callers need not hold its secret."""
    urls = {receiver_name(url): url for url in known}
    values = [given] if isinstance(given, str) else given
    if not isinstance(values, list | tuple):
        return given
    return [urls.get(value, value) if isinstance(value, str) else value for value in values]


def checked_time_of_day(text: str) -> str:
    if match := _TIME.fullmatch(text.strip().lower()):
        hour, minute = int(match[1]), int(match[2] or 0)
        if minute < 60 and (1 <= hour <= 12 if match[3] else hour < 24):
            hour = hour % 12 + 12 * (match[3] == "pm") if match[3] else hour
            return f"{hour:02}:{minute:02}"
    raise ValueError(f"{text[:80]!r} is not a time of day such as 08:00")
