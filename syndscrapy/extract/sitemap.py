"""The URLs that a sitemap, a sitemap index or a feed lists.

No XML parser is used. Strict ones stop at a bare `&`, and libxml2's recovery corrupts the URLs that follow one.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from syndscrapy.extract.sitemap_text import (
    MAX_SITEMAP_BYTES,
    PIECE,
    NotASitemapError,
    SitemapError,
    text_of,
    without_sections,
)
from syndscrapy.policy.urls import WEB, resolve

__all__ = ["MAX_SITEMAP_BYTES", "MAX_SITEMAP_URLS", "Listed", "NotASitemapError", "SitemapError", "read_sitemap"]

MAX_SITEMAP_URLS = 500_000

_ATTRIBUTES = r"""(?=[\s/>])((?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>"""
_ROOT = re.compile(
    rf"<(?:!doctype\s++html\b|(?:html|head|body)[\s>]|([\w.-]++:)?(urlset|sitemapindex|rss|rdf|feed){_ATTRIBUTES})",
    re.IGNORECASE,
)
_DECLARATION = re.compile(r"<!(?:doctype|entity)\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'))?""")
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6}));")
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_LINE_END = re.compile(r"[\r\n]")
_PARTIAL_DATE = re.compile(r"[12][0-9]{3}(?:-(?:0[1-9]|1[0-2]))?")


class Listed(NamedTuple):
    url: str
    #: ISO 8601, as precise as the document was.
    last_modified: str | None
    is_sitemap: bool


class _Format(NamedTuple):
    """Element names, in lower case."""

    entries: tuple[str, ...]
    locations: tuple[str, ...]
    #: Best first.
    dates: tuple[str, ...]
    #: Within an entry, these describe something else.
    foreign: tuple[str, ...]


_SITEMAP = _Format(("url", "sitemap"), ("loc",), ("lastmod",), ("image", "video"))
_FEED = _Format(
    ("item", "entry"),
    ("link", "guid"),
    ("updated", "atom:updated", "modified", "pubdate", "dc:date", "published"),
    ("source", "content", "image"),
)


def read_sitemap(body: bytes, url: str) -> Iterator[Listed]:
    """What the document at `url` lists, in order.

    If it is refused, cut off or over a bound, `SitemapError` follows all that could be read.
    """
    listed = _read(text_of(body), url)
    yield from islice(listed, MAX_SITEMAP_URLS)
    if next(listed, None):
        raise SitemapError(f"it lists over {MAX_SITEMAP_URLS:,} URLs")


def _read(pieces: Iterator[str], url: str) -> Iterator[Listed]:
    pieces, head, root = without_sections(pieces), "", None
    # Servers put blank lines, and even their own warnings, before the root.
    for piece in pieces:
        head = (head + piece).lstrip("\ufeff \t\r\n")
        if (root := _ROOT.search(head)) or len(head) >= PIECE or head[:8].lower().startswith(WEB):
            break
    if root and not root[2]:
        raise NotASitemapError("it is an HTML page")
    if _DECLARATION.search(head, 0, root.start() if root else len(head)):
        raise SitemapError("it declares a DTD or entities")
    if root:
        yield from _entries(chain([head[root.end() :]], pieces), root, url)
        return
    lines = _lines(chain([head], pieces))
    if head.startswith("<") or not (first := next(lines, None)):
        raise NotASitemapError("it is not a sitemap or feed" if head else "it is blank")
    yield first
    yield from lines


def _lines(pieces: Iterable[str]) -> Iterator[Listed]:
    rest = ""
    for piece in chain(pieces, "\n"):
        *lines, rest = _LINE_END.split(rest[:PIECE] + piece)
        for line in lines:
            line = line.lstrip("\ufeff \t").partition("\t")[0]
            if line[:8].lower().startswith(WEB) and len(line) < PIECE and (url := _resolved(line, None)):
                yield Listed(url, None, False)


