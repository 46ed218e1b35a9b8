"""What an element tells a reader besides its text: where it leads, and what state it is in."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

_EMBEDS = frozenset({"img", "video", "audio", "source", "embed", "iframe"})
_STRUCK = frozenset({"del", "s", "strike"})
#: These and links.
MARKED_TAGS = _EMBEDS | _STRUCK | {"pre", "input", "button", "option", "meta", "link"}

_LAZY = ("data-src", "data-lazy-src", "data-original", "src")
_PLAYER = re.compile(r"/embed|player|/video|\.pdf", re.IGNORECASE)
_OPENING_NODES, _OPENING_LENGTH = 16, 200
_MOST_CODE = 50_000_000
_INDENT = re.compile(r"\n[ \t]+(?=\S)")


def opening(node: LexborNode) -> str:
    """The start of the node's text. To read all of it, for each of thousands of nested elements, would take hours."""
    parts = (inner.text_content or "" for inner in islice(node.traverse(include_text=True), _OPENING_NODES))
    return "".join(part[:_OPENING_LENGTH] for part in parts)


def _is_pixel(attributes: dict[str, str | None]) -> bool:
    """An image that is there only to count visits."""
    return attributes.get("width") in ("0", "1") and attributes.get("height") in ("0", "1")


def reference_of(node: LexborNode, tag: str) -> str:
    """As written; empty if there is none that a reader would care about."""
    if tag == "a":
        return node.attrs.get("href") or ""
    if tag not in _EMBEDS:
        return ""
    attributes = node.attributes
    if _is_pixel(attributes):
        return ""
    reference = next(filter(None, map(attributes.get, _LAZY)), "")
    if tag == "img" and not reference:
        return next(iter((attributes.get("srcset") or "").split()), "")
    return "" if tag == "iframe" and not _PLAYER.search(reference.partition("?")[0]) else reference


def indentation(listings: Iterable[LexborNode]) -> Iterator[tuple[LexborNode, str]]:
    """Of each `pre` that has any, as it is part of a program."""
    room = _MOST_CODE  # nested listings repeat their text
    for listing in listings:
        if (room := room - len(code := listing.text())) < 0:
            return
        if indents := _INDENT.findall(code):
            yield listing, "".join(indents)


def state_of(node: LexborNode, tag: str) -> str:
    if tag == "img":
        words = (node.attrs.get("alt") or "").split()
        return f"alt: {' '.join(words)}" if words and not _is_pixel(node.attributes) else ""
    if tag in ("a", "pre") or tag in _EMBEDS:
        return ""
    if tag in _STRUCK:
        return f"struck out: {text}" if (text := " ".join(opening(node).split())) else ""
    attributes = node.attrs
    if tag not in MARKED_TAGS:
        return f"hidden: {' '.join(opening(node).split()[:3])}" if "hidden" in attributes else ""
    if tag in ("meta", "link"):
        name = attributes.get("itemprop")
        return (
            f"{name}: {attributes.get('content') or attributes.get('href')}"
            if name in ("price", "availability")
            else ""
        )
    kind = (attributes.get("type") or "").lower()
    if kind == "hidden":
        return ""
    label = attributes.get("value") or "" if tag == "input" and kind in ("submit", "button") else ""
    flags = [flag for flag in ("disabled", "checked") if flag in attributes]
    return " ".join([*label.split(), *flags])
