"""Unusual ways to write a price, put into the usual one before a line is searched for prices."""

import re
from itertools import groupby

from syndscrapy.extract.offers.lines import Piece

_WITH_CENTS = re.compile(r"(?!0\d)\d{1,6}(?:[.,]\d{3})*[.,]\d\d")
#: A rolling counter has all ten digits in each place, and is no price.
_WHOLE = re.compile(r"[.,]?\d{2,6}[.,]?|\d{1,3}(?:[.,]\d{3})+[.,]?")
_CROWNS = re.compile(r"(?<=\d)\0?:[-–—](?!\d)")
_FRANC_AMOUNT = r"\d[\d'’]*\0?\.\0?(?:\d\d|[-–—]+)(?![.\d]| ?[-–] ?\d)"
_FRANCS = re.compile(rf"\bS?Fr\.?(?=[ \0]*{_FRANC_AMOUNT})|(?<=\.\d\d[ \0])S?Fr\b\.?(?![ \0]*\d)")
#: Beside these, `Fr.` is Friday.
_DAY_WORDS = re.compile(r"\b(?:mo|do|sa|uhr|am|bis|\w*liefer\w*|zustell\w*|abhol\w*)\b", re.IGNORECASE)
_PERIOD = re.compile(r"(?:/|\bper |\ba )[ \0]*(?:month|mo|week|wk)\b\.?[ \0]*$", re.IGNORECASE)


def with_digits_joined(line: list[Piece]) -> list[Piece]:
    """Makes one number of digits that each have an element. If some of them may be cents, the number is left out."""
    joined = []
    for is_lone, group in groupby(line, lambda piece: bool(re.fullmatch(r"[\d.,]", piece.text.strip()))):
        run = list(group)
        digits = [piece for piece in run if piece.text.strip().isdigit()]
        if is_lone and len(digits) > 1:
            number = "".join(piece.text.strip() for piece in run)
            looks = {re.sub(r"\d", "", " ".join(piece.marks)) for piece in digits}
            is_clear = _WITH_CENTS.fullmatch(number) or (len(looks) == 1 and _WHOLE.fullmatch(number))
            run = [Piece(number if is_clear else "?", digits[0].marks)]
        joined += run
    return joined


def with_usual_signs(text: str, language: str, *, is_marked: bool) -> str:
    """`299:-` is in crowns, and `Fr. 49.90` in francs. Elsewhere than in a price, English has `Step 1:-`."""
    if language.lower().startswith(("sv", "no", "nb", "nn", "da")) or (is_marked and not re.search(r":-.*\w", text)):
        text = _CROWNS.sub(" kr", text)
    return _FRANCS.sub("CHF", text) if "Fr" in text and not _DAY_WORDS.search(text) else text


def subscription_price(line: list[Piece]) -> list[Piece]:
    """A line such as `$9/month` without its period. Empty if it has other words, as an instalment plan does."""
    text, count = _PERIOD.subn("", "\0".join(piece.text for piece in line))
    if not count or re.search(r"\b(?![A-Z]{2,3}\b|[Pp]rice\b)[^\W\d]{2,}", text):
        return []
    return [Piece(part, piece.marks) for part, piece in zip(text.split("\0"), line, strict=False)]
