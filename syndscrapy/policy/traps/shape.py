"""What a URL's shape says: the family that it belongs to, and the way in which that family could be endless."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal, NamedTuple

from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.urls import query_pairs, split

Kind = Literal["plain", "nesting", "calendar", "pager", "session", "numbered", "query"]

MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
#: A long run of letters and digits, or a UUID.
TOKEN = lazy_pattern(
    r"\b(?<!%)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-z]*+\d++[a-z]|[a-f]++\d)[a-z0-9]{12,}+)\b",
    re.I | re.A,
)
NUMBER = lazy_pattern(r"[0-9]{1,18}")
_YEAR, _MONTH = r"[12]\d{3}", r"(?:1[0-2]|0?[1-9])"
DATE = lazy_pattern(
    rf"(?<![a-z\d])(?:{_YEAR}(?:[/_.-]|%2F)(?:{_MONTH}|w\d\d?|{MONTHS})(?:(?:[/_.-]|%2F)\d\d?)?"
    rf"|(?:\d\d?[_.-])?(?:{_MONTH}|{MONTHS})[_.-]{_YEAR}|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))(?!\d)"
    r"|(?:(?<=/calendar/)|(?<=/year/)|(?<=/month/)|(?<=/week/)|(?<=/day/))-?\d[\d/-]*+",
    re.I | re.A,
)
PAGE_IN_PATH = lazy_pattern(r"(?<![a-z])(?:page|pagina|seite|offset)[/_=-]?([0-9]{1,18})(?=/?$|\.\w+$)", re.I)
_DATE_NAME = lazy_pattern(
    r"(?:.*[^a-z])?(?:(?:start|end|cal|event)?date|day|week|month|year|ym|cal|datum|monat|jahr|mois|annee|fecha)"
    r"(?:%5D|\])?",
    re.I,
)
_SHORT_DATE = lazy_pattern(rf"(?:y|yr|m)={_YEAR}(?:[01]\d)?")
ID_NAME = lazy_pattern(r".*id|sku|item|product|article|post|topic|thread", re.I)
PAGE_NAME = lazy_pattern(r"(?:.*[^a-z])?(?:paged?|page_?(?:no|num|number)|pg|pagina|seite|offset|start|skip)", re.I)
_SESSION_NAME = lazy_pattern(r".*(?:sess|token|nonce|csrf).*|sid|_|rand|rnd|nocache", re.I)


class Shape(NamedTuple):
    """A URL's family, and the kind of trap that it could be."""

    kind: Kind
    #: A pattern for people to read, in which `N` is a number and `*` is anything.
    family: str
    #: With its host.
    path: str
    pairs: tuple[tuple[str, str], ...] = ()
    #: So repetitive that it is a trap's, whatever its page says.
    absurd: bool = False


def is_token(name: str, value: str) -> bool:
    return len(value) >= 6 and bool(_SESSION_NAME.fullmatch(name) or TOKEN.search(value))


def is_date(name: str, value: str) -> bool:
    if DATE.match(value) and not ID_NAME.fullmatch(name):
        return True
    return bool(value and (_DATE_NAME.fullmatch(name) or _SHORT_DATE.fullmatch(f"{name}={value}")))


@lru_cache(maxsize=2048)
def shape_of(url: str) -> Shape:
    _, host, path, query = split(url)
    pairs = tuple(query_pairs(query))
    if path.count("/") > 2:
        names = [name for name in path.split("/") if name and not name.isdigit()]
        if len(names) - len(set(names)) >= 2:
            return Shape("nesting", f"{host}/*", host + path, pairs, max(Counter(names).values()) >= 6)
    if not pairs and not NUMBER.search(path):
        return Shape("plain", f"{host}/*", host + path)
    kind, family = _classify(path, pairs)
    absurd = len(query) > 20 and (len(pairs) - len(set(pairs)) >= 4 or len(re.findall(r"\?|%(?:25)*3F", query)) >= 4)
    return Shape(kind, host + family[:200], host + path, pairs, absurd)


def _classify(path: str, pairs: tuple[tuple[str, str], ...]) -> tuple[Kind, str]:
    undated, dates = DATE.subn("DATE", TOKEN.sub("*", path))
    pattern, tail = NUMBER.sub("N", undated), "?*" if pairs else ""
    if name := next((name for name, value in pairs if is_date(name, value)), None):
        return "calendar", f"{pattern}?{name}=*"
    # A name after the date, as in /2026/05/lamps-17, is an article's.
    if dates and not NUMBER.search(undated.rpartition("DATE")[2]):
        return "calendar", pattern + tail
    if name := next((name for name, value in pairs if value.isdigit() and PAGE_NAME.fullmatch(name)), None):
        return "pager", f"{pattern}?{name}=N"
    if PAGE_IN_PATH.search(path):
        return "pager", pattern + tail
    if name := next((name for name, value in pairs if is_token(name, value)), None):
        return "session", f"/*?{name}=*"
    if "*" in pattern:
        return "session", pattern.partition("*")[0] + "*"
    if not pairs:
        return "numbered", pattern
    if len(pairs) <= 2 and (name := next((name for name, value in pairs if value.isdigit()), None)):
        return "numbered", f"{pattern}?{name}=N"
    return "query", pattern + tail
