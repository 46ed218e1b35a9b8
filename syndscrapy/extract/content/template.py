"""A site's template, as it shows in the main content: the same blocks of text at the start or end of most pages."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import takewhile

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.boxes import Box, measure
from syndscrapy.policy.urls import digest

#: A block is template if this many distinct pages have it, and this share of them.
LEAST_PAGES, LEAST_SHARE = 5, 0.7
#: Only so many blocks at either end of a page are looked at.
EDGE_BLOCKS = 40
LEAST_OWN_BYTES = 150


def _key(box: Box) -> str:
    return digest(" ".join(box.node.text().split()))[:8].hex()


def _edges(content: LexborNode) -> tuple[list[Box], list[Box]]:
    """The blocks before the title, and those after it from the last one backwards.

    What the page calls its main content or its article is its own, and so are tables and code.
    """
    boxes = measure(content)
    blocks = [box for box in boxes[1:] if box.size and not box.children]
    title = next((place for place, box in enumerate(blocks) if box.tag == "h1"), None)

    def may_be_template(box: Box) -> bool:
        return not (box.is_rigid or box.code or any(outer.tag in ("main", "article") for outer in box.lineage()))

    start, end = (blocks, blocks[::-1]) if title is None else (blocks[:title], blocks[:title:-1])
    return [*takewhile(may_be_template, start[:EDGE_BLOCKS])], [*takewhile(may_be_template, end[:EDGE_BLOCKS])]


def learn_template(contents: Iterable[LexborNode]) -> list[str]:
    """The keys of the template's blocks, from the main content of some of a site's pages. Copies count once."""
    pages = {digest(content.text()): {_key(box) for edge in _edges(content) for box in edge} for content in contents}
    counts = Counter(key for keys in pages.values() for key in keys)
    return sorted(key for key, count in counts.items() if count >= max(LEAST_PAGES, LEAST_SHARE * len(pages)))


def cut_template(content: LexborNode, template: Collection[str]) -> None:
    """A page with next to nothing else stays whole, as the shared text is then what it has to say."""
    shared = {box for edge in _edges(content) for box in takewhile(lambda box: _key(box) in template, edge)}
    if shared and len(content.text(strip=True).encode()) - sum(box.size for box in shared) >= LEAST_OWN_BYTES:
        for box in shared:
            box.cut()
