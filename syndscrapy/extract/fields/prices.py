"""The price that an element asks, without the former price that stands beside it."""

import re

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.plain_text import plain_text
from syndscrapy.lazy import lazy_pattern

_LONGEST = 2000
_STRUCK_TAGS = ("del", "s", "strike")
_FORMER_NAME = lazy_pattern(
    r"line-through|strike|struck|crossed|compare|\b(?:old|was|previous|before|former|original|rrp|msrp|uvp)\b"
    r"|\b(?:list|regular) price|price (?:item )?(?:list|regular)\b"
)
_UNSHOWN = ".sr-only, .visually-hidden, .screen-reader-text"
_AMOUNT = r"[^\w\s]{0,2} ?\d[\d.,]*+(?: ?[^\w\s%])?"
_FORMER_WORDS = lazy_pattern(
    rf"\b(?:was|formerly|previously|rrp|msrp|list price|original price(?: was)?|you save|save|statt|uvp|au lieu de"
    rf"|antes|prima)\b:? ?{_AMOUNT}",
    re.IGNORECASE,
)
_CAMEL_HUMP = lazy_pattern(r"(?<=[a-z])(?=[A-Z])")


def is_struck(node: LexborNode) -> bool:
    """Whether the element's own tag, style or class marks a price that no longer applies."""
    names = re.sub("[-_ ]+", " ", _CAMEL_HUMP.sub(" ", node.attrs.get("class") or "")).lower()
    style = (node.attrs.get("style") or "") + (node.attrs.get("class") or "")
    return node.tag in _STRUCK_TAGS or "line-through" in style or bool(_FORMER_NAME.search(names))


def _with_cents(node: LexborNode) -> str:
    """`19<sup>99</sup>` is not 1999."""
    text = " ".join(plain_text(node).split())
    for whole, cents in re.findall(
        r"(\d[\d.,]*+)[\s\0]*\0\s*(\d\d)(?![\d.,]|\0+[\d.,])", node.text(separator="\0")[:_LONGEST]
    ):
        if whole[-1].isdigit() and not re.search(r"[.,]\d\d?$", whole):
            text = re.sub(f"{re.escape(whole)} ?{cents}", f"{whole}{',' if '.' in whole else '.'}{cents}", text)
    return text


def _without(node: LexborNode, css: str, *, struck_only: bool) -> LexborNode:
    """A copy without those parts, if it still shows a number."""
    copy = node.clone()
    for part in copy.css(css):
        if part.mem_id != copy.mem_id and (is_struck(part) or not struck_only):
            part.insert_before(" ")
            part.decompose(recursive=False)
    return copy if re.search(r"\d", copy.text()) else node


def price_text(node: LexborNode) -> str:
    """A former price is left out only where another remains."""
    if len(node.text()) <= 10 * _LONGEST:
        node = _without(node, "del, s, strike, [style*=line-through], [class*=line-through]", struck_only=True)
        node = _without(node, "[class]", struck_only=True)
        node = _without(node, _UNSHOWN, struck_only=False)
    text = _with_cents(node)
    current = _FORMER_WORDS.sub(" ", text[:_LONGEST]) + text[_LONGEST:]
    return current if re.search(r"\d", current) else text
