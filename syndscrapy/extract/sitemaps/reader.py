"""The URLs that a sitemap, a sitemap index or a feed lists.

No XML parser is used. Strict ones stop at a bare `&`, and libxml2's recovery corrupts the URLs that follow one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from syndscrapy.extract.sitemaps.dates import iso_date
from syndscrapy.extract.sitemaps.text import (
    MAX_SITEMAP_BYTES,
    PIECE,
    NotASitemapError,
    SitemapError,
    text_of,
    without_sections,
)
from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.urls import MAX_URL_LENGTH, WEB, origin_of, resolve

__all__ = ["MAX_SITEMAP_BYTES", "MAX_SITEMAP_URLS", "Listed", "NotASitemapError", "SitemapError", "read_sitemap"]

MAX_SITEMAP_URLS = 500_000

_ATTRIBUTES = r"""(?=[\s/>])((?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+)>"""
_ROOT = lazy_pattern(
    rf"<(?:!doctype\s++html\b|(?:html|head|body)[\s>]|([\w.-]++:)?(urlset|sitemapindex|rss|rdf|feed){_ATTRIBUTES})",
    re.IGNORECASE,
)
_DECLARATION = lazy_pattern(r"<!(?:doctype|entity)\b", re.IGNORECASE)
_ATTRIBUTE = lazy_pattern(r"""([^\s=]++)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'))?""")
_REFERENCE = lazy_pattern(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6}));")
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_LINE_END = lazy_pattern(r"[\r\n]")


class Listed(NamedTuple):
    """One URL in a sitemap or feed."""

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


def _tags(pieces: Iterable[str], prefix: str, names: _Format, root: str) -> Iterator[list[tuple[str, str, str, str]]]:
    """Batches of the tags that matter: the name if it closes, or else its name, attributes and the text after it."""
    containers = "|".join([*names.entries, *names.foreign, root])
    opening = "|".join([*names.locations, *names.dates, containers])
    prefix = f"(?:{re.escape(prefix)})?" if prefix else ""
    tag = re.compile(rf"<(?:/{prefix}({containers})\s*+>|{prefix}({opening}){_ATTRIBUTES}([^<]*+))", re.I | re.ASCII)
    rest = ""
    for piece in pieces:
        text = rest + piece
        last = max(text.rfind("<"), 0)
        yield tag.findall(text, 0, last)
        rest = text[last:] if len(text) - last < PIECE else ""
    # Text that runs to the very end may be half of a URL.
    yield [(closed, name, attributes, "") for closed, name, attributes, _ in tag.findall(rest)]


def _entries(pieces: Iterable[str], root: re.Match[str], url: str) -> Iterator[Listed]:
    kind = root[2].lower()
    names = _SITEMAP if kind in ("urlset", "sitemapindex") else _FEED
    base = _base(root[3], url)
    # Most URLs are already as the WHATWG parser would leave them, and parsing is costly.
    is_normal = re.compile(
        rf"{re.escape(origin_of(url))}(?:/(?!\.)[\w.~-]*+)++(?:\?[\w.~=&%+-]*+)?", re.ASCII
    ).fullmatch
    entry: dict[str, str] = {}
    skipping, whole = "", root[3].endswith("/")

    def finished() -> tuple[Listed, ...]:
        target: str | None = _unescaped(entry.get("loc") or entry.get("link") or entry.get("stand-in", ""))
        if not target or not (is_normal(target) or (target := _resolved(target, entry.get("base", base)))):
            return ()
        modified = None
        for name in names.dates:
            if name in entry and (modified := iso_date(_unescaped(entry[name]))):
                break
        return (Listed(target, modified, kind == "sitemapindex" or entry.get("kind") == "sitemap"),)

    try:
        for closed, name, attributes, text in chain.from_iterable(_tags(pieces, root[1], names, kind)):
            name = (name or closed).lower()
            if name in names.entries or name == kind:
                if entry:
                    yield from finished()
                entry, skipping, whole = {}, "", bool(closed) and name == kind
                if not closed and name != kind:
                    entry["kind"] = name
                    if attributes:
                        entry["base"] = _base(attributes, base)
                    if "://" in text:
                        _stand_in(entry, text)
            elif closed or skipping:
                if closed and name == skipping:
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
    base = "xml:base" in attributes and _resolved(_unescaped(_attributes(attributes).get("xml:base", "")), outer)
    if base and len(base) > MAX_URL_LENGTH:  # every entry would repeat it
        raise SitemapError(f"its xml:base is over {MAX_URL_LENGTH:,} characters")
    return base or outer


def _character(reference: re.Match[str]) -> str:
    if reference[1]:
        return _NAMED[reference[1]]
    code = int(reference[2]) if reference[2] else int(reference[3], 16)
    return chr(code) if 0 < code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"


def _unescaped(text: str) -> str:
    """Not `html.unescape`, which would read the `&copy=1` of a query as a character."""
    if "&" not in text:
        return text
    return text.replace("&amp;", "&") if text.count("&") == text.count("&amp;") else _REFERENCE.sub(_character, text)


def _resolved(reference: str, base: str | None) -> str | None:
    return resolve(reference if reference.isascii() else reference.translate(_STRAY_BYTES).strip(), base)
