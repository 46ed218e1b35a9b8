"""The dates of sitemaps and feeds, as ISO 8601."""

import re
from contextlib import suppress
from datetime import date, datetime
from email.utils import parsedate_to_datetime

_NORMAL = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_PARTIAL = re.compile(r"[12][0-9]{3}(?:-(?:0[1-9]|1[0-2]))?")


def iso_date(text: str) -> str | None:
    """From W3C's format or that of mail. It stays as precise as it was, and keeps its zone or its lack of one."""
    try:
        moment = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text.upper())
    except ValueError:
        with suppress(ValueError, OverflowError, IndexError):
            return iso_date(parsedate_to_datetime(text[:100]).isoformat())
        return text if _PARTIAL.fullmatch(text) else None
    return (text if _NORMAL.fullmatch(text) else moment.isoformat()).replace("+00:00", "Z")
