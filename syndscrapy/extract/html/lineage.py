"""Which nodes hold which, by their `mem_id`."""

from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode


def ancestors(node: LexborNode | None) -> Iterator[int]:
    """The node itself, and each that holds it."""
    while node is not None:
        yield node.mem_id
        node = node.parent


def _climb(node: LexborNode | None, known: set[int]) -> tuple[list[int], bool]:
    """The nodes passed on the way up to a known one, and whether one was reached."""
    passed = []
    while node is not None and node.mem_id not in known:
        passed.append(node.mem_id)
        node = node.parent
    return passed, node is not None


def lineage(nodes: Iterable[LexborNode]) -> set[int]:
    found: set[int] = set()
    for node in nodes:
        found.update(_climb(node, found)[0])
    return found


def is_within(node: LexborNode | None, inside: set[int]) -> bool:
    """`inside` gains the nodes that are found to be within it, which shortens later climbs."""
    passed, reached = _climb(node, inside)
    if reached:
        inside.update(passed)
    return reached