def _tags(pieces: Iterable[str], prefix: str, names: Iterable[str]) -> Iterator[list[tuple[str, str, str, str]]]:
    """Batches of the tags with these names: a slash if it closes, its name, its attributes and the text after it."""
    tag = re.compile(rf"<(/?)(?:{re.escape(prefix)})?({'|'.join(names)}){_ATTRIBUTES}([^<]*+)", re.IGNORECASE)
    rest = ""
    for piece in pieces:
        text = rest + piece
        last = max(text.rfind("<"), 0)
        yield tag.findall(text, 0, last)
        rest = text[last:] if len(text) - last < PIECE else ""
    # Text that runs to the very end may be half of a URL.
    yield [(slash, name, attributes, "") for slash, name, attributes, _ in tag.findall(rest)]


def _entries(pieces: Iterable[str], root: re.Match[str], url: str) -> Iterator[Listed]:
    kind = root[2].lower()
    names = _SITEMAP if kind in ("urlset", "sitemapindex") else _FEED
    base = _base(root[3], url)
    entry: dict[str, str] = {}
    skipping, whole = "", root[3].endswith("/")

    def finished() -> Iterator[Listed]:
        reference = entry.get("loc") or entry.get("link") or entry.get("stand-in")
        if reference and (target := _resolved(_unescaped(reference), entry.get("base", base))):
            modified = next(filter(None, (_iso_date(entry[name]) for name in names.dates if name in entry)), None)
            yield Listed(target, modified, kind == "sitemapindex" or entry.get("kind") == "sitemap")

    try:
        for slash, name, attributes, text in chain.from_iterable(_tags(pieces, root[1] or "", chain(*names, [kind]))):
            name = name.lower()
            if name in names.entries or name == kind:
                if entry:
                    yield from finished()
                entry, skipping, whole = {}, "", name == kind and bool(slash)
                if not slash:
                    entry["kind"] = name
                    if attributes:
                        entry["base"] = _base(attributes, base)
                    _stand_in(entry, text)
            elif slash or skipping:
                if slash and name == skipping:
                    skipping = ""
            elif name in names.foreign:
                skipping = "" if attributes.endswith("/") else name
            elif not entry:
                if name == "loc":  # with no entry around it
                    entry["loc"] = text.strip()
                    yield from finished()
                    entry = {}
            elif name == "guid":
                _stand_in(entry, text)
            elif name == "link" and "href" in attributes:
                link = _attributes(attributes)
                if link.get("rel", "alternate").lower() == "alternate" and name not in entry:
                    entry[name], entry["base"] = link.get("href", ""), _base(attributes, entry.get("base", base))
            elif name not in entry:
                entry[name] = text.strip()
    except SitemapError:
        yield from finished()
        raise
    yield from finished()
    if not whole:
        raise SitemapError("it is cut off")


def _stand_in(entry: dict[str, str], text: str) -> None:
    """An absolute URL in an entry's own text or its `guid` serves if nothing better comes."""
    if (text := text.strip()).startswith(WEB):
        entry["stand-in"] = text


def _attributes(source: str) -> dict[str, str]:
    return {name.lower(): double or single for name, double, single in _ATTRIBUTE.findall(source)}


def _base(attributes: str, outer: str) -> str:
    return (
        "xml:base" in attributes and _resolved(_unescaped(_attributes(attributes).get("xml:base", "")), outer)
    ) or outer


def _character(reference: re.Match[str]) -> str:
    if reference[1]:
        return _NAMED[reference[1]]
    code = int(reference[2]) if reference[2] else int(reference[3], 16)
    return chr(code) if 0 < code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"


def _unescaped(text: str) -> str:
    """Not `html.unescape`, which would read the `&copy=1` of a query as a character."""
    return _REFERENCE.sub(_character, text) if "&" in text else text


def _resolved(reference: str, base: str | None) -> str | None:
    return resolve(reference if reference.isascii() else reference.translate(_STRAY_BYTES).strip(), base)


def _iso_date(text: str) -> str | None:
    return _parsed_date(_unescaped(text)) if len(text) < 100 else None


@lru_cache(maxsize=256)
def _parsed_date(text: str) -> str | None:
    with suppress(ValueError):
        moment = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text.upper())
        return moment.isoformat()
    with suppress(ValueError, OverflowError, IndexError):
        return parsedate_to_datetime(text).isoformat()
    return text if _PARTIAL_DATE.fullmatch(text) else None
