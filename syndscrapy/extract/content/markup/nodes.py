"""Small operations on a tree, which stay cheap however deeply it is nested."""

from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter

from selectolax.lexbor import LexborNode

#: How far up a container is looked for.
_NEAR = 6
_FEW_NODES = 24


def outermost(nodes: Iterable[LexborNode]) -> list[LexborNode]:
    """Of nodes in page order, those that are in none of the others."""
    kept = []
    is_covered: dict[int, bool] = {}
    for node in nodes:
        passed = []
        above: LexborNode | None = node
        while above is not None and above.mem_id not in is_covered:
            passed.append(above.mem_id)
            above = above.parent
        covered = above is not None and is_covered[above.mem_id]
        is_covered.update(dict.fromkeys(passed, covered))
        if not covered:
            is_covered[node.mem_id] = True
            kept.append(node)
    return kept


def nearby_parents(node: LexborNode) -> Iterator[LexborNode]:
    for _ in range(_NEAR):
        if (parent := node.parent) is None or not parent.is_element_node:
            return
        yield (node := parent)


def neighbours(node: LexborNode) -> Iterator[LexborNode]:
    """The elements just before and after it, with only white space between."""
    for step in (attrgetter("prev"), attrgetter("next")):
        side = step(node)
        side = step(side) if side is not None and side.is_empty_text_node else side
        if side is not None and side.is_element_node:
            yield side


def short_text(node: LexborNode) -> str | None:
    """The stripped text of a small element, or None for one that holds many nodes."""
    nodes = list(islice(node.traverse(include_text=True), _FEW_NODES + 1))
    return node.text().strip() if len(nodes) <= _FEW_NODES else None


def classes_of(node: LexborNode) -> str:
    return node.attrs.get("class") or ""


def remove(node: LexborNode) -> None:
    node.decompose(recursive=False)


def new_element(beside: LexborNode, tag: str, text: str = "") -> LexborNode:
    """Puts an element in front of `beside`."""
    element = beside.parser.create_node(tag)
    beside.insert_before(element, move=True)
    if text:
        element.insert_child(text)
    return element


def move_children(source: LexborNode, target: LexborNode) -> None:
    for child in list(source.iter(include_text=True)):
        target.insert_child(child, move=True)


def renamed(node: LexborNode, tag: str) -> LexborNode:
    """Puts an element of another name, and without attributes, in the node's place."""
    element = new_element(node, tag)
    move_children(node, element)
    remove(node)
    return element
