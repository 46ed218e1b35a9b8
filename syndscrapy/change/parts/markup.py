"""A quick look at how two HTML bodies differ, without a parse.

It decides no class. It lets pages whose bytes differ in the same way share one reading of their boilerplate's edits.
"""

import re
from collections import Counter, defaultdict
from itertools import compress
from operator import ne

from syndscrapy.change.noise import steady
from syndscrapy.change.targets import steady_url

_TAG = re.compile(rb"!--.*?-->|(/?[\w-]*)([^>]*)>?", re.DOTALL)
_REFERENCE = re.compile(rb"""\s(?:href|src|data-src|alt|value)=(?:"([^"]*)|'([^']*)|(\S*))""")
_UNSEEN, _NEVER_SHOWN = (b"script", b"style"), (b"meta", b"link", b"form")
_CLASS = re.compile(rb"""\sclass=["']?([\w-]+)""")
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


def _place(piece: bytes) -> bytes:
    tag = piece.partition(b">")[0]
    return b" ".join([*tag.split()[:1], *_CLASS.findall(tag)])


def shown_differences(old: bytes, new: bytes) -> dict[bytes, tuple[tuple[str, str], ...]]:
    """What was shown and is shown now, wherever that differs, by the name and class of the tag that it follows."""
    before, after = old.split(b"<"), new.split(b"<")
    found: defaultdict[bytes, list[tuple[str, str]]] = defaultdict(list)
    if len(before) == len(after):
        for was, now in compress(zip(before, after, strict=True), map(ne, before, after)):
            if (pair := (_shown(was), _shown(now)))[0] != pair[1]:
                found[_place(now)].append(pair)
    else:
        had, has = Counter(before), Counter(after)
        lost, gained = (
            Counter((_place(piece), text) for piece in side.elements() if (text := _shown(piece)))
            for side in (had - has, has - had)
        )
        for place, text in lost - gained:
            found[place].append((text, ""))
        for place, text in gained - lost:
            found[place].append(("", text))
    return {place: tuple(pairs) for place, pairs in found.items()}
