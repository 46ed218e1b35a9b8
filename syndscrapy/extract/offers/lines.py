"""The lines of text that a page shows about its own product, starting at its heading and working outwards."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.boxes import BLOCKS
from syndscrapy.extract.content.markup.nodes import nearby_parents, short_text

#: The most elements and texts that are looked at on one page.
MOST_NODES = 30_000
#: The most elements in another product's tile.
LARGEST_CARD = 100

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "select", "dialog", "head", "textarea"})
_BREAKS = frozenset({*BLOCKS, "br", "li", "dt", "dd", "tr", "button", "label"}) - {"td", "th"}
_HIDING_STYLE = re.compile(r"display: ?none|visibility: ?hidden")
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden"})
_ELSEWHERE = re.compile(
    r"related|recommend|upsell|up-sell|cross-?sell|similar|also-|recently|bought|accessor|add-?ons?\b|mini-?cart|"
    r"mini-?basket|basket-mini|cart-(?:drawer|total|summary)|drawer|modal|popup|breadcrumb|reviews?\b|newsletter|"
    r"announcement|shipping|delivery|klarna|afterpay|affirm|install?ment|financ|warranty|cookie|"
    r" ads?(?: |$)|advert|sponsor"
)
_NEIGHBOURS_HEADING = re.compile(
    r"\b(?:(?:may|might|customers|people)(?: \w+)? (?:also|like)|also (?:bought|viewed|like)|bought together|"
    r"(?:related|similar|recommended|other|more) (?:products|items)|more (?:from|like)|recently viewed|"
    r"ähnliche|kauften auch|auch gefallen|aimere[zs]|similaires|relacionados|correlati|gerelateerde)\b|"
    r"関連商品|おすすめ商品|猜你喜欢"
)
#: What is not seen goes, and wide forms become the usual ones.
_PLAIN = str.maketrans("，．＄￥", ",.$¥", "\u200b\u200e\u200f\u2060\xad")
_CAMEL = re.compile("(?<=[a-z])(?=[A-Z])|_+")


class Piece(NamedTuple):
    """A run of text, with the tags, classes and styles of its nearest elements, the innermost last."""

    text: str
    marks: tuple[str, ...]


def _marks(tag: str, attributes: dict[str, str | None]) -> str:
    names = " ".join(attributes.get(name) or "" for name in ("class", "id", "itemprop", "data-testid", "data-test"))
    is_disabled = "disabled" in attributes or attributes.get("aria-disabled") == "true"
    is_struck = "line-through" in (attributes.get("style") or "") or any(
        "strike" in name and value == "true" for name, value in attributes.items()
    )
    states = " disabled" * is_disabled + " line-through" * is_struck
    return f"<{tag}> {_CAMEL.sub('-', names).lower()}{states}"


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    if "hidden" in attributes or _HIDING_STYLE.search(attributes.get("style") or ""):
        return True
    classes = attributes.get("class") or ""
    is_responsive = re.search(r"(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid)", classes)
    return not is_responsive and not _HIDING_CLASSES.isdisjoint(classes.split())


def _leads_away(link: LexborNode) -> bool:
    target = link.attrs.get("href") or "#"
    return not re.search(r"(?i)^(?:[#?]|javascript:)|\b(?:cart|basket)[/?=]|\.(?:jpe?g|png|webp)", target)


def _is_card(node: LexborNode) -> bool:
    """Another product's tile: little text, under a heading or a picture that links to that product."""
    if node.tag not in ("li", "article", "div", "section", "tr"):
        return False
    if next(islice(node.traverse(), LARGEST_CARD, None), None) or node.css_first("a[href]") is None:
        return False
    if len("".join(node.text().split())) > 300:
        return False
    links = list(filter(_leads_away, node.css("a[href]")))
    named = {link.attrs["href"] for link in links if link.text().strip()}
    for link in links:
        if link.css_first("img") and not link.text().strip() and link.attrs["href"] in named:
            return True
        if node.tag == "li" or (link.parent and link.parent.tag in ("h2", "h3", "h4", "h5")):
            return True
        if link.css_first("h2, h3, h4, h5") or (link.css_first("img") and not node.css_first("button, input")):
            return True
    return False


def _neighbours_headings(heading: LexborNode) -> Iterator[int]:
    """Headings such as "You may also like", each by the outermost element that holds nothing else."""
    for node in heading.parser.css("h2, h3, h4, h5"):
        text = short_text(node) or ""
        if node.mem_id != heading.mem_id and _NEIGHBOURS_HEADING.search(text.lower()):
            wrappers = [
                parent for parent in nearby_parents(node) if short_text(parent) == text and not parent.css_first("a")
            ]
            yield [node, *wrappers][-1].mem_id


class Lines:
    """A reader of the lines in parts of a page. It leaves out what is hidden, and what is about other things."""

    def __init__(self, *, skips_neighbours: bool = True) -> None:
        self._skips_neighbours = skips_neighbours
        self._room = MOST_NODES
        #: From each of these to the end of its parent, the page is about other products.
        self._ends: set[int] = set()

    def _is_elsewhere(self, node: LexborNode, marks: str) -> bool:
        if not self._skips_neighbours:
            return False
        if node.tag in ("nav", "footer") or _ELSEWHERE.search(marks):
            return True
        if node.tag == "aside" and node.css_first("form, button") is None:  # with those it may be where one buys
            return True
        return (node.tag == "a" and _leads_away(node) and "price" in (node.html or "")) or _is_card(node)

    def within(self, root: LexborNode, besides: LexborNode | None = None) -> list[list[Piece]]:
        lines: list[list[Piece]] = [[]]
        stack: list[tuple[LexborNode, tuple[str, ...]] | None] = []
        skipped = besides.mem_id if besides else None

        def enter(parent: LexborNode, marks: tuple[str, ...]) -> None:
            own = takewhile(lambda child: child.mem_id not in self._ends, parent.iter(include_text=True))
            children = [child for child in own if child.mem_id != skipped]
            stack.extend((child, marks) for child in reversed(children))

        enter(root, ())
        while stack and self._room > 0:
            self._room -= 1
            if (entry := stack.pop()) is None:
                lines.append([])
                continue
            node, outer = entry
            if node.is_text_node:
                if (text := (node.text_content or "").translate(_PLAIN)).strip():
                    lines[-1].append(Piece(re.sub(r"\s+", " ", text), outer))
            elif node.is_element_node and (tag := node.tag or "") not in _UNSEEN:
                attributes = node.attributes
                own = _marks(tag, attributes)
                if _is_hidden(attributes) or self._is_elsewhere(node, own):
                    continue
                is_in_struck = outer and (outer[-1].startswith(("<del>", "<s>")) or outer[-1].endswith(" line-through"))
                marks = (*outer[-3:], f"{own} line-through" if is_in_struck else own)
                if tag == "input" and attributes.get("type") in ("submit", "button"):
                    lines += [[Piece(attributes.get("value") or "", marks)], []]
                elif tag in _BREAKS:
                    lines.append([])
                    stack.append(None)
                enter(node, marks)
        return [line for line in lines if line]

    def around(self, heading: LexborNode) -> Iterator[list[list[Piece]]]:
        """The heading's own lines, and then those that each of its ancestors adds, as far as `<main>`."""
        self._ends = set(_neighbours_headings(heading))
        inner: LexborNode | None = None
        node: LexborNode | None = heading
        while node is not None and node.tag != "html":
            yield self.within(node, inner)
            if node.tag == "main":
                return
            inner, node = node, node.parent
