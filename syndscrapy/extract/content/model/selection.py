"""Choosing what to cut from a page, from the top down. A block that the model is sure of is not looked into."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from syndscrapy.extract.content.boilerplate import is_named_boilerplate
from syndscrapy.extract.content.boxes import HEADINGS, Box
from syndscrapy.extract.content.model.features import Context, PageFeatures
from syndscrapy.extract.content.model.scorer import Model

#: A block is judged as a whole if its predicted share of content is beyond these, or if it is this little of the page.
SURELY_OUT, SURELY_IN, SMALL = 0.1, 0.95, 0.02
#: In a block with this share, plain paragraphs, lists and headings are kept unasked: a gap there would do most harm.
MOSTLY_IN = 0.75
#: A block that is named as boilerplate is taken at its word, up to this share of the page.
NAMED = 0.15
#: Blocks nested deeper are not looked into, which bounds the work on a hostile page.
DEEPEST = 60
#: So many kept siblings of one tag and class, with this share of the kept text, make a series that is kept to its end.
LEAST_IN_SERIES, SERIES_SHARE = 10, 0.5

_RUNNING_TEXT = HEADINGS | {"p", "ul", "ol", "li", "dl", "dt", "dd", "blockquote", "pre", "table"}

#: A block's parent, tag and class.
Place = tuple[Box | None, str, str | None]


class Piece(NamedTuple):
    """A part of a page that is kept or cut as one, with its predicted share of content."""

    share: float
    size: int
    box: Box
    #: It is only the text that stands in the block between other blocks.
    is_loose: bool = False


def _pieces(boxes: list[Box], model: Model) -> Iterator[Piece]:
    features = PageFeatures(boxes, model.names, model.words)
    titled = set(features.title.lineage()) if features.title else set()
    waiting = [(features.page, Context())]
    while waiting:
        box, around = waiting.pop()
        if box.size < features.page.size * NAMED and box not in titled and is_named_boilerplate(box):
            yield Piece(0, box.size, box)
            continue
        parts = [] if around.depth > DEEPEST else [part for part in box.children if not part.is_rigid]
        if len(parts) == 1 and parts[0].size == box.size:  # a wrapper, whose part is asked about in its place
            waiting.append((parts[0], features.context(box, around)))
            continue
        values, context = features.of(box, around)
        share = model.predict(values)
        # The title is never cut, and a table of data only where the model is sure.
        is_needed = box in titled or (box.tabled and share >= SURELY_OUT)
        is_doubtful = share >= SURELY_OUT and box.size >= features.page.size * SMALL
        is_sure = share >= SURELY_IN and box.size < features.page.size / 2
        if not (parts and not is_sure and (is_doubtful or is_needed or box.size == features.page.size)):
            yield Piece(1 if is_needed else share, box.size, box)
            continue
        if loose := box.size - sum(part.size for part in parts):
            yield Piece(1 if box is features.title else share, loose, box, is_loose=True)
        for part in parts:
            is_running_text = part.tag in _RUNNING_TEXT and part.linked <= part.size * 0.6
            if not part.size or (
                is_running_text and (share >= MOSTLY_IN or box.tag == "dl")
            ):  # a picture goes with the text around it
                yield Piece(share, part.size, part)
            else:
                waiting.append((part, context))


def pieces_to_cut(boxes: list[Box], model: Model) -> list[Piece]:
    """Keeps the likeliest pieces, as many as give the best expected F1. So a doubtful page is kept more whole."""
    pieces = sorted(_pieces(boxes, model), key=lambda piece: -piece.share)
    wanted = sum(piece.share * piece.size for piece in pieces)
    found = kept = best = least = 0.0
    for piece in pieces:
        found, kept = found + piece.share * piece.size, kept + piece.size
        if kept and (expected := found / (kept + wanted)) > best:
            best, least = expected, piece.share
    least = min(least, best)
    staying = [piece for piece in pieces if piece.share >= least and piece.size]
    holders = {box for piece in staying for box in piece.box.lineage()}
    starts = {piece.box.start for piece in staying}
    series = _main_series(holders, sum(piece.size for piece in staying))
    doubted = [piece for piece in pieces if piece.share < least]
    continuing = {piece.box for piece in doubted if _carries_on(piece.box, holders) or _is_in(series, piece.box)}
    starts |= {box.start for box in continuing}
    return [piece for piece in doubted if not (piece.box in continuing or _heads(piece.box, starts))]


def _place(box: Box) -> Place:
    return box.parent, box.tag, box.node.attrs.get("class")


def _is_chapter(box: Box) -> bool:
    """Whether it has a class and opens with a subheading. One such is a series by itself."""
    return bool(box.children) and box.children[0].tag in ("h2", "h3") and "class" in box.node.attrs


def _main_series(kept: set[Box], kept_size: int) -> set[Place]:
    """The places of the paragraphs, clauses or chapters that make up most of what is kept."""
    members = defaultdict[Place, list[Box]](list)
    for box in kept:
        if box.prose:
            members[_place(box)].append(box)
    return {
        place
        for place, boxes in members.items()
        if sum(box.prose for box in boxes) >= kept_size * SERIES_SHARE
        and (len(boxes) >= LEAST_IN_SERIES or any(map(_is_chapter, boxes)))
    }


def _is_prose(box: Box) -> bool:
    return box.prose > box.size * 0.6


def _is_in(series: set[Place], box: Box) -> bool:
    """Whether it is a member of one of them, or running text in a member, and neither links nor named boilerplate."""
    levels = 4 if box.tag in _RUNNING_TEXT or _is_prose(box) else 1
    is_member = any(_place(outer) in series for outer in islice(box.lineage(), levels))
    return is_member and box.linked <= box.size / 2 and not is_named_boilerplate(box)


def _heads(box: Box, kept_starts: set[int]) -> bool:
    """Whether it is the heading of a text that is kept."""
    return box.tag in HEADINGS and box.start + box.size in kept_starts


def _carries_on(box: Box, kept: set[Box]) -> bool:
    """Whether it is prose in a further section, with no name, of a text that is kept."""
    section = next((outer for outer in islice(box.lineage(), 3) if outer.tag == "section"), None)
    if not (section and section.parent and _is_prose(section)) or "class" in section.node.attrs:
        return False
    return any(other.tag == "section" and other in kept for other in section.parent.children)
