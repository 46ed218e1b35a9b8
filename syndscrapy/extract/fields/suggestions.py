"""CSS selectors that match an element, from the most lasting to the most brittle."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

MAX_NAMES = 6
MAX_ANCESTORS = 5

_IDENTIFIER = re.compile(r"-?[^\W\d][\w-]{0,80}")
_TELLING = ("itemprop", "data-testid", "data-test", "property", "name", "rel")


def _tag(node: LexborNode) -> str:
    return node.tag if node.tag and _IDENTIFIER.fullmatch(node.tag) else "*"


def _simple(node: LexborNode) -> list[str]:
    tag, attributes = _tag(node), node.attributes
    names = [f"#{name}" for name in [attributes.get("id") or ""] if _IDENTIFIER.fullmatch(name)]
    names += [
        f'{tag}[{key}="{value}"]'
        for key in _TELLING
        if re.fullmatch(r"[\w:. -]{1,80}", value := attributes.get(key) or "")
    ]
    classes = [name for name in (attributes.get("class") or "").split() if _IDENTIFIER.fullmatch(name)][:MAX_NAMES]
    names += [f"{tag}.{name}" for name in classes]
    return [*names, *([".".join([tag, *classes])] if len(classes) > 1 else []), tag]


def _placed(node: LexborNode) -> str:
    place, sibling = 1, node.prev
    while sibling is not None:
        place += sibling.is_element_node
        sibling = sibling.prev
    return f"{_tag(node)}:nth-child({place})"


def _lineage(node: LexborNode, scope: LexborNode) -> Iterator[LexborNode]:
    """The elements around `node`, up to and with `scope`."""
    while node.mem_id != scope.mem_id and (parent := node.parent) is not None:
        yield (node := parent)


def suggestions(node: LexborNode, scope: LexborNode) -> Iterator[str]:
    own, lineage = _simple(node), list(islice(_lineage(node, scope), 50))
    yield from own
    for above in lineage[:MAX_ANCESTORS]:
        yield from (f"{outer} {inner}" for outer in _simple(above)[:-1] for inner in own)
    for inner in (own[-2:][0], _placed(node)):
        for above in lineage[:MAX_ANCESTORS]:
            yield from (f"{outer} > {inner}" for outer in _simple(above))
            inner = f"{_tag(above)} > {inner}"
    for path in (own[-2:][0], _placed(node)):
        for above in lineage:
            yield from (f"{outer} > {path}" for outer in _simple(above)[:-1][:1])
            yield (path := f"{_placed(above)} > {path}")
