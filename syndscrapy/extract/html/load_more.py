"""Finding a "load more" button in a page's HTML."""

import re

from selectolax.lexbor import LexborNode

from syndscrapy.extract.html.document import Document
from syndscrapy.policy.expansion import LONGEST_LABEL, Button, asks_for_more, list_buttons, says_load

MOST_CONTROLS = 300

_CONTROLS = "button, input[type=button], [role=button], [onclick], [class*=more i], [id*=more i], a[href='#']"
#: Looking at every element is costly, so that waits for "more" at the end of a name or in a short label.
_MORE = re.compile(rb"ore(?<=[mM]ore)(?:[\"'_-]|[^<>]{0,30}+</(?:a|div|span)>)")
_NOT_SHOWN = re.compile(r"display:\s*none")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden"})
_TOGGLES = ("aria-expanded", "data-toggle", "data-bs-toggle")
_AROUND = frozenset({"header", "footer", "aside", "dialog", "template"})


def _label(node: LexborNode) -> str:
    text = node.text() or node.attrs.get("value") or node.attrs.get("aria-label") or ""
    return " ".join(text.split()) if len(text) < 10 * LONGEST_LABEL else ""


def _is_offered(node: LexborNode | None) -> bool:
    for _ in range(4):
        if node is None:
            break
        attributes = node.attributes
        is_hidden = "hidden" in attributes or _NOT_SHOWN.search(attributes.get("style") or "")
        if is_hidden or "disabled" in attributes or node.tag in _AROUND:
            return False
        if _HIDING_CLASSES.intersection((attributes.get("class") or "").split()):
            return False
        node = node.parent
    return True


def _is_innermost(node: LexborNode) -> bool:
    return node.tag in ("a", "button") or not any(each.mem_id != node.mem_id for each in node.css("a, button"))


def unpressed_button(document: Document, url: str) -> str | None:
    """The label of a button behind which the page's list goes on. A crawl gets past one that is a link by itself."""
    if not (document.has_script or b"onclick" in document.html):
        return None
    if not ((says_more := _MORE.search(document.html)) or document.has("button")):
        return None
    tree, buttons = document.tree, []
    for node in (tree.css(_CONTROLS) if says_more else tree.tags("button"))[:MOST_CONTROLS]:
        if asks_for_more(label := _label(node)) and _is_offered(node) and _is_innermost(node):
            attributes = {name: value or "" for name, value in node.attributes.items()}
            reference = attributes.get("href", "#").strip()
            is_link = not reference.startswith("#") and bool(reference and document.resolve(reference))
            is_toggle = any(name in attributes for name in _TOGGLES) or label.lower() == "more"
            if not is_link and (says_load(label) or not is_toggle):
                buttons.append(Button(label, "", attributes))
    return next((button.label for button in list_buttons(buttons, url)), None)
