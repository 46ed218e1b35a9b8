"""The one parse of an HTML page, and the facts read from it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from syndscrapy.extract.content.markup.icons import ICON_TAGS
from syndscrapy.extract.content.page_content import BLOCK_TAGS, Content, take_content
from syndscrapy.extract.html.assembly import assemble
from syndscrapy.extract.html.charset import decode, find_encoding, is_utf8
from syndscrapy.extract.html.json_ld import read_json_ld
from syndscrapy.extract.html.links import LinkResolver, embedded_documents, refresh_target
from syndscrapy.extract.html.nesting import check_nesting
from syndscrapy.lazy import cached_property
from syndscrapy.policy.formats import format_of
from syndscrapy.policy.urls import absolute, route_of

_LINKS = {"a": "href", "area": "href", "iframe": "src", "frame": "src"}
_SHOWN_TO_CONTENT = BLOCK_TAGS | ICON_TAGS
#: By the parser's number for each, which is quicker to read than its name.
_WANTED = {
    node.tag_id: node.tag or ""
    for node in map(LexborHTMLParser("").create_node, {*_LINKS, *_SHOWN_TO_CONTENT, "base", "object", "title"})
}
_PLAIN_LINK = frozenset({"href", "class", "id", "title", "target"})
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,4}(?![\w-])")
_OPEN_GRAPH = ("og:", "article:", "book:", "music:", "product:", "profile:", "video:")
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml")
_PROGRAM = re.compile(r"(?:module|.*(?:java|ecma)script.*)?")
# XHTML closes these with a slash. To an HTML parser they would swallow the rest of the page.
_SELF_CLOSED = re.compile(rb"<(script|title|textarea|style|iframe)\b([^<>]*)/>")


class Document:
    """A parsed HTML page, with its title, links and metadata. Reading one fact alters no other."""

    def __init__(self, body: bytes, url: str, encoding: str, *, xhtml: bool = False) -> None:
        #: The markup, in UTF-8.
        self.html = checked_markup(body, encoding, xhtml=xhtml)
        self.title: str | None = None
        self._named: dict[str, str] = {}
        self.open_graph: dict[str, list[str]] = {}
        self.has_script = False
        #: What its `<meta name="robots">` elements say.
        self.robots: list[str] = []
        #: The attributes of each link that has any but the plainest, such as `rel` or `onclick`.
        self.unusual_links: list[dict[str, str | None]] = []
        self._base: str | None = None
        self._canonical: str | None = None
        self._references: list[str] = []
        self._feeds: list[str] = []
        self._json_ld: list[str] = []
        self._blocks: list[tuple[str, LexborNode]] = []

        self._read_elements()
        self.url = url
        self.resolve = resolver_of(url, self._base, encoding)
        self.links = self.resolve.each(self._references)
        self.feeds = self.resolve.each(self._feeds) if self._feeds else []
        self.canonical_url = self.resolve(self._canonical) if self._canonical else None
        self.json_ld, self.json_ld_errors = read_json_ld(self._json_ld)
        self.title = self.title or None
        stated = self._named | {name: values[0] for name, values in self.open_graph.items()}
        descriptions = (stated.get(name) or "" for name in ("description", "og:description", "twitter:description"))
        self.description = next((" ".join(text.split()) for text in descriptions if text.strip()), None)
        root = self.tree.root.attributes if self.tree.root else {}
        self.language = language_tag(
            root.get("lang") or root.get("xml:lang") or stated.get("content-language") or stated.get("og:locale")
        )

    @cached_property
    def tree(self) -> LexborHTMLParser:
        """The whole page. It is parsed again if it is wanted after `content`, so reading it first saves time."""
        return parse_markup(self.html)

    @cached_property
    def content(self) -> Content:
        """The page without its boilerplate. It takes the tree over, to cut that out of it."""
        body = vars(self).pop("tree").body
        return take_content(body, self._blocks) if body else Content("", [], [])

    def has(self, tag: str) -> bool:
        """Whether the page has such an element, which must be one of `BLOCK_TAGS`."""
        return any(name == tag for name, _ in self._blocks)

    def anchors_to(self, urls: Set[str]) -> Iterator[tuple[str, LexborNode]]:
        """Each `a` and `area` that leads to one of the URLs, with its URL."""
        if not urls:
            return
        leading = {reference: url for reference in set(self._references) if (url := self.resolve(reference)) in urls}
        for node in self.tree.css("a[href], area[href]"):
            if url := leading.get(node.attrs.get("href") or ""):
                yield url, node

    def linked_only_by(self, references: Iterable[str]) -> set[str]:
        """The URLs of some links' references, except those that another link spells the same way."""
        if not (counts := Counter(references)):
            return set()
        everywhere = Counter(filter(counts.__contains__, self._references))
        return {url for href, count in counts.items() if everywhere[href] <= count and (url := self.resolve(href))}

    def links_with_routes(self) -> list[str]:
        """On a rendered page, each hash route is a link of its own."""
        resolved = ((self.resolve(reference), route_of(reference)) for reference in self._references)
        return list(dict.fromkeys(absolute(route, url) or url if route else url for url, route in resolved if url))

    def _read_elements(self) -> None:
        """One walk, as each costs a large page a quarter of its parse."""
        for node in self.tree.root.traverse() if self.tree.root else ():
            if not (tag := _WANTED.get(node.tag_id)):
                continue
            if tag in _LINKS and _LINKS[tag] in (attributes := node.attributes):
                self._references.append(attributes[_LINKS[tag]] or "")
                if tag == "a" and not _PLAIN_LINK.issuperset(attributes):
                    self.unusual_links.append(attributes)
            if tag in _SHOWN_TO_CONTENT:
                self._blocks.append((tag, node))
            if tag in _READERS:
                _READERS[tag](self, node)

    def _read_base(self, node: LexborNode) -> None:
        if self._base is None and "href" in node.attributes:
            self._base = node.attributes["href"] or ""

    def _read_title(self, node: LexborNode) -> None:
        if self.title is None and not _is_foreign(node):
            self.title = re.sub("[ \t\n\f\r]+", " ", node.text()).strip()

    def _read_link(self, node: LexborNode) -> None:
        attributes = node.attributes
        relations = (attributes.get("rel") or "").lower().split()
        if "canonical" in relations:
            self._canonical = self._canonical or attributes.get("href")
        elif (reference := attributes.get("href")) and _is_sitemap_or_feed(relations, attributes):
            self._feeds.append(reference)

    def _read_meta(self, node: LexborNode) -> None:
        attributes = node.attributes
        if (content := attributes.get("content")) is None:
            return
        name = (attributes.get("property") or attributes.get("name") or "").strip().lower()
        if name == "robots":
            self.robots.append(content)
        elif name.startswith(_OPEN_GRAPH):
            self.open_graph.setdefault(name, []).append(content)
        elif (name := (attributes.get("http-equiv") or name).lower()) != "refresh":
            self._named.setdefault(name, content)
        elif "http-equiv" in attributes and (target := refresh_target(content)):
            self._references.append(target)

    def _read_embed(self, node: LexborNode) -> None:
        self._references += embedded_documents(node.attributes)

    def _read_script(self, node: LexborNode) -> None:
        kind = (node.attributes.get("type") or "").partition(";")[0].strip().lower()
        if kind == "application/ld+json":
            self._json_ld.append(node.text())
        elif _PROGRAM.fullmatch(kind):
            self.has_script = True


