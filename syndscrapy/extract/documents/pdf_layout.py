"""From a PDF's lines to headings, paragraphs, lists and code. A PDF itself knows only where its letters stand."""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from statistics import median
from typing import NamedTuple

#: PDFium's mark for a hyphen that ends a line.
HYPHEN = "\ufffe"

_BULLET = re.compile(r"[•◦▪■●○‣⁃∙\uf0a7\uf0b7]\s*(?=\S)")
_NUMBERED = re.compile(r"\(?(?:\d+(?:\.\d+)*|[a-z])[.)]\s")
_LEADER = re.compile(r"(?: ?\.){6,} ?")
_WORD = re.compile(r"\w*")
#: English compounds that are written with a hyphen wherever they stand.
_COMPOUND = re.compile(
    r"well-(?!ness|ing|ies|spring|head)\w+|self-(?!ish|less|ie|hood|same)\w+"
    r"|\w{4,}-(?:based|known|friendly|specific|oriented)"
)
_ONLY_NUMBER = re.compile(r"\W*(?:(?:page|seite|página|pagina|p\.) ?)?#(?: ?(?:/|of|von|de|sur|di) ?\d+)?\W*", re.I)
#: Text this many times the usual size is a heading, if it is no longer than `_LONGEST_HEADING`.
_LARGER, _LONGEST_HEADING = 1.15, 150
#: A line this short did not end for lack of room.
_SHORTEST_WRAPPED = 30
_REPEATS = 3


