"""Finding an element of one version of a page in another, by its text, its neighbours' text and its markup."""

import re
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from selectolax.lexbor import LexborNode

#: The least likeness that is believed, and the lead that it needs over any other reading.
SURE, LEAD = 0.5, 0.06
CONTEXT_WORDS = 12
TEXT_WORDS = 40

_SKIPPED = frozenset({"script", "style", "template"})
_TOKEN = re.compile(r"\w+|[^\w\s]")
_DIGITS = re.compile(r"\d+")


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _run(one: list[str], other: list[str]) -> float:
    """How far two contexts agree, from the element outwards. The nearest words count most."""
    if one == other:
        return 1
    same = next((place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    same = min(len(one), len(other)) if same is None else same
    return 0.7 * (same / CONTEXT_WORDS) ** 0.5 + 0.3 * _overlap(frozenset(one), frozenset(other))


@dataclass(eq=False)
class Spot:
    """An element, and where its text lies among the words of the page."""

    node: LexborNode
    tag: str
    parent: "Spot | None"
    words: list[str]
    start: int
    end: int = 0

    @cached_property
    def text(self) -> list[str]:
        return self.words[self.start : min(self.end, self.start + TEXT_WORDS)]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.text)

    @cached_property
    def shape(self) -> str:
        return _DIGITS.sub("0", " ".join(self.text))

    @cached_property
    def before(self) -> list[str]:
        return self.words[max(self.start - CONTEXT_WORDS, 0) : self.start][::-1]

    @cached_property
    def after(self) -> list[str]:
        return self.words[self.end : self.end + CONTEXT_WORDS]

    @cached_property
    def attributes(self) -> dict[str, str | None]:
        return self.node.attributes

    @cached_property
    def names(self) -> frozenset[str]:
        named = (value for key, value in self.attributes.items() if value and key not in ("style", "href", "src"))
        return frozenset([f"<{self.tag}", *re.findall("[a-z]{2,}", " ".join(named)[:300].lower())])

    @cached_property
    def setting(self) -> frozenset[str]:
        names, above = frozenset[str](), self.parent
        for _ in range(3):
            if above:
                names, above = names | above.names, above.parent
        return names


class Version:
    def __init__(self, root: LexborNode) -> None:
        words: list[str] = []
        self.spots: dict[int, Spot] = {}
        stack: list[tuple[LexborNode | None, Spot | None]] = [(root, None)]
        while stack:
            node, parent = stack.pop()
            if node is None:
                assert parent
                parent.end = len(words)
            elif node.is_text_node:
                words += _TOKEN.findall(node.text_content or "")
            elif node.is_element_node and node.tag not in _SKIPPED:
                spot = self.spots[node.mem_id] = Spot(node, node.tag or "", parent, words, len(words))
                stack += [(None, spot), *((child, spot) for child in reversed(list(node.iter(include_text=True))))]

    def bearers(self, attribute: str | None) -> list[Spot]:
        spots = self.spots.values()
        return [spot for spot in spots if (spot.attributes.get(attribute) if attribute else spot.end > spot.start)]


def _value(spot: Spot, attribute: str | None) -> object:
    return spot.attributes.get(attribute) if attribute else spot.words[spot.start : spot.end]


def _text_likeness(old: Spot, new: Spot) -> float:
    short, long = sorted((old.end - old.start, new.end - new.start))
    if old.text == new.text:
        return (short / long if long else 1) ** 2
    return short / long * (0.8 if old.shape == new.shape else 0.7 * _overlap(old.vocabulary, new.vocabulary))


def _likeness(old: Spot, new: Spot, attribute: str | None, floor: float = 0) -> float:
    """From 0 to 1. It may give up, with 0, once it cannot reach `floor`."""
    value = _text_likeness(old, new)
    if attribute:
        value = 0.3 * value + 0.7 * (_value(old, attribute) == _value(new, attribute))
    score = 0.3 * value + 0.2 * _run(old.before, new.before) + 0.2 * _run(old.after, new.after)
    if score + 0.3 < floor:
        return 0
    markup = 0.06 * (old.tag == new.tag) + 0.14 * _overlap(old.names, new.names)
    return score + markup + 0.1 * _overlap(old.setting, new.setting)


def _clear_best(spot: Spot, version: Version, attribute: str | None) -> Spot | None:
    """Wrappers around one text, and the same value elsewhere, are no rivals."""
    scored = ((_likeness(spot, other, attribute, SURE - LEAD), other) for other in version.bearers(attribute))
    ranked = nlargest(30, scored, key=lambda pair: pair[0])
    if not ranked or ranked[0][0] < SURE:
        return None
    top, best = ranked[0]
    close = [other for score, other in ranked if score > top - LEAD]
    if len(close) == 30 or any(_value(other, attribute) != _value(best, attribute) for other in close):
        return None
    return best


def counterpart(node: LexborNode, old: Version, new: Version, attribute: str | None = None) -> LexborNode | None:
    """None unless each is clearly the other's best match, so a removed element's neighbour does not take its place."""
    spot = old.spots.get(node.mem_id)
    found = spot and _clear_best(spot, new, attribute)
    back = found and _clear_best(found, old, attribute)
    if not (spot and found and back) or (back.start, back.end) != (spot.start, spot.end):
        return None
    return found.node if _value(back, attribute) == _value(spot, attribute) else None
