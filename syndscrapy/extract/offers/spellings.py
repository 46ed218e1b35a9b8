"""Unusual ways to write a price, put into the usual one before a line is searched for prices."""

import re
from decimal import Decimal
from itertools import groupby

from syndscrapy.extract.offers.lines import Piece

_WITH_CENTS = re.compile(r"(?!0\d)\d{1,6}(?:[.,]\d{3})*[.,]\d\d")
#: A rolling counter has all ten digits in each place, and is no price.
_WHOLE = re.compile(r"[.,]?\d{2,6}[.,]?|\d{1,3}(?:[.,]\d{3})+[.,]?")
_CROWNS = re.compile(r"(?<=\d)\0?:[-–—](?!\d)")
_FRANC_AMOUNT = r"\d[\d'’]*\0?\.\0?(?:\d\d|[-–—]+)(?![.\d]| ?[-–] ?\d)"
_FRANCS = re.compile(rf"\bS?Fr\.?(?=[ \0]*{_FRANC_AMOUNT})|(?<=\.\d\d[ \0])S?Fr\b\.?(?![ \0]*\d)")
#: Without cents it might be a day or a size, so it has to end its line.
_WHOLE_FRANCS = re.compile(r"\bS?Fr\.(?=[ \0]*\d[\d'’]*[ \0*]*$)")
_FRANCS_AFTER = re.compile(r"(?<=\d)[ \0]*S?Fr\.(?=[ \0*]*$)")
#: Beside these, `Fr.` is Friday.
_DAY_WORDS = re.compile(r"\b(?:mo|do|sa|uhr|am|bis|\w*liefer\w*|zustell\w*|abhol\w*)\b", re.IGNORECASE)
_RAND = re.compile(r"(?<![\w/-])R([ \0]*\d+(?:[ ,]\d{3})*(?:\0?[.,]\0?\d\d)?)(?![\w/])")
_PRICE_WORDS = re.compile(r"\b(?:price|was|now|from|only|sale|each|incl?|vat)\b", re.IGNORECASE)
#: `1.2万` and `1万2000` are 12,000. In `12-15万`, the first number is in ten thousands too.
_TEN_THOUSANDS = re.compile(
    r"(?<![\d.,])(?:(?P<other>\d[\d.,]*[ \0]*[-–~〜～億亿억][ \0]*))?"
    r"(?P<many>\d{1,4}(?:\.\d{1,4})?|\d,\d{3})[ \0]*[万萬만]"
    r"(?:[ \0]*(?:(?P<thousands>\d)[千천]|(?P<rest>\d,\d{3}|\d{2,4})(?=[ \0]*[円元원])))?(?P<unread>\d+)?"
)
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


def _in_full(match: re.Match[str]) -> str:
    if match["other"] or match["unread"]:
        return "?"
    many, thousands, rest = (Decimal((match[name] or "0").replace(",", "")) for name in ("many", "thousands", "rest"))
    return str(int(10_000 * many + 1000 * thousands + rest))


def _is_in_rand(text: str, language: str, *, is_marked: bool) -> bool:
    """`R50` may be a camera or a tyre, so the line must hold only prices, and something must say that it does."""
    if not (amounts := _RAND.findall(text)) or re.search(r"\w", _PRICE_WORDS.sub("", _RAND.sub("", text))):
        return False
    is_local = language.lower().endswith("-za") and not amounts[0][0].isdigit()
    return is_marked or is_local or bool(re.search(r"[.,]\0?\d\d$", amounts[0]))


def with_usual_signs(text: str, language: str, *, is_marked: bool) -> str:
    """`299:-` is in crowns, `Fr. 49` in francs and `R 49` in rand. Outside a price, English has `Step 1:-`."""
    if language.lower().startswith(("sv", "no", "nb", "nn", "da")) or (is_marked and not re.search(r":-.*\w", text)):
        text = _CROWNS.sub(" kr", text)
    if "Fr" in text and not _DAY_WORDS.search(text):
        text = _WHOLE_FRANCS.sub("CHF", _FRANCS.sub("CHF", text))
        text = _FRANCS_AFTER.sub(" CHF", text) if is_marked else text
    if "R" in text and _is_in_rand(text, language, is_marked=is_marked):
        text = _RAND.sub(r"ZAR\1", text)
    return text if text.isascii() else _TEN_THOUSANDS.sub(_in_full, text)


def subscription_price(line: list[Piece]) -> list[Piece]:
    """A line such as `$9/month` without its period. Empty if it has other words, as an instalment plan does."""
    text, count = _PERIOD.subn("", "\0".join(piece.text for piece in line))
    if not count or re.search(r"\b(?![A-Z]{2,3}\b|[Pp]rice\b)[^\W\d]{2,}", text):
        return []
    return [Piece(part, piece.marks) for part, piece in zip(text.split("\0"), line, strict=False)]
