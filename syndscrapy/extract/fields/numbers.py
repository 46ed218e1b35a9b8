"""Numbers and prices as pages write them. Text with two fair readings is refused, with the reason."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from syndscrapy.lazy import lazy_pattern

MAX_DIGITS = 30

_NUMBER = lazy_pattern(
    r"(?:\d{1,3}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)*|\d+(?:[.,]\d+)*|(?<![\w.,])\.\d+"
    r"|(?<![^\s$£€-]),\d\d?(?![\d.,]\d|\d))(?:[eE][-+]?\d{1,2}(?!\w))?"
)
_GROUPED = lazy_pattern(r"[1-9]\d{0,2}(?:(?:_\d{3})+|(?:_\d{2})+_\d{3})")  # in threes, or in lakhs
_SCALE = lazy_pattern(
    r"[kKMB](?!\w)|m(?!\w)(?<=\dm)| ?(?:[万萬億亿千]|(?i:thousand|[mb]illion|trillion|lakh|crore|mio|mrd|mln|bn)s?\b)"
)
_SIGNS = "$¢£¤¥֏৳฿៛\u20a0-\u20c0﷼円元원"
_CODES = "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|INR|BRL|MXN|ZAR|TRY|KRW|SGD|HKD|AED"
_CURRENCY = rf"(?:[{_SIGNS}]|(?<![^\W\d])(?:{_CODES}|kr|zł|Kč|Ft|Rs|Rp|руб)(?![^\W\d])\.?)"
_CURRENCY_BEFORE = lazy_pattern(rf"{_CURRENCY} ?-?$")
_CURRENCY_AFTER = lazy_pattern(rf"(?:[.,]-+)? ?{_CURRENCY}(?! ?\d)")
_CENTS_AFTER_SIGN = lazy_pattern(r"(?<=\d)€ ?(\d\d)(?![\d.,€%]| ?[€%])")
_MINUS = lazy_pattern(rf"(?:(?<![\w-])-(?:{_CURRENCY} ?)?|{_CURRENCY}-)$")
_THOUSANDTHS = lazy_pattern(r"\b(?:BHD|IQD|JOD|KWD|LYD|OMR|TND|KD|BD|BTC|ETH)")
_POINT_LANGUAGES = frozenset(
    {
        *("en", "ja", "zh", "ko", "he", "th", "hi", "ms", "fil", "ga", "mt"),
    }
)
_COMMA_LANGUAGES = frozenset(
    {
        *("de", "fr", "es", "it", "pt", "nl", "ru", "pl", "cs", "sk", "sv", "da", "nb", "nn", "no", "fi", "tr", "uk"),
        *("ro", "hu", "el", "bg", "hr", "sl", "sr", "id", "vi"),
    }
)
_POINT_REGIONS = frozenset(
    {
        *("ch", "li", "mx", "us", "pr", "do", "gt", "hn", "ni", "pa", "pe", "sv"),
    }
)
_LOOK_ALIKES = str.maketrans({"−": "-", "–": "-", "٫": ".", "٬": ",", "，": ",", "．": ".", "＄": "$", "￥": "¥"})


@dataclass(frozen=True)
class Style:
    """A page's number format, which settles whether `1,234` and `1.234` are thousands."""

    #: The decimal mark that the field, or the format, lays down.
    decimal: str | None = None
    #: The page's `lang`.
    language: str = ""

    @property
    def usual_decimal(self) -> str | None:
        language, *regions = re.split("[-_]", self.language.strip().lower())
        if language in _COMMA_LANGUAGES:
            return "," if _POINT_REGIONS.isdisjoint(regions) else "."
        return "." if language in _POINT_LANGUAGES else None


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text.translate(_LOOK_ALIKES))


