"""What the boilerplate model is told of each block of a page. Training and judging both call this."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from syndscrapy.change.blocks import Block, Element
from syndscrapy.change.parts.outline import Part, outline
from syndscrapy.change.trade import trade_words

_NOTES = re.compile(r" ?(?:<[^<> ]+>|\[(?:alt|hidden|struck out): [^\]]*\])")
_WORD = re.compile(r"[^\W\d_]{2,}|[©?!|%@]")
_NAME = re.compile(r"[A-Z]?[a-z]{2,}")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_TAGS = ("p", "li", "div", "tr", "h2", "h3", "h4", "h5", "h6")
_HOLDERS = ("form", "li", "aside", "header", "footer", "article", "section", "figure", "table")
#: A block with this many words, mostly not in links, is prose.
_PROSE_WORDS = 12
_READ_WORDS, _PAIRED_WORDS, _NEAR_HOLDERS, _FAR = 40, 12, 3, 100


def shown_text(block: Block) -> str:
    """Without its targets and states."""
    return _NOTES.sub("", block.text)


@lru_cache(maxsize=4096)
def _names(element: Element) -> frozenset[str]:
    return frozenset([element.tag, *(word.lower() for word in _NAME.findall(f"{element.classes} {element.id}")[:30])])


def _weighted(kind: str, words: set[str]) -> dict[str, float]:
    return dict.fromkeys((kind + word for word in words), len(words) ** -0.5) if words else {}


def terms_of(blocks: Sequence[Block]) -> Iterator[dict[str, float]]:
    """For each block, with weights: its words, those of its heading, and those in the names of its elements."""
    heading: set[str] = set()
    for block in blocks:
        in_order = _WORD.findall(shown_text(block).lower())[:_READ_WORDS]
        words, pairs = set(in_order), set(map(" ".join, pairwise(["^", *in_order[:_PAIRED_WORDS]])))
        holders = block.holders[1:]  # the body's classes describe the page
        near, far = (
            set[str]().union(*map(_names, part)) for part in (holders[-_NEAR_HOLDERS:], holders[:-_NEAR_HOLDERS])
        )
        if block.tag in _HEADINGS:
            heading = words
        own = _weighted("t ", words) | _weighted("p ", pairs)
        yield own | _weighted("h ", heading) | _weighted("n ", near) | _weighted("f ", far)


class PageMeasures:
    """Numbers that describe each block and its surroundings. `scores` are those of the blocks' terms."""

    def __init__(self, blocks: Sequence[Block], scores: Sequence[float]) -> None:
        self._blocks, self._scores = blocks, scores
        self._texts = texts = list(map(shown_text, blocks))
        self._root, self._leaves = outline(blocks)
        self._sizes = sizes = [len(text.split()) for text in texts]
        prose = [
            size if block.tag and size >= _PROSE_WORDS and block.linked < len(text) / 2 else 0
            for block, text, size in zip(blocks, texts, sizes, strict=True)
        ]
        self._prose_places = [at for at, size in enumerate(prose) if size]
        self._prose, self._words = [0, *accumulate(prose)], [0, *accumulate(sizes)]
        self._score_sums = [0.0, *accumulate(scores)]
        self._linked = [0, *accumulate(block.linked > len(text) / 2 for block, text in zip(blocks, texts, strict=True))]
        self._title_at = next((at for at, block in enumerate(blocks) if block.tag == "h1"), None)
        self._title_words = set(_WORD.findall(texts[0].lower())) if not blocks[0].tag else set()
        self._copies = Counter(texts)
        self._word_counts = Counter(word for text in texts for word in set(_WORD.findall(text.lower())))
        self._has_main = any(block.declared for block in blocks)
        self._trade = [0, *accumulate(bool(trade_words(text)) for text in texts)]
        #: Structured facts, as a product's page has.
        self._facts = sum(not block.tag for block in blocks)
        self._cores = [self._core(share) for share in (0.5, 0.8)]

    def _prose_share(self, start: int, stop: int) -> float:
        return (self._prose[stop] - self._prose[start]) / (self._prose[-1] or 1)

    def _core(self, share: float) -> Part:
        """The smallest element with more than that share of the prose."""
        core = self._root
        while inner := next((part for part in core.children if self._prose_share(part.start, part.stop) > share), None):
            core = inner
        return core

    def _stretch(self, start: int, stop: int) -> list[float]:
        start, stop = max(0, start), min(len(self._blocks), stop)
        count = stop - start or 1
        totals = (self._score_sums, self._words, self._linked)
        return [(sums[stop] - sums[start]) / count for sums in totals]

    def _own(self, at: int) -> list[float]:
        block, text = self._blocks[at], self._texts[at]
        words, tags = set(_WORD.findall(text.lower())), {element.tag for element in block.holders}
        return [
            self._scores[at],
            self._sizes[at],
            block.linked / (len(text) or 1),
            block.text.count(" <"),
            text.endswith((".", ":", "”", '"')),
            sum(map(str.isupper, text)) / (len(text) or 1),
            sum(map(str.isdigit, text)) / (len(text) or 1),
            self._copies[text],
            len(words & self._title_words) / (len(words) or 1),
            sum(self._word_counts[word] > 2 for word in words) / (len(words) or 1),
            block.declared - self._has_main / 2,
            len(block.path),
            *(block.tag == tag for tag in _TAGS),
            *(tag in tags for tag in _HOLDERS),
        ]

    def _position(self, at: int) -> list[float]:
        count, places = len(self._blocks), self._prose_places
        before, after = bisect_left(places, at), bisect_left(places, at + 1)
        return [
            at,
            count - at,
            at / count,
            self._prose[-1],
            self._prose[-1] / (self._words[-1] or 1),
            self._facts,
            self._trade[-1] / count,
            self._trade[min(count, at + 6)] - self._trade[max(0, at - 5)],
            self._scores[at] - self._score_sums[-1] / count,
            self._prose_share(0, at),
            self._prose_share(at + 1, count),
            _FAR if self._title_at is None else max(-_FAR, min(at - self._title_at, _FAR)),
            at - places[before - 1] if before else _FAR,
            places[after] - at if after < len(places) else _FAR,
        ]

    def of(self, at: int) -> list[float]:
        measures = [*self._own(at), *self._position(at)]
        for start, stop in ((-1, 0), (1, 2), (-4, 0), (1, 5), (-12, 0), (1, 13)):
            measures += self._stretch(at + start, at + stop)
        # Wrappers that add nothing are passed over, so the same layout reads alike however deeply it is nested.
        holders = list({part.places: part for part in self._leaves[at].lineage()}.values())
        for level in (1, 2, 3):
            part = holders[min(level, len(holders) - 1)]
            measures += [len(part.places), self._prose_share(part.start, part.stop), len(part.siblings)]
            measures += self._stretch(part.start, part.stop)
        for core in self._cores:
            apart = [part for part in holders if not (part.start <= core.start and core.stop <= part.stop)]
            branch = apart[-1] if apart else core
            side = 0 if at in core.places else at - (core.start if at < core.start else core.stop - 1)
            measures += [side, len(apart), len(branch.places), self._prose_share(branch.start, branch.stop)]
            measures += self._stretch(branch.start, branch.stop)
        return measures
