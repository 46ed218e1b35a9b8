"""A unified diff word by word, as plain data for a terminal or a web page to colour."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from syndscrapy.change.edits import find_edits

# Scripts without spaces are compared by the character.
_TOKEN = re.compile(r"[\u2e80-\u9fff]|\d+(?:[.,:]\d+)*|[^\W\d\u2e80-\u9fff]+|\s+|.")
_LEAST_SHARED = 0.3


class Span(NamedTuple):
    """A run of words in a diff, all added, removed or unchanged."""

    #: A note is a hunk's heading, or says that something is left out.
    kind: Literal["same", "removed", "added", "note"]
    #: From the page, so whoever shows it must escape it.
    text: str


def _merged(before: str, after: str) -> list[Span] | None:
    """One line that shows both, or None if they have too little in common to be read that way."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    spans: list[Span] = []
    removed, added, at = "", "", 0
    for edit in find_edits(old, new):
        same = "".join(new[at : edit.new.start])
        if same.isspace() and (removed or added):  # neighbouring words make one edit
            removed, added = removed + same, added + same
        else:
            spans += [Span("removed", removed), Span("added", added), Span("same", same)]
            removed = added = ""
        removed += "".join(old[edit.old.start : edit.old.stop])
        added += "".join(new[edit.new.start : edit.new.stop])
        at = edit.new.stop
    spans += [Span("removed", removed), Span("added", added), Span("same", "".join(new[at:]))]
    shared = sum(len(span.text) for span in spans if span.kind == "same")
    return [span for span in spans if span.text] if shared >= _LEAST_SHARED * min(len(before), len(after)) else None


def _edited(lines: list[str]) -> Iterator[list[Span]]:
    removed, added = ([line[1:] for line in lines if line[0] == sign] for sign in "-+")
    for before, after in zip(removed, added, strict=False):
        if spans := _merged(before, after):
            yield spans
        else:
            yield from ([Span("removed", before)], [Span("added", after)])
    yield from ([Span("removed", line)] for line in removed[len(added) :])
    yield from ([Span("added", line)] for line in added[len(removed) :])


def word_diff(diff: str) -> list[list[Span]]:
    """The lines of a `Comparison.diff`, with each removed line and the one that replaces it merged."""
    lines = diff.removesuffix("\n").split("\n")[2:]
    view: list[list[Span]] = []
    for edited, run in groupby(lines, key=lambda line: line.startswith(("-", "+"))):
        if edited:
            view += _edited(list(run))
        else:
            view += (
                [Span("same", line[1:]) if line[:1] == " " else Span("note", line.removeprefix("\\ "))] for line in run
            )
    return view
