"""What a URL says about being a view: another way to show a page, such as its history or a sort order."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus

from syndscrapy.policy.actions.words import words_of
from syndscrapy.policy.traps.shape import ID_NAME, PAGE_NAME, TOKEN
from syndscrapy.policy.urls import query_pairs, split

#: Stand for a number and for a path's last segment in a pattern. Braces cannot be part of a path.
NUMBER_MARK, NAME_MARK = "{n}", "{name}"
MOST_PARAMETERS = 20

#: Views whose text may be new, and yet only derives from a page: its past, its source, other formats.
_DERIVED = frozenset(
    """history hist revision revisions rev revs oldid diff diffs compare blame annotate edit raw plain print printable
    patch snapshot tarball export
    version versions verlauf versionen vergleich bearbeiten drucken historique imprimer historial imprimir
    cronologia stampa""".split()  # noqa: SIM905
)
#: Those of them that name nothing else, as the history of a town or the version of a product might.
_SURELY_DERIVED = frozenset({"diff", "diffs", "blame", "annotate", "oldid", "revision", "revisions", "edit"})
#: Tools that a path may name.
_TOOLS = _DERIVED | frozenset(
    """add new create reply quote share report login signin register signup backlink backlinks whatlinkshere log
    commit commits
    feed rss atom trackback embed antworten anmelden repondre responder""".split()  # noqa: SIM905
)
#: Whatever their values, these show the same items.
_ORDERS = frozenset({"sort", "sortby", "order", "orderby", "dir", "direction", "asc", "desc", "sortierung", "tri"})
#: These too, in a query.
_SETTINGS = (
    _TOOLS
    | _ORDERS
    | frozenset(
        """action do mode view tab format layout display style skin theme limit per
    filter filters facet facets group columns replytocom respond redirect return returnto next back destination referer
    referrer ref highlight hilit search ansicht aktion ordre orden ordina""".split()  # noqa: SIM905
    )
)
_PART_NAME = re.compile(r"cpage|part|teil|chapter|pagefrom|startwith|cursor|after|before|ofs|pn|first", re.I)
_SUBJECT_NAME = re.compile(r"title|name|slug|node|page|[ptf]", re.I)
_WORDLIKE = re.compile(r"[^\W\d][\w:-]{0,29}|")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_DIGITS = re.compile(r"\d+")
_STATIC = re.compile(r"\.(?:[sx]?html?|pdf)$", re.I)
_SCRIPT = re.compile(r"^/$|\.(?:php\d?|aspx?|jsp|cgi|pl|cfm|do)$", re.I)


class Parameter(NamedTuple):
    """A query parameter, as it is written, and what its words suggest."""

    name: str
    value: str
    #: It names a tool or a setting; how surely one whose text derives from a page, from 0 to 2; which thing is shown.
    is_tool: bool
    derivation: int
    is_identity: bool

    @property
    def is_choice(self) -> bool:
        """Whether each value may give another kind of page. Orders and the numbers of revisions or replies do not."""
        if not self.is_tool:
            return True
        return bool(_WORDLIKE.fullmatch(unquote_plus(self.value))) and _ORDERS.isdisjoint(words_of(self.name))


class Address(NamedTuple):
    """A URL in the parts by which views are told."""

    host: str
    path: str
    #: Without those that turn pages, which are never a view's.
    parameters: tuple[Parameter, ...]

    @property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.split("/") if segment]

    @property
    def is_script(self) -> bool:
        """Whether the path alone names no page."""
        return bool(_SCRIPT.search(self.path))


@lru_cache(maxsize=8192)
def address_of(url: str) -> Address:
    _, host, path, query = split(url)
    pairs = [pair for pair in query_pairs(query)[:MOST_PARAMETERS] if not _turns_pages(*pair)]
    return Address(host, path, tuple(_parameter(name[:80], value[:200]) for name, value in pairs))


def is_first_page(url: str) -> bool:
    return all(value in ("", "0") for name, value in query_pairs(split(url)[3]) if _turns_pages(name, value))


def _turns_pages(name: str, value: str) -> bool:
    return bool((value.isdigit() and PAGE_NAME.fullmatch(name)) or _PART_NAME.fullmatch(name))


@lru_cache(maxsize=8192)
def _parameter(name: str, value: str) -> Parameter:
    words = set(words_of(unquote_plus(name)))
    is_tool = not words.isdisjoint(_SETTINGS) or bool(_COMMIT.fullmatch(value))
    derivation = _derivation({*words, *(words_of(value) if is_tool else ())})
    is_identity = not is_tool and bool(ID_NAME.fullmatch(name) or _SUBJECT_NAME.fullmatch(name))
    return Parameter(name, value, is_tool, derivation, is_identity)


def _derivation(words: set[str]) -> int:
    return bool(words & _DERIVED) + bool(words & _SURELY_DERIVED)


def without_numbers(path: str) -> str:
    return _DIGITS.sub(NUMBER_MARK, TOKEN.sub("*", path))


@lru_cache(maxsize=2048)
def places_of(host: str, path: str) -> tuple[str, ...]:
    """Patterns for the path itself and for ever more of the site around it."""
    segments = without_numbers(path[:200]).split("/")[1:]
    folders = ["/".join(["", *segments[:depth], "*"]) for depth in (2, 1, 0) if depth < len(segments)]
    return tuple(dict.fromkeys(host + place for place in (path[:200].replace("*", "%2A"), *folders)))


def _tool_word(segment: str) -> str:
    return segment.rpartition(":")[2].lower()


def tool_in_path(address: Address, learned: Collection[str] = ()) -> tuple[str, int] | None:
    """The pattern of a path that names a tool, as `/wiki/*/history` and `/repo/blame/*` do, and its derivation.

    `learned` holds more such segments. A file's name, like `history.html`, is none.
    """
    parts = address.path[:400].split("/")[1:]
    found = [n for n, part in enumerate(parts) if part in learned or _tool_word(part) in _TOOLS]
    if not found or _STATIC.search(address.path):
        return None
    first, derivation = found[0], _derivation({_tool_word(parts[n]) for n in found})
    if any(part and not part.isdigit() for part in parts[found[-1] + 1 :]):
        parts[found[-1] + 1 :] = ["*"]
    elif first and parts[first - 1]:
        # The page that the tool is for comes before it, and is named last, or by a number.
        subject = max(range(first), key=lambda n: (bool(_DIGITS.search(parts[n])) and n >= first - 2, n))
        parts[subject] = "*"
    return address.host + without_numbers("/" + "/".join(parts)), derivation


@lru_cache(maxsize=32_768)
def may_be_view(url: str) -> bool:
    """A quick test that most links of a static site fail."""
    return "?" in url or (not url.endswith(".html") and not _TOOLS.isdisjoint(url.lower().replace(":", "/").split("/")))


def added_segment(link: Address, page: Address) -> str | None:
    """The segment by which a link's path turns the page's into a view: `/a/b/x` or `/x/a/b` or `/x/b`, from `/a/b`."""
    ours, theirs = page.segments, link.segments
    if not ours or link.host != page.host or not 0 <= len(theirs) - len(ours) <= 3:
        return None
    if theirs[: len(ours)] != ours and theirs[-1] != ours[-1]:
        return None
    return next((segment for segment in theirs if segment not in ours and not _DIGITS.search(segment)), None)


def refers_to(parameter: Parameter, page: Address) -> bool:
    """Whether its value names the page, as a way back or as the subject of a tool."""
    value = unquote_plus(parameter.value).partition("?")[0]
    path = unquote_plus(page.path)
    if any(
        each.is_identity and each.name != parameter.name and each.value == parameter.value for each in page.parameters
    ):
        return not value.isdigit()
    return len(value) > 2 and ((len(path) > 1 and value.endswith(path)) or path.rstrip("/").endswith(f"/{value}"))


def exclusion(pattern: str) -> str:
    """A regular expression for `--exclude` that matches the URLs of a pattern."""
    place, _, query = pattern.partition("?")
    path = re.escape(place).replace(re.escape(NUMBER_MARK), r"\d+").replace(r"\-", "-")
    path = path.replace(re.escape(NAME_MARK), "[^/?]+/?")
    path = re.sub(r"\\\*$", "[^?]*", path).replace(r"\*", "[^/?]*")
    if not query:
        return rf"//{path}(\?&*)?$" if place.endswith(NAME_MARK) or place.count("/") == 1 else rf"//{path}(\?|$)"
    name, _, value = query.partition("=")
    ending = "(=|&|$)" if value == "*" else f"={re.escape(value)}(&|$)" if value else "=?(&|$)"
    return rf"//{path}\?(.*&)?{re.escape(name)}{ending}"
