"""Text that changes by itself: relative times, visitor counters, clocks and copyright years."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from syndscrapy.change import phrases
from syndscrapy.extract.content.page_content import BOUNDARY

#: The longest run of text that is a label rather than prose.
LABEL_LENGTH = 80
TIME_MASK = "‹time›"

_REACH = 70
#: Of one cue in one text. A comparison reads block by block, and so masks the rest.
_MOST_PLACES = 500
INVISIBLE = "\u00ad\u200b\u2060\ufeff"
_DIVIDERS = f"{BOUNDARY}·•|/–—-,()[]!."
_MOMENT = re.compile(r"(?:19|20)\d\d(?:-\d\d-\d\d|\b.{0,20}\d:\d\d)")
_ROUND = re.compile(r"\d[,. ]?000\b(?![,. ]?\d)")


class _Kind(NamedTuple):
    mask: str
    pattern: str
    #: Words, one of which each match holds. Looking these up is far cheaper than searching a page for the pattern.
    cues: str


_TIME = _Kind(TIME_MASK, phrases.RELATIVE_TIME, phrases.RELATIVE_TIME_CUES)
_DAY = _Kind(TIME_MASK, phrases.RECENT_DAY, phrases.RECENT_DAY_CUES)
_COUNT = _Kind("‹count›", phrases.COUNTER, phrases.COUNTER_CUES)
_CLOCK = _Kind("‹clock›", phrases.CLOCK, phrases.CLOCK_CUES)
_YEAR = _Kind("‹copyright›", phrases.COPYRIGHT, phrases.COPYRIGHT_CUES)

_WORD_CUES: dict[str, list[_Kind]] = {}
# Signs, and scripts without spaces, are searched for as they stand.
_SIGN_CUES: dict[str, list[_Kind]] = {}
for _kind in (_TIME, _DAY, _COUNT, _CLOCK, _YEAR):
    for _cue in _kind.cues.split():
        if _cue == "©" or _cue >= "\u2e80":
            _SIGN_CUES.setdefault(_cue, []).append(_kind)
            continue
        for _form in {_cue, _cue.capitalize(), _cue.upper()}:
            for _word in (*(_form + end for end in ("", ".", ",", ":", ")", "!", ").")), f"({_form}"):
                _WORD_CUES.setdefault(_word, []).append(_kind)
SIGN = re.compile("[©\u2e80-\ud7ff]")
_WORDS = frozenset(_WORD_CUES)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(" ", r"\s+"), re.IGNORECASE)


def spelt(text: str) -> str:
    """One spelling for what looks the same."""
    if text.isascii():
        return text
    for character in INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text)


def _places(text: str, cue: str) -> Iterator[int]:
    at = text.find(cue)
    while at >= 0:
        if cue in _SIGN_CUES or not (text[at - 1 : at].isalpha() or text[at + len(cue) : at + len(cue) + 1].isalpha()):
            yield at
        at = text.find(cue, at + len(cue))


def _in_label(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 4 * LABEL_LENGTH) : start].rpartition(BOUNDARY)[2]
    after = text[end : end + 4 * LABEL_LENGTH].partition(BOUNDARY)[0]
    return len(" ".join(f"{before} {after}".split())) <= LABEL_LENGTH


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Unlike "up to 500 views a month"."""
    before, after = (
        text[max(0, start - _REACH) : start].rstrip(" \t\r\n\xa0"),
        text[end : end + _REACH].lstrip(" \t\r\n\xa0"),
    )
    opens = not before[-1:].isalpha() or bool(compiled(phrases.TIME_ENDING).search(before))
    return opens and (after[:1] in _DIVIDERS or after[0].isdigit()) and not after.startswith("/")


def _is_noise(kind: _Kind, match: re.Match[str]) -> bool:
    place = (match.string, *match.span())
    if kind is _COUNT:  # a round number is a plan's allowance, not a count
        return _stands_alone(*place) and _in_label(*place) and not _ROUND.search(match[0])
    return _in_label(*place) or (kind is _TIME and bool(compiled(phrases.SHORT_UNIT).search(match[0])))


def is_age(text: str, stamp: str) -> bool:
    """Whether a bare length of time says how long ago something was. `stamp` is its element's tooltip or date."""
    return bool(_MOMENT.search(stamp) and compiled(phrases.BARE_AGE).fullmatch(text.strip()))


def has_phrase(text: str) -> bool:
    """Whether a short text has what may be noise, depending on what stands around it."""
    return any(
        compiled(kind.pattern).search(text) for cue in _WORDS.intersection(text.split()) for kind in _WORD_CUES[cue]
    )


def masked(text: str) -> str:
    """`text`, whose nodes are joined by BOUNDARY, with a fixed mark for each piece of noise."""
    cues = [(cue, _WORD_CUES[cue]) for cue in _WORDS.intersection(text.split())]
    if not text.isascii() and SIGN.search(text):
        cues += [(cue, kinds) for cue, kinds in _SIGN_CUES.items() if cue[0] in text]
    spans = set()
    for cue, kinds in cues:
        for at in islice(_places(text, cue), _MOST_PLACES):
            for kind in kinds if _in_label(text, at, at) else {_TIME}.intersection(kinds):
                for near in compiled(kind.pattern).finditer(text, max(0, at - _REACH), at + _REACH):
                    if near.start() <= at + 1 and at < near.end() and _is_noise(kind, near):
                        spans.add((near.start(), -near.end(), kind.mask))
    if not spans:
        return text
    parts, done = [], 0
    for start, negative_end, mask in sorted(spans):
        if start >= done:
            parts += [text[done:start], mask]
        done = max(done, -negative_end)
    return "".join([*parts, text[done:]])


def steady(text: str) -> str:
    """`text` as it is compared: in one spelling, with its noise masked and its white space collapsed."""
    return " ".join(masked(spelt(text)).split())
