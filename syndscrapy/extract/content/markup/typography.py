"""Raised and lowered text, and reading aids, written so that they do not run into the words beside them."""

import re

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.markup.nodes import outermost, remove, short_text
from syndscrapy.lazy import lazy_pattern

_PLAIN = "0123456789+-−–=()n"
_RAISED = "^", str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ")
_LOWERED = "_", str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ")
_SELECTOR = "sup, sub, rt, rp, rtc, span:is(.superscript, .subscript, [style*=vertical-align])"
_STYLED = lazy_pattern(r"vertical-align:\s*(su[pb])|\b(su[pb])(?:er)?script\b")
#: Endings of ordinals and titles, marks and bracketed notes read rightly on the line.
_READS_IN_LINE = lazy_pattern(r"st|nd|rd|th|[eè]r?e?s?|[èe]me|[ºª]|TM|SM|\W*|\[.*\]", re.DOTALL)


def _position(node: LexborNode) -> str:
    if node.tag != "span":
        return node.tag or ""
    styled = _STYLED.search(f"{node.attrs.get('style')} {node.attrs.get('class')}")
    return styled[1] or styled[2] if styled else ""


def _would_run_in(node: LexborNode, text: str, position: str) -> bool:
    """Some pages raise whole sentences, only to make them small."""
    if _READS_IN_LINE.fullmatch(text) and not (position == "sub" and text.isalpha()):
        return False
    return (before := node.prev) is not None and bool(before.text()[-1:].strip()) and len(text.split()) < 4


def _write_in_line(node: LexborNode, position: str) -> None:
    """Unicode has raised and lowered digits. Anything else is written as in `x^(a+b)`."""
    mark, table = _RAISED if position == "sup" else _LOWERED
    text = short_text(node) or ""
    if text and not text.strip(_PLAIN + ", "):
        for part in [inner for inner in node.traverse(include_text=True) if inner.is_text_node]:
            part.replace_with((part.text_content or "").translate(table))
    elif _would_run_in(node, text, position):
        node.insert_before(f"{mark}(")
        node.insert_after(")")
    node.unwrap(delete_empty=True)


def simplify_typography(body: LexborNode) -> None:
    for node in outermost(node for node in body.css(_SELECTOR) if _position(node)):
        if (position := _position(node)) in ("sup", "sub"):
            _write_in_line(node, position)
        else:
            remove(node)
