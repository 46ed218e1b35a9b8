"""A quick look at how two HTML bodies differ, without a parse.

It decides no class. It lets pages whose bytes differ in the same way share one reading of their boilerplate's edits.
"""

import re
from collections import Counter
from itertools import compress
from operator import ne

from syndscrapy.change.noise import steady
from syndscrapy.change.targets import steady_url

_TAG = re.compile(rb"!--.*?-->|(/?[\w-]*)([^>]*)>?", re.DOTALL)
_REFERENCE = re.compile(rb"""\s(?:href|src|data-src|alt|value)=(?:"([^"]*)|'([^']*)|(\S*))""")
_UNSEEN, _NEVER_SHOWN = (b"script", b"style"), (b"meta", b"link", b"form")
_HIDDEN = re.compile(rb"""type=["']?hidden""")


def _shown(piece: bytes) -> str:
    """What a reader may see of one tag and the text after it."""
    tag = _TAG.match(piece)
    assert tag
    name, attributes = (tag[1] or b"").lower(), tag[2] or b""
    if name in _UNSEEN:
        return ""
    has_references = name not in _NEVER_SHOWN and not _HIDDEN.search(attributes)
    references = (b"".join(found).decode(errors="replace") for found in _REFERENCE.findall(attributes))
    targets = [steady_url(f"http://site/{text.replace('&amp;', '&')}") for text in references if has_references]
    return " ".join([*targets, steady(piece[tag.end() :].decode(errors="replace"))])


def shown_difference(old: bytes, new: bytes) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The pieces that only one body has, or has in another place. Both sides are equal if nothing visible differs."""
    before, after = old.split(b"<"), new.split(b"<")
    if len(before) == len(after):
        differing = list(map(ne, before, after))
        pairs = zip(map(_shown, compress(before, differing)), map(_shown, compress(after, differing)), strict=True)
        changed = [pair for pair in pairs if pair[0] != pair[1]]
        return tuple(pair[0] for pair in changed), tuple(pair[1] for pair in changed)
    had, has = Counter(before), Counter(after)
    lost, gained = (Counter(filter(None, map(_shown, side.elements()))) for side in (had - has, has - had))
    return tuple((lost - gained).elements()), tuple((gained - lost).elements())
