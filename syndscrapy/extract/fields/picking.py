"""Selectors for an element that a user points at: for it alone, and for its like in each item of a listing."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from syndscrapy.extract.fields.suggestions import suggestions

MAX_TRIES = 400
#: How far above the element a listing's item may be, and how many of its items are looked at.
MAX_LEVELS, MAX_ITEMS = 8, 200
SHOWN_CHARACTERS = 200

_COMMON_TAGS = {"a", "b", "div", "em", "h2", "h3", "i", "li", "p", "span", "strong", "td", "ul"}


@dataclass(frozen=True)
class Listing:
    """A way to read the element from each item of a listing."""

    each: str
    #: Within an item.
    selector: str
    items: int
    #: The element's like in the first `MAX_ITEMS` items that have one.
    matches: list[LexborNode]


def text_of(element: LexborNode) -> str:
    return " ".join(element.text().split())[:SHOWN_CHARACTERS]


def _ids(elements: list[LexborNode]) -> list[int]:
    return [element.mem_id for element in elements]


def only_selector(element: LexborNode, scope: LexborNode) -> str | None:
    """The most lasting selector that matches this element in `scope`, and no other."""
    # A bare tag, such as `p`, stops being unique as soon as the page gains another.
    tried = sorted(islice(suggestions(element, scope), MAX_TRIES), key=lambda each: each in _COMMON_TAGS)
    return next((selector for selector in tried if _ids(scope.css(selector)) == [element.mem_id]), None)


def _each_selector(item: LexborNode, root: LexborNode) -> str | None:
    """One that matches the item and siblings of it, and nothing of another kind."""
    for selector in islice(suggestions(item, root), MAX_TRIES):
        if "nth-child" in selector.rpartition(" ")[2]:
            continue
        found = root.css(selector)
        parents = [each.parent for each in found if each.parent]
        is_one_kind = len({(parent.tag, parent.attributes.get("class")) for parent in parents}) == 1
        is_specific = selector != item.tag or len(set(_ids(parents))) == 1
        if len(found) > 1 and is_one_kind and is_specific and item.mem_id in _ids(found):
            return selector
    return None


def _listing(element: LexborNode, item: LexborNode, root: LexborNode) -> Listing | None:
    if not (each := _each_selector(item, root)):
        return None
    items, best = root.css(each), None
    for selector in islice(suggestions(element, item), 60):
        if _ids(item.css(selector)) == [element.mem_id]:
            matches = [match for other in items[:MAX_ITEMS] if (match := other.css_first(selector))]
            if len(matches) > (len(best.matches) if best else 1):
                best = Listing(each, selector, len(items), matches)
            if len(matches) * 2 > len(items[:MAX_ITEMS]):
                break
    return best


def _repeated_ancestors(element: LexborNode) -> Iterator[LexborNode]:
    """The element itself comes last, as an item with nothing inside it leaves no room for a second field."""
    lineage = [element]
    while len(lineage) <= MAX_LEVELS and (parent := lineage[-1].parent) and parent.tag not in ("body", "html"):
        lineage.append(parent)
    for item in (*lineage[1:], element):
        siblings = [each for each in item.parent.iter() if each.tag == item.tag] if item.parent else []
        if item is element:
            siblings = [each for each in siblings if each.attributes.get("class") == item.attributes.get("class")]
        if item.tag not in ("td", "th") and len(siblings) > 1:
            yield item


def listings(element: LexborNode, root: LexborNode) -> list[Listing]:
    """The likeliest first: of those that find as many as the nearest, the widest item, which holds most fields."""
    items = list(_repeated_ancestors(element))
    found = [(item, listing) for item in items if (listing := _listing(element, item, root))]
    alike = [listing for item, listing in found if item is not element and listing.items == found[0][1].items]
    return [*alike[-1:], *(listing for _, listing in found if not (alike and listing is alike[-1]))]
