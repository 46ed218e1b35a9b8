"""Telling boilerplate from content on a page that has no site to learn a template from.

A small model judges the blocks that the rules have left: a weight for each word, and decision trees over those scores
and the page's layout. `scripts/train_boilerplate.py` makes it. It is asked only about blocks that have been edited.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any

from syndscrapy.change.blocks import Block
from syndscrapy.change.edits import Edit
from syndscrapy.change.parts.features import PageMeasures, shown_text, terms_of
from syndscrapy.change.trade import trade_facts, trade_words

#: The model is not asked about a page with fewer or more blocks, or about more edited blocks, than this.
LEAST_BLOCKS, MOST_BLOCKS, MOST_EDITED = 15, 20_000, 100
#: A paragraph of this many words is content if so many earlier ones that are content stand in the same kind of place.
PARAGRAPH_WORDS, LEAST_ALIKE = 12, 2

_NUMBER = re.compile(r"\d+")
_STATE = re.compile(r"\[(?!alt:)[^\]]*\]")
_DISCUSSION = re.compile(r"comment|(?<!p)review|answer|alert|status", re.IGNORECASE)

#: A leaf's value, or a measure's place, a limit, and the trees for values up to the limit and above it.
Tree = Any


@dataclass(frozen=True)
class Model:
    """Scores blocks. One above `threshold` is boilerplate."""

    weights: dict[str, float]
    bias: float
    trees: list[Tree]
    threshold: float

    def measures(self, blocks: Sequence[Block]) -> PageMeasures:
        scores = [
            self.bias + sum(self.weights.get(term, 0.0) * value for term, value in terms.items())
            for terms in terms_of(blocks)
        ]
        return PageMeasures(blocks, scores)

    def score(self, measures: Sequence[float]) -> float:
        total = 0.0
        for tree in self.trees:
            while isinstance(tree, list):
                tree = tree[2] if measures[tree[0]] <= tree[1] else tree[3]
            total += tree
        return total

    def are_boilerplate(self, blocks: Sequence[Block], places: Iterable[int]) -> bool:
        page = self.measures(blocks)

        def is_boilerplate(at: int) -> bool:
            return self.score(page.of(at)) > self.threshold

        def stands_like_content(at: int) -> bool:
            """The last section of a text is marked up as its other sections are, whatever its words."""
            alike = (other for other in range(at) if _is_like(blocks[other], blocks[at]) and not is_boilerplate(other))
            return len(list(islice(alike, LEAST_ALIKE))) == LEAST_ALIKE

        return all(is_boilerplate(at) and not stands_like_content(at) for at in places)


def _is_like(one: Block, other: Block) -> bool:
    """Whether both are paragraphs of some length, inside elements of the same names."""
    if not (one.tag == other.tag == "p" and min(len(one.key.split()), len(other.key.split())) >= PARAGRAPH_WORDS):
        return False
    first, second = ([(element.tag, element.classes) for element in block.holders] for block in (one, other))
    return first == second


@cache
def shipped_model() -> Model:
    return Model(**json.loads(files(__package__).joinpath("boilerplate.json").read_bytes()))


def may_be_boilerplate(block: Block) -> bool:
    """Never the title, code or a price; nor what readers or the site's staff have to say, unless it is a form."""
    if block.tag in ("", "h1", "pre") or trade_facts(block.text):
        return False
    near = () if block.tag in ("h2", "h3", "h4") else block.holders[-3:]
    is_discussion = any(_DISCUSSION.search(f"{element.classes} {element.id}") for element in near)
    return not is_discussion or any(element.tag == "form" for element in block.holders)


def _facts(block: Block) -> tuple[list[str], ...]:
    return (
        _NUMBER.findall(shown_text(block._replace(text=block.key))),
        _STATE.findall(block.key),
        trade_words(block.key),
    )


def _is_rewording(old: Block, new: Block) -> bool:
    """Other words or links, with the same numbers, states and words of trade."""
    return may_be_boilerplate(old) and may_be_boilerplate(new) and _facts(old) == _facts(new)


def are_in_boilerplate(old: Sequence[Block], new: Sequence[Block], edits: Sequence[Edit]) -> bool:
    """Whether each edit only rewords boilerplate. A block that is added or removed always counts."""
    if not LEAST_BLOCKS <= len(old) <= MOST_BLOCKS or any(len(edit.old) != len(edit.new) for edit in edits):
        return False
    pairs = [pair for edit in edits for pair in zip(edit.old, edit.new, strict=True)]
    if len(pairs) > MOST_EDITED or not all(_is_rewording(old[before], new[after]) for before, after in pairs):
        return False
    model = shipped_model()
    if not model.are_boilerplate(old, (before for before, _ in pairs)):
        return False
    # What takes a banner's place may be news, so a block with mostly new words is judged for itself.
    rewritten = [after for before, after in pairs if not _is_mostly_kept(old[before], new[after])]
    return not rewritten or model.are_boilerplate(new, rewritten)


def _is_mostly_kept(old: Block, new: Block) -> bool:
    words = new.key.split()
    return 2 * len(set(words) - set(old.key.split())) < len(words)
