"""Refusing markup that would stall the parser.

HTML parsing takes time in the square of the nesting depth and cannot be interrupted: 20,000 levels cost about a
second, and ten megabytes of `<div>` would cost hours.
"""

import re
from collections import Counter

from syndscrapy.errors import TooDeepError

MAX_DEPTH = 25_000

_SLICE = 32_768
_ALWAYS_SCANNED = 4 * 2**20
_TAG = re.compile(rb"<(/?)([a-z][a-z0-9-]*+)(?:[^<>]*/(>))?")
# Elements without content, and those that the next of their kind closes.
_NEVER_PILE_UP = frozenset(
    b"area base br col embed frame hr img input link meta param source track wbr "
    b"a body button colgroup dd dt form head html li option p rp rt tbody td tfoot th thead tr".split()
)


def _may_be_deep(html: bytes) -> bool:
    """A quick upper estimate from counting brackets, which clears nearly every page."""
    if len(html) < 3 * MAX_DEPTH or html.count(b"<") <= MAX_DEPTH:
        return False
    depth = 0
    for start in range(0, len(html), _SLICE):
        end = start + _SLICE
        depth = max(0, depth + html.count(b"<", start, end) - 2 * html.count(b"</", start, end + 1))
        if depth > MAX_DEPTH:
            return True
    return len(html) > _ALWAYS_SCANNED  # stray end tags hide depth from the estimate


def check_nesting(html: bytes) -> None:
    if not _may_be_deep(html):
        return
    depth, unclosed = 0, Counter[bytes]()
    for match in _TAG.finditer(html.lower()):
        closing, name, empty = match.groups()
        if name in _NEVER_PILE_UP or (empty and name != b"div") or (closing and not unclosed[name]):
            continue
        step = -1 if closing else 1
        unclosed[name] += step
        depth += step
        if depth > MAX_DEPTH:
            raise TooDeepError(f"the markup leaves more than {MAX_DEPTH:,} elements open at once")
