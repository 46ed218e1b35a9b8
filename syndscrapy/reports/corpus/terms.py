"""Turning text into search terms, the same way for pages and queries and on every back end."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice

MAX_TERM, SNIPPET = 64, 240

#: Accents, and the optional vowel points of Hebrew and Arabic. Other scripts' marks are part of the spelling.
_ACCENTS = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u0652\u200c\u200d\ufe00-\ufe0f]")
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
_STROKED = re.compile(f"[{''.join(_PLAIN_LETTERS)}]")

_HAN, _HIRAGANA = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af", "\u3041-\u309f"
_KATAKANA, _OTHERS = "\u30a1-\u30fa\u30fc-\u30ff", "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\uac00-\ud7a3"
#: The scripts whose words no space marks off. `_OTHERS` has Thai, Lao, Burmese, Khmer and Hangul.
_UNSPACED = _HAN + _HIRAGANA + _KATAKANA + _OTHERS
_INDIC_MARKS = "".join(char for char in map(chr, range(0x900, 0xE00)) if unicodedata.category(char)[0] == "M")
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[{_INDIC_MARKS}])"
_WORDS = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}{{1,{MAX_TERM}}}){_LETTER}*+")
_ASCII_WORDS = re.compile(rf"([a-z0-9]{{1,{MAX_TERM}}})[a-z0-9]*+")
_ONE_SCRIPT = re.compile("|".join(f"[{script}]+" for script in (_HAN, _HIRAGANA, _KATAKANA, _OTHERS)))
_PARTICLE = re.compile(f"[{_HIRAGANA}]")


def fold(text: str) -> str:
    """Without letter case, accents, ligatures or differences of width."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _STROKED.sub(lambda match: _PLAIN_LETTERS[match[0]], bare))


def page_terms(text: str) -> list[str]:
    """Its words. In a script without spaces, each character and each pair of neighbours."""
    if (folded := fold(text)).isascii():
        return _ASCII_WORDS.findall(folded)
    terms = []
    for run, word in _WORDS.findall(folded):
        terms += [word] if word else [*run, *map(str.__add__, run, run[1:])]
    return terms


def _pairs(run: str) -> Iterator[str]:
    """Enough to cover the run, so that a query's words are found even where the page has others between them."""
    parts = _ONE_SCRIPT.findall(run)
    for part in parts:
        if len(parts) < 3 or not _PARTICLE.fullmatch(part):
            yield from (part[max(min(start, len(part) - 2), 0) :][:2] for start in range(0, len(part), 2))


def query_terms(query: str) -> list[str]:
    """The terms that a page must have, each once."""
    terms = (term for run, word in _WORDS.findall(fold(query)) for term in ([word] if word else _pairs(run)))
    return list(dict.fromkeys(terms))


def _pattern(terms: Sequence[str]) -> re.Pattern[str]:
    """Each term starts with its own letters, which lets the search skip ahead to them."""
    whole = rf"{{0}}(?<![^\W_{_UNSPACED}]{{0}})(?![^\W_{_UNSPACED}])"
    return re.compile("|".join(term if _ONE_SCRIPT.match(term) else whole.format(term) for term in terms))


def snippet(text: str, terms: Sequence[str]) -> str:
    """Plain text around the place that has the most of the terms, or the start of the text if none has any."""
    folded = fold(text)
    matches = list(islice(_pattern(terms).finditer(folded), 200))
    nearby: dict[int, set[str]] = {}
    for number, first in enumerate(matches):
        nearby[first.start()] = {each[0] for each in matches[number:][:20] if each.end() - first.start() < SNIPPET / 2}
    place = max(nearby, key=lambda start: len(nearby[start]), default=0)

    # Folding changes lengths but keeps line breaks, so the place is found again by its line.
    rest = text.split("\n", folded.count("\n", 0, place))[-1]
    line, column = rest.partition("\n")[0], place - folded.rfind("\n", 0, place) - 1
    column = bisect_left(range(len(line)), column, key=lambda end: len(fold(line[:end])))
    start = len(text) - len(rest) + max(column - SNIPPET // 3, 0)
    shown, is_cut_before = text[start : start + SNIPPET], column > SNIPPET // 3
    if is_cut_before:
        shown = "…" + re.sub(r"^\S{0,20}\s", "", shown)
    if start + SNIPPET < len(text):
        shown = re.sub(r"\s\S{0,20}$", "", shown) + "…"
    return " ".join(shown.split())