def _digits(written: str, decimal: str | None) -> Decimal:
    """`decimal` is consulted only if the number itself leaves its mark in doubt."""
    written, _, exponent = re.sub("[ '’]", "_", written).lower().partition("e")
    marks = re.findall("[.,]", written)
    whole, fraction = written, ""
    if marks and marks.count(marks[-1]) == 1:
        before, _, after = written.rpartition(marks[-1])
        in_doubt = len(after) == 3 and not exponent and re.fullmatch(r"[1-9]\d{0,2}", before)
        if in_doubt and not decimal:
            raise ValueError("may be thousands or a fraction; set the field's decimal to '.' or ','")
        if not in_doubt or decimal == marks[-1]:
            whole, fraction = before or "0", after
    whole = re.sub("[.,]", "_", whole)
    if not (whole.isdigit() or _GROUPED.fullmatch(whole)) or len(written) > MAX_DIGITS:
        raise ValueError("is not a well-formed number")
    return Decimal(f"{whole.replace('_', '')}.{fraction}e{exponent or 0}")


def _only(text: str, matches: list[re.Match[str]], decimal: str | None) -> Decimal:
    numbers = set()
    for match in matches:
        if _SCALE.match(text, match.end()):
            raise ValueError("is abbreviated")
        if any(unicodedata.category(after) == "No" for after in text[match.end() : match.end() + 2].strip()[:1]):
            raise ValueError("has a fraction or a power")
        number = _digits(match[0], decimal)
        numbers.add(-number if _MINUS.search(text, max(match.start() - 8, 0), match.start()) else number)
    if len(numbers) != 1:
        raise ValueError("holds several numbers; narrow it with a pattern" if numbers else "holds no number")
    return numbers.pop()


def to_float(text: str, style: Style) -> float:
    text = _plain(text)
    decimal = style.decimal or style.usual_decimal or (None if "," in text else ".")
    return float(_only(text, list(_NUMBER.finditer(text)), decimal))


def to_int(text: str, style: Style) -> int:
    text = _plain(text)
    decimal = style.decimal or style.usual_decimal or ("." if "," in text else None)
    number = _only(text, list(_NUMBER.finditer(text)), decimal)
    if number != number.to_integral_value():
        raise ValueError("is not a whole number")
    return int(number)


def _price_decimal(text: str, style: Style) -> str | None:
    """Few currencies have thousandths, so three digits after a price's only mark are thousands."""
    if _THOUSANDTHS.search(text):
        return style.usual_decimal
    if not re.search(r"\d\.\d{3}", text):
        return "."
    return None if re.search("[$£]|USD|GBP", text) and style.usual_decimal != "," and "R$" not in text else ","


def to_money(text: str, style: Style) -> float:
    """Of several numbers, those with a currency count."""
    text = _CENTS_AFTER_SIGN.sub(r",\1 €", _plain(text))
    matches = [match for match in _NUMBER.finditer(text) if not re.match(" ?%", text[match.end() : match.end() + 2])]
    priced = [
        match
        for match in matches
        if _CURRENCY_BEFORE.search(text, max(match.start() - 6, 0), match.start())
        or _CURRENCY_AFTER.match(text, match.end())
    ]
    if re.search(r"\d ?[€$£]? ?(?:-|to) ?[€$£]?\d[\d.,]*+(?! ?%)", text) or re.search(r"\d ?[€$£] ?\d", text):
        priced = matches  # a range, or two prices in a row
    if re.search(r"\d ?¢|\dp\b", text):
        raise ValueError("is in cents or pence")
    return float(_only(text, priced or matches, style.decimal or _price_decimal(text, style)))


def comparable_price(name: str, value: object) -> object:
    """Under a name such as `price`, "49.00" is 49. Other values stay, as the version "1.10" is not 1.1."""
    if not name.lower().endswith(("price", "amount")):
        return value
    if isinstance(value, list):
        return [comparable_price(name, member) for member in value]
    if isinstance(value, str) and re.fullmatch(r"(?:0|[1-9][0-9]{0,11})(?:\.[0-9]{1,2})?", value):
        return int(number) if (number := float(value)).is_integer() else number
    return value
