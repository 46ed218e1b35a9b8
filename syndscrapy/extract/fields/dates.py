"""Dates as pages write them. One that could be two days is refused, with the reason."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import date

from syndscrapy.lazy import lazy_pattern

# In English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?"
_NAME = r"(?P<name>[a-z]{3,10})\.?"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_FORMS = [
    lazy_pattern(rf"(?<!\d){form}")
    for form in (
        rf"{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)",
        r"^(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:$|t\d)",
        rf"{_DAY}\.?[ /-]?(?:of |de )?{_NAME},?[ /-]?(?:del? )?{_YEAR}",
        rf"\b{_NAME} {_DAY}(?:, ?| ){_YEAR}",
        rf"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
    )
]
_RANGE = lazy_pattern(r"(?<![\d:./-])\d\d?(?:st|nd|rd|th|\.)? ?(?:[-–—]|to) ?\d\d?(?:st|nd|rd|th|\.)? [a-z]{3}")


def _month(name: str) -> int | None:
    months = [number for number, names in enumerate(_MONTHS, 1) if f" {name}" in f" {names}"]
    return months[0] if len(months) == 1 else None


def _dates(text: str, day_first: bool | None) -> Iterator[date]:
    for match in (match for form in _FORMS for match in form.finditer(text)):
        parts = match.groupdict()
        if "first" in parts:
            first, second = int(parts["first"]), int(parts["second"])
            if day_first is None and parts["mark"] != "." and first != second and max(first, second) <= 12:
                raise ValueError("may have the day or the month first; set the field's day_first")
            is_day_first = second <= 12 if day_first is None else day_first
            day, month = (first, second) if is_day_first else (second, first)
        elif named := _month(parts["name"]) if "name" in parts else int(parts["month"]):
            day, month = int(parts["day"]), named
        else:
            continue
        try:
            yield date(int(parts["year"]), month, day)
        except ValueError:
            raise ValueError("is not a day of the calendar") from None


def to_date(text: str, day_first: bool | None = None) -> str:
    """`YYYY-MM-DD`: the day as written, whatever time and zone follow it."""
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower())))
    dates = set(_dates(text, day_first))
    if not dates:
        raise ValueError("holds no date with a day, a month and a four-digit year")
    if len(dates) > 1 or _RANGE.search(text):
        raise ValueError("holds several dates; narrow it with a pattern")
    return dates.pop().isoformat()