def checked_markup(body: bytes, encoding: str, *, xhtml: bool = False) -> bytes:
    """In UTF-8, and safe to parse. Raises `TooDeepError`."""
    if encoding != "utf-8" or not is_utf8(body):
        body = decode(body, encoding).encode()
    body = body.removeprefix(b"\xef\xbb\xbf")
    if xhtml:
        body = _SELF_CLOSED.sub(rb"<\1\2></\1>", body)
    check_nesting(body)
    return body


def parse_markup(html: bytes) -> LexborHTMLParser:
    """The tree alone, of what `checked_markup` gave. Reading a `Document`'s facts costs twice as much again."""
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    assemble(tree, html)
    return tree


def resolver_of(url: str, base_reference: str | None, encoding: str) -> LinkResolver:
    """`base_reference` is from the page's first `<base href>`."""
    base = absolute(base_reference, url) if base_reference else None
    return LinkResolver(base if base and not base.startswith(("data:", "javascript:")) else url, encoding)


def parse_html(body: bytes | None, media: str | None, url: str, encoding: str | None) -> Document | None:
    """None unless there is a body, and it is HTML."""
    if body is None or format_of(media, body) != "html":
        return None
    return Document(body, url, encoding or find_encoding(body, "text/html"), xhtml=media == "application/xhtml+xml")


def language_tag(stated: str | None) -> str | None:
    """The first tag, as in `pt-BR`."""
    match = _LANGUAGE.match((stated or "").strip())
    return match[0].replace("_", "-") if match else None


_READERS = {
    "base": Document._read_base,
    **dict.fromkeys(("embed", "object", "iframe"), Document._read_embed),
    "title": Document._read_title,
    "link": Document._read_link,
    "meta": Document._read_meta,
    "script": Document._read_script,
}


def _is_sitemap_or_feed(relations: list[str], attributes: dict[str, str | None]) -> bool:
    """Feeds of comments, of which blogs have one for each post, name no further pages."""
    kind = (attributes.get("type") or "").partition(";")[0].strip().lower()
    is_feed = "alternate" in relations and kind in _FEED_TYPES
    return "sitemap" in relations or (is_feed and "comment" not in (attributes.get("title") or "").lower())


def _is_foreign(node: LexborNode | None) -> bool:
    while node is not None and node.tag not in ("svg", "math"):
        node = node.parent
    return node is not None
