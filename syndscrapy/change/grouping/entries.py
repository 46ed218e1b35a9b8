"""What grouping works from: a log entry with its diff taken apart, and what is known of a page."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from syndscrapy.change.targets import steady_url
from syndscrapy.lazy import lazy_pattern
from syndscrapy.records import Change

#: Of one diff. A page with more edited lines than this has an edit of its own.
MAX_LINES = 600

_TARGET = lazy_pattern(r"<(https?://[^\s<>]+)>")
_WORD = lazy_pattern(r"[\u2e80-\u9fff]|\d+(?:[.,:/-]\d+)*|[^\W\d_\u2e80-\u9fff]+")
#: How many lines away the link of a list's item may be from an edit in that item.
_REACH = 8


def words_of(text: str) -> list[str]:
    """In lower case, without link targets."""
    return _WORD.findall(_TARGET.sub(" ", text).casefold())


@dataclass(frozen=True)
class PageFacts:
    """What the store knows of a page. Any part may be missing."""

    title: str | None = None
    links: frozenset[str] = frozenset()
    noindex: bool = False
    duplicate_of: str | None = None
    #: Those of its last good version, like the words.
    fingerprint: str | None = None
    words: tuple[str, ...] = ()


#: By `steady_url`.
Pages = Mapping[str, PageFacts]


class Line(NamedTuple):
    """A line that was added or removed."""

    sign: str
    text: str
    words: frozenset[str]
    targets: tuple[str, ...]
    #: Its words and targets that the lines which it replaces, or is replaced by, do not have.
    fresh: frozenset[str]
    #: The targets of the lines around it, nearest first.
    nearby: tuple[str, ...]
    #: Those of them that were added or removed together with it.
    item: tuple[str, ...]
    #: Some line of the other side is in its place.
    is_replacement: bool


def _hunks(diff: str) -> Iterator[list[str]]:
    for is_heading, lines in groupby(diff.split("\n")[2:], key=lambda line: line[:1] not in ("+", "-", " ")):
        if not is_heading:
            yield list(lines)


def _hunk_lines(hunk: list[str]) -> Iterator[Line]:
    targets = [tuple(map(steady_url, _TARGET.findall(line))) for line in hunk]
    words = [frozenset(words_of(line[1:])) for line in hunk]
    for is_context, run in groupby(range(len(hunk)), key=lambda at: hunk[at][0] == " "):
        if is_context:
            continue
        places = list(run)
        sides = {
            sign: {token for at in places if hunk[at][0] == sign for token in (*words[at], *targets[at])}
            for sign in "+-"
        }
        for at in places:
            sign = hunk[at][0]
            other = sides["-" if sign == "+" else "+"]
            around = sorted(range(max(0, at - _REACH), min(len(hunk), at + _REACH)), key=lambda near: abs(near - at))
            nearby = dict.fromkeys(url for near in around if hunk[near][0] in (sign, " ") for url in targets[near])
            item = dict.fromkeys(url for near in around if hunk[near][0] == sign for url in targets[near])
            fresh = words[at].union(targets[at]) - other
            yield Line(sign, hunk[at][1:], words[at], targets[at], fresh, tuple(nearby), tuple(item), bool(other))


@dataclass(eq=False)
class Entry:
    """A log entry, or the two that tell of one rename."""

    change: Change
    #: The `steady_url` of the page, and after a rename its old one too.
    urls: list[str]
    lines: list[Line]
    cursor: int
    moved_from: str | None = None
    #: The other entries whose edits this page shows.
    causes: list["Entry"] = field(default_factory=list)
    #: Whether it has an edit that no other entry accounts for.
    leads: bool = True

    @property
    def url(self) -> str:
        return self.urls[0]

    @property
    def is_edit(self) -> bool:
        """The page itself was neither added, removed nor renamed."""
        return self.change.change == "semantic_changed" and not self.moved_from


def entry_of(change: Change) -> Entry:
    diff = change.diff or ""
    hunks = _hunks(diff) if diff.count("\n+") + diff.count("\n-") <= MAX_LINES else ()
    return Entry(
        change, [steady_url(change.url)], [line for hunk in hunks for line in _hunk_lines(hunk)], change.cursor
    )


def phrases_of(words: Iterable[str]) -> set[tuple[str, ...]]:
    """Each run of three words."""
    listed = list(words)
    return set(zip(listed, listed[1:], listed[2:], strict=False))


def nearest(entries: Iterable[Entry], entry: Entry) -> Entry | None:
    """Of one page's entries, the one that is closest in the log."""
    others = (other for other in entries if other.url != entry.url)
    return min(others, key=lambda other: abs(other.cursor - entry.cursor), default=None)
