"""Finding an element of one version of a page in another, by its text, its neighbours' text and its markup."""

import re
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

from selectolax.lexbor import LexborNode

from syndscrapy.lazy import cached_property

#: The least likeness that is believed, and the lead that it needs over any other reading.
SURE, LEAD = 0.42, 0.025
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
    return 0.7 * sqrt(same / CONTEXT_WORDS) + 0.3 * _overlap(frozenset(one), frozenset(other))


@dataclass(eq=False)
class Element:
    """An element, and the position of its text among the words of the page."""

    node: LexborNode
    tag: str
    parent: "Element | None"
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
    def pairs(self) -> tuple[frozenset[str], ...]:
        """The word pairs on each side, most of which outlast a block put in between."""
        return tuple(frozenset(map(" ".join, pairwise(side))) for side in (self.before, self.after))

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
    """One version of a page, indexed for finding elements by their text."""

    def __init__(self, root: LexborNode) -> None:
        words: list[str] = []
        self.spots: dict[int, Element] = {}
        stack: list[tuple[LexborNode | None, Element | None]] = [(root, None)]
        while stack:
            node, parent = stack.pop()
            if node is None:
                assert parent
                parent.end = len(words)
            elif node.is_text_node:
                words += _TOKEN.findall(node.text_content or "")
            elif node.is_element_node and node.tag not in _SKIPPED:
                spot = self.spots[node.mem_id] = Element(node, node.tag or "", parent, words, len(words))
                stack += [(None, spot), *((child, spot) for child in reversed(list(node.iter(include_text=True))))]

    def bearers(self, attribute: str | None) -> list[Element]:
        spots = self.spots.values()
        return [spot for spot in spots if (spot.attributes.get(attribute) if attribute else spot.end > spot.start)]


def _value(spot: Element, attribute: str | None) -> object:
    return spot.attributes.get(attribute) if attribute else spot.words[spot.start : spot.end]


def _size_likeness(old: Element, new: Element) -> float:
    short, long = sorted((old.end - old.start, new.end - new.start))
    return short / long if long else 1


def _value_likeness(old: Element, new: Element, attribute: str | None) -> float:
    size = _size_likeness(old, new)
    if old.text == new.text:
        text = size * size
    else:
        text = size * (0.8 if old.shape == new.shape else 0.7 * _overlap(old.vocabulary, new.vocabulary))
    return 0.3 * text + 0.7 * (_value(old, attribute) == _value(new, attribute)) if attribute else text


def _likeness(old: Element, new: Element, attribute: str | None) -> float:
    """From 0 to 1, and 0 as soon as it is clear that it cannot matter."""
    score = 0.18 * _value_likeness(old, new, attribute) + 0.11 * _size_likeness(old, new)
    score += 0.09 * (_run(old.before, new.before) + _run(old.after, new.after))
    score += 0.07 * (_overlap(old.pairs[0], new.pairs[0]) + _overlap(old.pairs[1], new.pairs[1]))
    score += 0.1 * (old.tag == new.tag)
    if score + 0.29 < SURE - LEAD:
        return 0
    score += 0.04 * (old.attributes.keys() == new.attributes.keys())
    return score + 0.19 * _overlap(old.names, new.names) + 0.06 * _overlap(old.setting, new.setting)


def _is_vouched_for(old: Element, new: Element, attribute: str | None) -> bool:
    """A wholly different value in the same place may be another thing, unless its markup and size agree."""
    if _value_likeness(old, new, attribute) >= 0.15:
        return True
    markup = _overlap(old.names, new.names) + 0.3 * (old.attributes.keys() == new.attributes.keys())
    return markup + 0.4 * _size_likeness(old, new) >= 0.68


def _front_runners(spot: Element, version: Version, attribute: str | None) -> list[Element]:
    """The best match, then those too close behind to rule out. Nothing, if even the best is poor."""
    scored = sorted(
        ((_likeness(spot, other, attribute), other) for other in version.bearers(attribute)), key=lambda pair: -pair[0]
    )
    return [other for score, other in scored if scored[0][0] >= SURE and score > scored[0][0] - LEAD]


def counterpart(node: LexborNode, old: Version, new: Version, attribute: str | None = None) -> LexborNode | None:
    """None unless each is clearly the other's best match, so a removed element's neighbour does not take its place."""
    if not (spot := old.spots.get(node.mem_id)) or not (found := _front_runners(spot, new, attribute)):
        return None
    best, value = found[0], _value(found[0], attribute)
    if any(_value(other, attribute) != value for other in found) or not _is_vouched_for(spot, best, attribute):
        return None
    # Wrappers around the same words are no rivals.
    origins = {
        (back.start, back.end, attribute and _value(back, attribute)) for back in _front_runners(best, old, attribute)
    }
    return best.node if origins == {(spot.start, spot.end, attribute and _value(spot, attribute))} else None
