"""The differences between two sequences, found in bounded time, and written as a unified diff."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

MAX_DIFF_LINES, MAX_DIFF_CHARACTERS, MAX_LINE = 2000, 200_000, 2000
CONTEXT = 2

# difflib takes up to cubic time, so it gets only small gaps, and only so many. The rest count as replaced whole.
_LARGEST_GAP, _ALL_GAPS = 40_000, 1_000_000


class Edit(NamedTuple):
    """One difference between two sequences: the old part, and the new part that replaces it."""

    old: range
    new: range


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run, in order on both sides, of the items that each side has once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {item: at for at, item in enumerate(new) if in_new[item] == 1 == in_old[item]}
    pairs = [(at, places[item]) for at, item in enumerate(old) if item in places]
    ends: list[int] = []
    lengths = []
    for _, place in pairs:
        lengths.append(length := bisect_left(ends, place))
        ends[length : length + 1] = [place]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]


def find_edits(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    edits, effort, a, b = [], _ALL_GAPS, 0, 0
    for anchor_a, anchor_b in [*_anchors(old, new), (len(old), len(new))]:
        end_a, end_b = anchor_a, anchor_b
        while a < end_a and b < end_b and old[a] == new[b]:
            a, b = a + 1, b + 1
        while a < end_a and b < end_b and old[end_a - 1] == new[end_b - 1]:
            end_a, end_b = end_a - 1, end_b - 1
        if 1 < (size := (end_a - a) * (end_b - b)) <= min(_LARGEST_GAP, effort):
            effort -= size
            steps = SequenceMatcher(None, old[a:end_a], new[b:end_b], autojunk=False).get_opcodes()
            edits += [Edit(range(a + i, a + j), range(b + k, b + m)) for step, i, j, k, m in steps if step != "equal"]
        elif a < end_a or b < end_b:
            edits.append(Edit(range(a, end_a), range(b, end_b)))
        a, b = anchor_a + 1, anchor_b + 1
    return edits


def _shortened(line: str, other: str = "") -> str:
    """A long line is cut to the part where it first differs from `other`."""
    if len(line) <= MAX_LINE:
        return line
    same = bisect_left(range(min(len(line), len(other))), True, key=lambda at: line[: at + 1] != other[: at + 1])
    start = same - MAX_LINE // 4 if same > MAX_LINE * 3 // 4 else 0
    return ("…" if start else "") + line[start : start + MAX_LINE] + ("…" if start + MAX_LINE < len(line) else "")


def _side(sign: str, lines: Sequence[str], others: Sequence[str]) -> Iterator[str]:
    most = MAX_DIFF_LINES // 2 - 10  # so that a rewritten page shows its new side too
    room = MAX_DIFF_CHARACTERS // 2 - 5 * MAX_LINE
    for at, line in enumerate(lines):
        if at == most or room < 0:
            yield f"\\ {len(lines) - at:,} more lines are left out"
            return
        yield (shown := sign + _shortened(line, others[at] if at < len(others) else ""))
        room -= len(shown)


def _hunks(old: Sequence[str], new: Sequence[str], edits: Sequence[Edit]) -> Iterator[str]:
    groups: list[list[Edit]] = []
    for edit in edits:
        if groups and edit.new.start - groups[-1][-1].new.stop <= 2 * CONTEXT:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    for group in groups:
        first, last = group[0], group[-1]
        before = min(CONTEXT, first.old.start, first.new.start)
        after = min(CONTEXT, len(old) - last.old.stop, len(new) - last.new.stop)
        spans = [(start.start - before, end.stop + after) for start, end in zip(first, last, strict=True)]
        yield "@@ -{} +{} @@".format(*(f"{start + (end > start)},{end - start}" for start, end in spans))
        at = first.new.start - before
        for edit in group:
            removed, added = old[edit.old.start : edit.old.stop], new[edit.new.start : edit.new.stop]
            yield from _side(" ", new[at : edit.new.start], ())
            yield from _side("-", removed, added)
            yield from _side("+", added, removed)
            at = edit.new.stop
        yield from _side(" ", new[at : at + after], ())


def unified(old: Sequence[str], new: Sequence[str], edits: Sequence[Edit]) -> str:
    lines, room = ["--- before", "+++ after"], MAX_DIFF_CHARACTERS
    for line in _hunks(old, new, edits):
        room -= len(line) + 1
        if room < 0 or len(lines) == MAX_DIFF_LINES:
            lines.append("\\ The rest of the diff is left out")
            break
        lines.append(line)
    return "\n".join(lines) + "\n"
