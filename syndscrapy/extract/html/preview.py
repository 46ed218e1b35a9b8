"""A page as plain data that is safe to draw: its visible elements and text, with no attribute, script or address."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

MAX_NODES = 20_000
MAX_TEXT = 500_000

_UNSEEN = {"script", "style", "template", "noscript", "svg", "iframe", "object", "embed", "canvas", "link", "meta"}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


@dataclass(frozen=True)
class PreviewNode:
    """An element, which has a `tag`, or a piece of text. Its number is its place in the list."""

    #: The number of the element around it; None for the body.
    parent: int | None
    tag: str | None
    #: Of an image or a form control, its label.
    text: str = ""


def _is_visible(element: LexborNode) -> bool:
    attributes = element.attributes
    is_hidden = "hidden" in attributes or attributes.get("type") == "hidden"
    return not (element.tag in _UNSEEN or is_hidden or _HIDING.search(attributes.get("style") or ""))


def _label(element: LexborNode) -> str:
    attributes = element.attributes if element.tag in ("img", "input") else {}
    return (attributes.get("alt") or attributes.get("placeholder") or attributes.get("value") or "")[:100]


def visible_nodes(body: LexborNode) -> tuple[list[tuple[PreviewNode, LexborNode]], bool]:
    """In the page's order, each with the node that it stands for; and whether the limits left some out."""
    found: list[tuple[PreviewNode, LexborNode]] = []
    waiting: list[tuple[int | None, LexborNode]] = [(None, body)]
    room = MAX_TEXT
    while waiting and len(found) < MAX_NODES and room > 0:
        parent, node = waiting.pop()
        if node.is_text_node:
            text = node.text_content or ""
            found.append((PreviewNode(parent, None, " " if text.isspace() else text[:room]), node))
            room -= len(text.strip())
        elif node.is_element_node and (parent is None or _is_visible(node)):
            waiting += [(len(found), child) for child in reversed(list(node.iter(include_text=True)))]
            found.append((PreviewNode(parent, node.tag, _label(node)), node))
    return found, bool(waiting) or room < 0
