"""What a stored page points to, with the words that it uses, and the places in it that can be pointed to."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from syndscrapy.errors import FetchError
from syndscrapy.extract.html.document import Document, parse_html
from syndscrapy.store.base import Capture

Kind = Literal["link", "image", "script", "stylesheet", "media"]

MAX_TEXT = 200

_RESOURCES: tuple[tuple[str, str, Kind], ...] = (
    ("img[src], input[type=image i][src]", "src", "image"),
    ("img[srcset], source[srcset]", "srcset", "image"),
    ("video[poster]", "poster", "image"),
    ("link[rel~=icon i][href]", "href", "image"),
    ("script[src]", "src", "script"),
    ("link[rel~=stylesheet i][href]", "href", "stylesheet"),
    ("video[src], audio[src], source[src], track[src], embed[src]", "src", "media"),
)
# A candidate's URL may hold commas. It ends at a space, or at commas before one.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+|[^,]*+)")
# The top of the page, and fragments that are meant for scripts: routes and key=value state.
_NEEDS_NO_ANCHOR = re.compile(r"(?:top)?$|[/!?]|.*=", re.IGNORECASE)


class Reference(NamedTuple):
    """One link, image, script or other URL that a page points to."""

    url: str
    #: Empty unless it must name an anchor.
    fragment: str
    kind: Kind
    node: LexborNode | None

    @property
    def text(self) -> str:
        """A link's words, else what describes it or its image."""
        if (node := self.node) is None:
            return ""
        text = node.text().strip() if node.tag == "a" else ""
        if not text:
            image = node.css_first("img[alt]")
            named = node.attributes | (image.attributes if image else {})
            text = named.get("aria-label") or named.get("alt") or named.get("title") or ""
        return " ".join(text.split())[:MAX_TEXT]


def document_of(capture: Capture) -> Document | None:
    page = capture.page
    try:
        return parse_html(capture.body, page.content_type, page.final_url, capture.encoding)
    except FetchError:
        return None


def links_in(document: Document) -> Iterator[Reference]:
    for node in document.tree.css("a[href], area[href]"):
        href = node.attributes["href"] or ""
        before, mark, fragment = href.partition("#")
        if url := document.resolve(before + mark):
            fragment = fragment.strip().partition(":~:")[0]  # what follows is a text directive
            yield Reference(url, "" if not fragment or _NEEDS_NO_ANCHOR.match(fragment) else fragment, "link", node)


def resources_in(document: Document) -> Iterator[Reference]:
    for selector, attribute, kind in _RESOURCES:
        for node in document.tree.css(selector):
            value = (node.attributes[attribute] or "").strip()
            for reference in _CANDIDATE.findall(value) if attribute == "srcset" else [value]:
                if reference and (url := document.resolve(reference)):
                    yield Reference(url, "", kind, node)


def anchors_in(document: Document) -> set[str]:
    by_id = {node.id or "" for node in document.tree.css("[id]")}
    return by_id | {node.attributes["name"] or "" for node in document.tree.css("a[name]")}


def has_anchor(anchors: set[str], fragment: str) -> bool:
    return fragment in anchors or unquote(fragment) in anchors
