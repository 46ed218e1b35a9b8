"""Refusing markup that would stall the parser.

Parsing cannot be interrupted. It may search all open elements for each tag, and all earlier attributes for each
attribute: 20,000 levels cost about a second, and ten megabytes of `<div>` would cost hours. These are estimates from
counting tags, as a parser of our own would cost more than the real one.
"""

from collections import Counter

from selectolax.lexbor import LexborHTMLParser

from syndscrapy.errors import TooDeepError
from syndscrapy.extract.html.lineage import ancestors
from syndscrapy.lazy import lazy_pattern

MAX_DEPTH = 25_000
#: The sum, over all tags, of the elements open around each. This much takes some seconds.
MAX_WORK = 1_000_000_000
MAX_ATTRIBUTES = 20_000

_SLICE = 16_384
#: Stray end tags hide depth from a count of brackets. Up to this many tags, what they can hide is bearable.
_MOST_UNREAD_TAGS = 100_000
_STEEP = 30
_LONG_TAG = 4 * MAX_ATTRIBUTES
_NAME = lazy_pattern(rb"</?[a-z][a-z0-9-]*+")
_EMPTY = lazy_pattern(rb"(<(?!div\b)[a-z][a-z0-9-]*+)[^<>]*+(?<=/)>")
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_CROWDED_TAG = lazy_pattern(rb"<[A-Za-z][^\s/>]*+(?:%s){%d}" % (_ATTRIBUTE, MAX_ATTRIBUTES + 1))
# Elements without content, and those that the next of their kind closes.
_NEVER_PILE_UP = frozenset(
    b"<" + name
    for name in b"area base br col embed frame hr img input link meta param source track wbr "
    b"a body button colgroup dd dt form head html li option p rp rt tbody td tfoot th thead tr".split()
)


def _may_be_deep(html: bytes) -> bool:
    """Counting brackets clears nearly every page."""
    tags = html.count(b"<") if len(html) > 3 * MAX_DEPTH else 0
    if not MAX_DEPTH < tags <= _MOST_UNREAD_TAGS:
        return tags > MAX_DEPTH
    depth = 0
    for start in range(0, len(html), _SLICE):
        end = start + _SLICE
        depth = max(0, depth + html.count(b"<", start, end) - 2 * html.count(b"</", start, end + 1))
        if depth > MAX_DEPTH or depth * tags > MAX_WORK:
            return True
    return False


def _left_open(markup: bytes) -> int:
    """The parser's own count. Old tables leave a `<font>` open in each cell, which the end of the cell closes."""
    ends = LexborHTMLParser(b"<table><td>" + markup + b"<wbr>").tags("wbr")
    return sum(1 for _ in ancestors(ends[-1])) if ends else len(markup)


def _check_depth(html: bytes) -> None:
    """Tags are tallied by name, a slice at a time."""
    unclosed, depth, work, start = Counter[bytes](), 0, 0, 0
    has_empty_elements = b"<svg" in html or b"<math" in html
    while start < len(html):
        end = cut if (cut := html.find(b"<", start + _SLICE)) > 0 else len(html)
        tags = Counter(_NAME.findall(html, start, end))
        if has_empty_elements:
            tags -= Counter(_EMPTY.findall(html, start, end))
        names = {name.replace(b"/", b"") for name in tags} - _NEVER_PILE_UP
        steps = {name: max(tags[name] - tags[b"</" + name[1:]], -unclosed[name]) for name in names}
        if (rise := sum(steps.values())) < _STEEP or _left_open(html[start:end]) > rise / 2:
            unclosed.update(steps)
            depth += rise
        work += depth * tags.total()
        if depth > MAX_DEPTH:
            raise TooDeepError(f"the markup leaves more than {MAX_DEPTH:,} elements open at once")
        if work > MAX_WORK:
            raise TooDeepError(f"the markup has too many tags inside about {depth:,} open elements")
        start = end


def _check_attributes(html: bytes) -> None:
    """Only where a long stretch has no `>`. In a script, what looks like a tag is a comparison."""
    checked = -1
    for start in range(0, len(html) - _LONG_TAG, _LONG_TAG):
        if html.find(b">", start, start + _LONG_TAG) < 0 and (tag := html.rfind(b"<", 0, start + 1)) > checked:
            checked = tag
            if _CROWDED_TAG.match(html, tag) and html.rfind(b"<script", 0, tag) <= html.rfind(b"</script", 0, tag):
                raise TooDeepError(f"an element has more than {MAX_ATTRIBUTES:,} attributes")


def check_nesting(html: bytes) -> None:
    _check_attributes(html)
    if _may_be_deep(html):
        _check_depth(html.lower())
