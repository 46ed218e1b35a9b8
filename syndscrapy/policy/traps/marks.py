"""The marks by which a page's text and links are compared with those of its family.

Each mark leaves out what a trap varies for free: dates, counters, tokens, and words taken from the URL.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote, unquote_plus

from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.traps.shape import (
    DATE,
    ID_NAME,
    MONTHS,
    NUMBER,
    PAGE_IN_PATH,
    TOKEN,
    Shape,
    is_date,
    is_token,
    shape_of,
)

#: A page whose words are all known needs this many figures of its own to count as data.
FEWEST_FIGURES = 3
#: Numbers this near to one in the URL are taken for those of neighbouring pages.
NEAR = 12

WORD = lazy_pattern(r"[^\W\d_]+")
DATE_WORD = lazy_pattern(
    rf"{MONTHS}|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|[ap]m"
)
MOMENT = lazy_pattern(r"\b\d++(?::\d++)++(?:\.\d++)?|\b\d++[/.-]\d++[/.-]\d++")
_NO_FIGURE = lazy_pattern(r"\b\d++ ?(?:[/–-]|to) ?\d++|(?<![\d.,])[12]\d{3}(?![.,]?\d)")
_FIGURE = lazy_pattern(r"\d++(?:[.,]\d++)*+")
_EMPTY = lazy_pattern(
    r"\b(?:no|0) (?:more |upcoming |matching )?(?:events|results|items|entries|posts|products|articles|records|matches)"
    r"|\bnothing (?:found|here|to show|scheduled|planned)|\bnot found|\bkeine (?:termine|ergebnisse|veranstaltungen)"
    r"|\baucun (?:résultat|événement)|\bno hay (?:resultados|eventos)"
)
_FILE = lazy_pattern(r"\.(?:pdf|docx?|xlsx?|csv|txt|zip|gz|jpe?g|png|gif|webp|mp[34])$", re.I)
_CACHE_BUSTER = lazy_pattern(r"=(?:0\.)?\d{9,}")


def says_empty(text: str) -> bool:
    return len(text) < 300 and bool(_EMPTY.search(text.lower()))


def text_marks(url: str, blocks: list[str], *, numbers_count: bool) -> Iterator[object]:
    """One for the words of each block, and one for the page's figures."""
    shape, once = shape_of(url), unquote_plus(url)
    reflected = set(WORD.findall(f"{url} {once} {unquote(once)}".lower()))
    own = [int(number) for number in NUMBER.findall(url.split("/", 3)[-1])[:20]]
    # Filters show known prices in ever new orders.
    is_filtered = shape.kind == "query" or len(shape.pairs) > 2
    figures: list[str] = []
    for block in map(str.lower, blocks):
        if NUMBER.search(block):
            block = MOMENT.sub(" ", TOKEN.sub(" ", block))
            found = _FIGURE.findall(block if numbers_count else _NO_FIGURE.sub(" ", block))
            figures += found if numbers_count else (figure for figure in found if not _is_near(figure, own))
        words = [word for word in WORD.findall(block) if word not in reflected]
        yield " ".join(words if len(words) > 12 else (word for word in words if not DATE_WORD.fullmatch(word)))
    if numbers_count or len(figures) >= FEWEST_FIGURES:
        yield from (("figure", figure) for figure in figures) if is_filtered else [tuple(figures)]


def _is_near(figure: str, own: list[int]) -> bool:
    # Small numbers stay, or each month would leave a different part of its grid of days.
    return bool(NUMBER.fullmatch(figure)) and int(figure) > 31 and any(abs(int(figure) - n) <= NEAR for n in own)


def image_mark(source: str) -> object:
    return "image", _CACHE_BUSTER.sub("", source[:500])


def own_marks(page: Shape) -> Iterator[object]:
    """Each thing that has an ID is news once."""
    return (("own", *pair) for pair in page.pairs if ID_NAME.fullmatch(pair[0]) and not is_token(*pair))


def link_marks(url: str, page: Shape) -> Iterator[object]:
    """Its path and each parameter apart, so that a new mix of known ones is not new."""
    link = shape_of(url)
    path = _path_mark(link, page)
    if page.kind in ("plain", "nesting"):
        yield from (("segment", name) for name in path.split("/"))
        path = ""
    own = dict(page.pairs)
    pairs = [(path, NUMBER.sub("", name), _value_mark(name, value, own.get(name), page)) for name, value in link.pairs]
    yield "path", path
    yield from [tuple(pairs)] if page.kind == "session" else pairs


def _path_mark(link: Shape, page: Shape) -> str:
    path = link.path
    if _FILE.search(path):
        return path
    if (tokens := TOKEN.search(page.path)) and path.startswith(page.path[: tokens.start()]):
        path = TOKEN.sub("*", path)
    if page.kind == "calendar":
        return DATE.sub("DATE", path)
    if (theirs := PAGE_IN_PATH.search(path)) and (ours := PAGE_IN_PATH.search(page.path)):
        return f"{path[: theirs.start()]} {int(theirs[1]) - int(ours[1])}"
    if page.kind == "numbered" and link.family == page.family:
        steps = zip(NUMBER.findall(path), NUMBER.findall(page.path), strict=False)
        return " ".join(str(int(to) - int(start)) for to, start in steps)
    return path


def _value_mark(name: str, value: str, own: str | None, page: Shape) -> object:
    if page.kind == "calendar" and is_date(name, value):
        return "date"
    if own and is_token(name, value):
        return "token"
    if page.kind == "session":
        return value
    if own and NUMBER.fullmatch(own.removeprefix("-")) and NUMBER.fullmatch(value.removeprefix("-")):
        is_another_thing = page.kind != "numbered" and ID_NAME.fullmatch(name)
        return value if is_another_thing else int(value) - int(own)
    if own and own != value and own in value:
        return "grown"
    here = page.path[page.path.find("/") :]
    plain = unquote(unquote(value))
    return "way back" if f"{here}?" in plain or (len(here) > 1 and plain.endswith(here)) else value
