"""Media types: what a response is, and whether its body is wanted."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

HTML = ("text/html", "application/xhtml+xml")

_MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)", re.ASCII)
_UNKNOWN = ("unknown/unknown", "application/unknown")
_MARKUP = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
    rb"<(?:!--|(?:!doctype\s+html|html|head|body|title|meta|script|style|iframe|table|font|div|h1|br|a|b|p)[\s>])",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)
def declared_type(content_type: str | None) -> str | None:
    match = _MEDIA_TYPE.match(content_type or "")
    return match[1].lower() if match and match[1].lower() not in _UNKNOWN else None


def media_type(content_type: str | None, body: bytes) -> str | None:
    """The declared type. As in a browser, only a response without one may turn out to be HTML."""
    return declared_type(content_type) or ("text/html" if _MARKUP.match(body, 0, 2048) else None)


def is_json(media: str | None) -> bool:
    return media is not None and media.endswith(("/json", "+json"))


def is_text(media: str | None) -> bool:
    return media is not None and (media.startswith("text/") or media.endswith(("/xml", "+xml", "json", "javascript")))


@lru_cache(maxsize=256)
def is_wanted(content_type: str | None, patterns: Sequence[str]) -> bool:
    media = declared_type(content_type)
    return media is None or any(fnmatchcase(media, pattern) for pattern in patterns)
