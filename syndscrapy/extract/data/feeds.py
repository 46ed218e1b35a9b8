"""RSS, Atom and JSON Feed, as a title and a list of items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape, unescape
from typing import Any

from lxml import etree

from syndscrapy.extract.data.xml import local_name, text_of, written_name

_ROOTS = ("rss", "feed", "RDF")
_ITEMS = ("item", "entry")
_BODIES = ("encoded", "content", "description", "summary")
_DATES = ("pubDate", "published", "date", "issued", "updated", "modified")
#: What is read into an item's own fields, or moves without any edit: counts of comments, views and votes.
_NO_DETAILS = frozenset(
    {*_BODIES, *_DATES, "title", "link", "guid", "id", "comments", "commentRss", "total", "community", "post-id"}
)
_EXTENSIONS = ("media", "itunes", "googleplay")
_JSON_KEYS = ("id", "url", "title", "content_html", "content_text", "summary", "date_published", "date_modified")
_MARKUP = re.compile(r"</[a-zA-Z]|<(?:p|br|img|li)\b|&#?\w+;")
_XML = "{http://www.w3.org/XML/1998/namespace}"


@dataclass(frozen=True)
class FeedItem:
    """One entry of a feed."""

    #: What stays the same when it is edited.
    identity: str
    title: str
    #: As written.
    link: str
    date: str
    html: str
    #: Everything else that it states, by name: categories, enclosures, a shop's prices.
    details: tuple[tuple[str, str], ...]

    def section(self) -> str:
        title = escape(self.title or self.link)
        heading = f'<a href="{escape(self.link)}">{title}</a>' if self.link else title
        details = "".join(f"<li>{escape(name)}: {escape(value)}</li>" for name, value in self.details)
        return (
            f"<section><h2>{heading}</h2><p>{escape(self.date)}</p><div>{self.html}</div><ul>{details}</ul></section>"
        )


@dataclass(frozen=True)
class Feed:
    """A feed of any of the three families."""

    title: str
    description: str
    language: str
    items: tuple[FeedItem, ...]

    def html(self) -> str:
        return f"<h1>{escape(self.title)}</h1><p>{escape(self.description)}</p>" + "".join(
            map(FeedItem.section, self.items)
        )


def _own(parent: etree._Element, *names: str) -> etree._Element | None:
    """The first child with something in it, by the order of `names`. Extensions such as `media:title` come last."""
    children = [child for child in parent if len(child) or (child.text or "").strip()]
    named = [child for child in children if local_name(child) in names]
    return min(named, key=lambda child: (child.prefix in _EXTENSIONS, names.index(local_name(child))), default=None)


def _words(parent: etree._Element, *names: str) -> str:
    if (element := _own(parent, *names)) is None:
        return ""
    text = text_of(element)
    return unescape(re.sub(r"<[^<>]*>", "", text) if element.get("type") == "html" else text)


def _as_html(element: etree._Element | None) -> str:
    if element is None:
        return ""
    text = element.text or ""
    if len(element):
        return escape(text) + "".join(etree.tostring(child, encoding="unicode", method="html") for child in element)
    return (
        text
        if "html" in element.get("type", "") or (element.get("type") != "text" and _MARKUP.search(text))
        else escape(text)
    )


def _link(item: etree._Element) -> str:
    for child in item:
        is_own = local_name(child) == "link" and child.get("rel", "alternate") == "alternate"
        if is_own and (link := (child.get("href") or child.text or "").strip()):
            return link
    guid = _own(item, "guid")
    is_address = guid is not None and guid.get("isPermaLink") != "false" and text_of(guid).startswith("http")
    return text_of(guid) if is_address else ""


def _details(parent: etree._Element, skipped: frozenset[str] = _NO_DETAILS) -> Iterator[tuple[str, str]]:
    for child in parent:
        if local_name(child) in skipped and child.get("rel") != "enclosure":
            continue
        if len(child) and local_name(child) != "author":
            yield from _details(child, frozenset({"community"}))
        elif value := text_of(child) or next(filter(None, map(child.get, ("url", "href", "term"))), ""):
            yield child.get("rel") or written_name(child), value


def _xml_item(item: etree._Element) -> FeedItem:
    title, link, body = _words(item, "title"), _link(item), _as_html(_own(item, *_BODIES))
    identity = _words(item, "guid", "id") or link or title or body
    return FeedItem(identity, title, link, _words(item, *_DATES), body, tuple(_details(item)))


def xml_feed(root: etree._Element) -> Feed | None:
    channel = root if local_name(root) == "feed" else _own(root, "channel")
    if local_name(root) not in _ROOTS or channel is None:
        return None
    holders = [root] if channel is root else [channel, root]
    items = tuple(_xml_item(item) for holder in holders for item in holder if local_name(item) in _ITEMS)
    if channel is root and not items and _own(root, "title") is None:
        return None  # some other vocabulary's `feed`
    language = _words(channel, "language") or root.get(f"{_XML}lang", "")
    return Feed(_words(channel, "title"), _words(channel, "description", "subtitle"), language, items)


def _json_item(item: dict[str, Any]) -> FeedItem:
    identity, link, title, markup, text, summary, date, _ = (str(item.get(key) or "") for key in _JSON_KEYS)
    body = markup or escape(text or summary)
    details = tuple((key, str(value)) for key, value in sorted(item.items()) if key not in _JSON_KEYS)
    return FeedItem(identity or link or title or body, title, link, date, body, details)


def json_feed(value: Any) -> Feed | None:
    if not (isinstance(value, dict) and "jsonfeed.org/version" in str(value.get("version"))):
        return None
    listed = value["items"] if isinstance(value.get("items"), list) else []
    title, description, language = (str(value.get(key) or "") for key in ("title", "description", "language"))
    return Feed(title, description, language, tuple(_json_item(item) for item in listed if isinstance(item, dict)))
