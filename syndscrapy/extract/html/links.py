"""Resolving the references of one page, with a cache shared by the pages of a folder."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from urllib.parse import parse_qsl, urljoin

from syndscrapy.policy.urls import WEB, resolve

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL)
# References that may keep their base's file name or query.
_NEEDS_WHOLE_BASE = re.compile(r"[\x00-\x20]|(?:[^/:]*:)?(?:[?#\x00-\x20]|$)")
_DOCUMENT_NAME = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|html?)(?:[?#]|$)", re.IGNORECASE)
_DOCUMENT_TYPE = re.compile(r"pdf|html|msword|officedocument|opendocument|ms-excel|text/plain", re.IGNORECASE)
_VIEWER = re.compile(r"view|embed|pdf", re.IGNORECASE)
_LONGEST_CACHED = 300
#: Distinct ones, on one page. They are stored in one transaction, which holds up all other pages.
MAX_LINKS = 100_000

_resolve_cached = lru_cache(maxsize=32_768)(resolve)


def refresh_target(content: str) -> str | None:
    """The reference in a Refresh header or its `<meta>`."""
    match = _REFRESH.match(content)
    return match[match.lastindex or 0].strip() or None if match else None


def embedded_documents(attributes: dict[str, str | None]) -> list[str]:
    """The references of the documents that an `embed`, `object` or `iframe` shows, itself or through a viewer."""
    kind, found = attributes.get("type") or "", []
    for reference in filter(None, map(attributes.get, ("src", "data", "data-src"))):
        address, _, query = reference.partition("#")[0].partition("?")
        if _DOCUMENT_TYPE.search(kind) or _DOCUMENT_NAME.search(address):
            found.append(reference)
        if query and _VIEWER.search(address):
            named = (value for key, value in parse_qsl(query) if key in ("file", "url", "src"))
            with suppress(ValueError):  # a malformed address
                found += [urljoin(address, value) for value in named if _DOCUMENT_NAME.search(value)]
    return found


class LinkResolver:
    """The resolver of one page's relative links."""

    def __init__(self, base: str, encoding: str) -> None:
        self._base = base
        self._encoding = encoding
        path = base.partition("#")[0].partition("?")[0]
        self._folder = path[: path.rfind("/") + 1] if base.startswith(WEB) else base
        self._known: dict[str, str | None] = {}
        self.is_cut_short = False

    def __call__(self, reference: str) -> str | None:
        """The HTTP(S) URL without its fragment, or None."""
        if reference not in self._known:
            address, mark, _ = reference.partition("#")
            if mark and (not address or address[-1] > " "):  # before a "#", spaces are not trimmed
                self._known[reference] = self(address)
            elif len(reference) > _LONGEST_CACHED or _NEEDS_WHOLE_BASE.match(reference):
                self._known[reference] = resolve(reference, self._base, self._encoding)
            else:
                self._known[reference] = _resolve_cached(reference, self._folder, self._encoding)
        return self._known[reference]

    def each(self, references: list[str]) -> list[str]:
        """The distinct URLs, in order, up to `MAX_LINKS`."""
        distinct = dict.fromkeys([reference.partition("#")[0] for reference in references])
        if any(address[-1] <= " " for address in distinct if address):  # before a "#", spaces are not trimmed
            distinct = dict.fromkeys(references)
        self.is_cut_short |= len(distinct) > MAX_LINKS
        return [url for url in dict.fromkeys(map(self, islice(distinct, MAX_LINKS))) if url]