class Line(NamedTuple):
    """One line of a page. Its measures are in points, and `y` rises towards the top."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_code: bool
    is_bold: bool
    #: The words and the target of each.
    links: list[tuple[str, str]]


def _edges(lines: list[Line]) -> list[Line]:
    """The highest line and the lowest, where they stand apart from the others."""
    ordered = sorted(lines, key=lambda line: line.y)
    pairs = [ordered[:2], ordered[:-3:-1]] if len(lines) > 2 else []
    return [edge for edge, near in pairs if abs(edge.y - near.y) > 1.7 * edge.size]


def _without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """Page numbers go. A header or footer that repeats stays once, as it may hold a date that matters."""
    edges = [(number, line) for number, lines in enumerate(pages) for line in _edges(lines)]
    offsets = Counter(int(digits) - number for number, line in edges for digits in re.findall(r"\d{1,5}", line.text))
    offset, count = offsets.most_common(1)[0] if offsets else (0, 0)
    is_numbered = count >= max(2, len(pages) / 2)

    def pattern(number: int, line: Line) -> str:
        return (
            re.sub(rf"(?<![\w.,]){number + offset}(?![\w,]|\.\d)", "#", line.text, count=1)
            if is_numbered
            else line.text
        )

    patterns = [pattern(*edge) for edge in edges]
    counts, seen, dropped = Counter(patterns), set(), set()
    for (_, line), text in zip(edges, patterns, strict=True):
        if (text != line.text and _ONLY_NUMBER.fullmatch(text)) or (counts[text] >= _REPEATS and text in seen):
            dropped.add(id(line))
        seen.add(text)
    return [[line for line in lines if id(line) not in dropped] for lines in pages]


def _inline(line: Line) -> str:
    html, rest = "", line.text
    for words, target in line.links:
        if words and words in rest:
            before, _, rest = rest.partition(words)
            html += f'{escape(before, quote=False)}<a href="{escape(target)}">{escape(words, quote=False)}</a>'
    html += escape(rest, quote=False)
    return _LEADER.sub(" … ", html) if "..." in html or ". . ." in html else html


def _is_wrapped(line: Line, following: Line, margin: float) -> bool:
    """Whether a sentence runs on. The rows of a price list, which reach the margin too, must stay rows."""
    if len(line.text) < _SHORTEST_WRAPPED or _NUMBERED.match(following.text):
        return False
    is_full = line.right - line.left > 0.8 * (margin - line.left)
    return following.text[0].islower() or (is_full and not re.search(r"\d\W{0,3}$", line.text[-8:]))


def _joined(lines: list[Line], line_break: str) -> str:
    margin, parts = max(line.right for line in lines), []
    for line, following in pairwise(lines):
        is_unspaced = line.text[-1] >= "\u2e80" and following.text[0] >= "\u2e80" and line.text[-1] < "\uac00"
        if line.text.endswith(HYPHEN) or (is_unspaced and line.right > margin - 2 * line.size):
            parts += [_inline(line), ""]
        else:
            parts += [_inline(line), " " if _is_wrapped(line, following, margin) else line_break]
    return "".join([*parts, _inline(lines[-1])])


def _code(lines: list[Line]) -> str:
    """A monospaced letter is about 0.6 of its size wide."""
    left = min(line.left for line in lines)
    indented = (" " * min(round((line.left - left) / (0.6 * line.size or 1)), 80) + line.text for line in lines)
    return escape("\n".join(indented).replace(HYPHEN, "-"), quote=False)


def _groups(lines: list[Line]) -> Iterator[list[Line]]:
    """A group ends at a gap, a bullet, an indented first line, or a change of type."""
    steps = [step for above, below in pairwise(lines) if (step := (above.y - below.y) / (below.size or 1)) > 0.8]
    leading = min(median(steps), 2.2) if steps else 1.2
    group: list[Line] = []
    for line in lines:
        if group and not (last := group[-1]).text.endswith(HYPHEN):
            step = (last.y - line.y) / (line.size or 1)
            is_indented = line.left > last.left + line.size and last.text[-1] in ".!?:" and not line.is_code
            is_other_type = abs(line.size - last.size) > 1 or (last.is_code, last.is_bold) != line[5:7]
            is_run_on = line.text[0].islower() and not line.is_code and not last.is_code and step < 1.2 * leading
            if _BULLET.match(line.text) or (
                not is_run_on and (not -0.5 < step < 1.2 * leading or is_indented or is_other_type)
            ):
                yield group
                group = []
        group.append(line)
    if group:
        yield group


def _heading_levels(lines: list[Line]) -> dict[float, int]:
    letters = Counter[float]()
    for line in lines:
        letters[line.size] += len(line.text)
    usual = letters.most_common(1)[0][0]
    larger = sorted((size for size in letters if size > usual * _LARGER), reverse=True)
    return {size: min(rank, 6) for rank, size in enumerate(larger, 1)}


def _block(group: list[Line], levels: dict[float, int]) -> str:
    first = group[0]
    if (level := levels.get(first.size)) and sum(len(line.text) for line in group) <= _LONGEST_HEADING:
        return f"<h{level}>{_joined(group, ' ')}</h{level}>"
    if bullet := _BULLET.match(first.text):
        return f"<ul><li>{_joined([first._replace(text=first.text[bullet.end() :]), *group[1:]], '<br>')}</li></ul>"
    if all(line.is_code for line in group):
        return f"<pre>{_code(group)}</pre>"
    return f"<p>{_joined(group, '<br>')}</p>"


def _mend_broken_words(html: str) -> str:
    """The hyphen stays in a usual compound, in one that the document has elsewhere, and beside a capital or a digit."""
    first, *pieces = html.split(HYPHEN)
    compounds = {pair for word in html.lower().split() if "-" in word for pair in pairwise(re.split(r"\W", word))}
    parts = [first]
    for piece in pieces:
        head, tail = _WORD.findall(parts[-1][:-40:-1])[0][::-1], _WORD.findall(piece[:40])[0]
        is_own = (head.lower(), tail.lower()) in compounds or not (head[-1:].islower() and tail[:1].islower())
        is_own = is_own or bool(_COMPOUND.fullmatch(f"{head}-{tail}".lower()))
        parts.append("-" * is_own + piece)
    return "".join(parts)


def pages_html(pages: list[list[Line]]) -> str:
    """At least one page must have a line."""
    everything = [line for lines in pages for line in lines]
    levels = _heading_levels(everything)
    if sum(line.is_code for line in everything) > 0.8 * len(everything):  # a typescript, not a listing
        pages = [[line._replace(is_code=False) for line in lines] for lines in pages]
    blocks = (_block(group, levels) for lines in _without_running_lines(pages) for group in _groups(lines))
    return _mend_broken_words("\n".join(blocks).replace("</ul>\n<ul>", ""))
