"""Whether two versions of a page differ in meaning, and how."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import not_

from syndscrapy.change.blocks import Block
from syndscrapy.change.edits import Edit, find_edits, unified
from syndscrapy.change.meaning import Meaning
from syndscrapy.change.parts.boilerplate import are_in_boilerplate
from syndscrapy.change.template import Template

MAX_TEMPLATE_EDITS = 10

_QUOTED_LENGTH, _CONTEXT_WORDS = 100, 3
_CLOCK = re.compile(r"\b\d\d?:\d\d:\d\d\b")


@dataclass(frozen=True)
class Comparison:
    """The result of comparing two versions of a page."""

    semantic: bool
    #: Unified, one block a line. Empty unless the change is semantic.
    diff: str
    #: Each edit to the template or the boilerplate, worded alike for all the pages that share it.
    template_edits: list[str]
    #: The share of the two versions' words that is the same, from 0 to 1.
    similarity: float


def _keys(blocks: Iterable[Block]) -> list[str]:
    return [block.key for block in blocks]


def _words(blocks: Sequence[Block], places: range) -> list[str]:
    return " ".join(_keys(blocks[places.start : places.stop])).split()


def _quoted(words: list[str]) -> str:
    text = " ".join(words)
    return f'"{text[:_QUOTED_LENGTH]}{"…" if len(text) > _QUOTED_LENGTH else ""}"'


def _described(old: Sequence[Block], new: Sequence[Block], edits: Iterable[Edit]) -> Iterator[str]:
    for edit in edits:
        before, after = (
            [_CLOCK.sub("‹clock›", word) for word in _words(*side)] for side in ((old, edit.old), (new, edit.new))
        )
        if not (before and after):
            yield f"added {_quoted(after)}" if after else f"removed {_quoted(before)}"
        elif inner := find_edits(before, after):
            start, end = max(0, inner[0].old.start - _CONTEXT_WORDS), inner[-1]
            yield f"{_quoted(before[start : end.old.stop + 1])} became {_quoted(after[start : end.new.stop + 1])}"


def _template_edits(old: Sequence[Block], new: Sequence[Block], edits: Sequence[Edit], template: Template) -> set[Edit]:
    if not (template and edits):
        return set()
    old_outside = template.outside(old)
    declared = any(block.declared for block in new)
    new_outside = template.outside(new)
    # A frame is an element in which all that was there before is template.
    gone, come = ({at for edit in edits for at in edit[side]} for side in (0, 1))
    kept = [block for at, block in enumerate(new) if at not in come]
    known = [old_outside[at] and block in template for at, block in enumerate(old) if at not in gone]
    frames = {block.path[:-1] for block in compress(kept, known) if len(block.path) > 2}
    for block in compress(kept, map(not_, known)):
        frames.difference_update(block.path[:depth] for depth in range(len(block.path) + 1))

    def is_template(edit: Edit) -> bool:
        if not all(old_outside[at] and old[at] in template for at in edit.old):
            return False
        if not all(new[at].tag and (new_outside[at] or not declared) for at in edit.new):
            return False
        # A new block must take the place of a template block, or be known from other pages, or stand among them.
        strangers = [
            at for at in edit.new if not (new_outside[at] and new[at] in template) and new[at].path[:-1] not in frames
        ]
        return len(strangers) <= len(edit.old)

    return set(filter(is_template, edits))


def _similarity(old: Sequence[Block], new: Sequence[Block], edits: Iterable[Edit]) -> float:
    total, differing = sum(len(block.key.split()) for block in (*old, *new)), 0
    for edit in edits:
        before, after = Counter(_words(old, edit.old)), Counter(_words(new, edit.new))
        differing += max(1, (before - after).total() + (after - before).total())
    return max(0.0, 1 - differing / total) if total else 0.0


def _is_layout(old: Sequence[Block], new: Sequence[Block], edit: Edit) -> bool:
    """The same words in other blocks. In code and in files, white space counts."""
    return _words(old, edit.old) == _words(new, edit.new) and all(old[at].tag not in ("pre", "") for at in edit.old)


def boilerplate_edits(old: Meaning, new: Meaning) -> list[str]:
    """The edits to what was left out as navigation and the like, in words."""
    edits = find_edits(_keys(old.boilerplate), _keys(new.boilerplate))
    return list(dict.fromkeys(_described(old.boilerplate, new.boilerplate, edits)))[:MAX_TEMPLATE_EDITS]


def compare(old: Meaning, new: Meaning, template: Template, *, is_lone: bool = False) -> Comparison:
    """A page `is_lone` if no template fits it. A model then has a say in what is boilerplate."""
    notes = boilerplate_edits(old, new)
    semantic, diff, similarity = False, "", 1.0
    if old.fingerprint != new.fingerprint:
        before, after = old.blocks_beside(new), new.blocks
        edits = find_edits(_keys(before), _keys(after))
        shared = _template_edits(before, after, edits, template)
        own = [edit for edit in edits if edit not in shared]
        if is_lone and own and are_in_boilerplate(before, after, own):
            shared, own = set(edits), []
        notes = [*_described(before, after, (edit for edit in edits if edit in shared)), *notes]
        if old.by_bytes or new.by_bytes or not all(_is_layout(before, after, edit) for edit in own):
            semantic, similarity = True, _similarity(before, after, own)
            diff = unified([block.text for block in before], [block.text for block in after], own)
            if not own:
                diff += "\\ Only line ends or the encoding differ\n"
    return Comparison(semantic, diff, list(dict.fromkeys(notes))[:MAX_TEMPLATE_EDITS], similarity)
