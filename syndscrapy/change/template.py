"""What a site teaches: outside the main content, blocks that many of its pages share are its template."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self

from syndscrapy.change.blocks import Block
from syndscrapy.change.meaning import Meaning
from syndscrapy.policy.urls import digest

#: A block is template if this many sampled pages have it, and this share of them.
LEAST_PAGES, LEAST_SHARE = 3, 0.25
MAX_BLOCKS = 2000

_HEADINGS = frozenset({"h1", "h2"})
_PROSE = frozenset({"p", "pre", "tr", "body", "br", "dd", "dt"})
_TRADE = re.compile(
    r"[$€£¥₹]\s?\d|\d\s?(?:[$€£円元]|zł|kr\b)|stock|sold out|availab|cart|basket|lager|lieferbar|verfügbar|disponib"
    r"|agotado|épuisé|voorraad|наличии|在庫|库存",
    re.IGNORECASE,
)


def _name(block: Block) -> str:
    return digest(block.key)[:8].hex()


@dataclass(frozen=True)
class Template:
    """The blocks that many of a site's pages share outside their main content."""

    _names: frozenset[str] = frozenset()

    def to_json(self) -> Any:
        return {"blocks": sorted(self._names)}

    @classmethod
    def from_json(cls, value: Any) -> Self:
        return cls(frozenset(value["blocks"] if value else ()))

    def __bool__(self) -> bool:
        return bool(self._names)

    def __contains__(self, block: Block) -> bool:
        return _name(block) in self._names

    def outside(self, blocks: Sequence[Block]) -> list[bool]:
        """For each block, whether it lies outside the main content. In doubt, it does not."""
        if any(block.declared for block in blocks):
            return [bool(block.tag) and not block.declared for block in blocks]
        own = [at for at, block in enumerate(blocks) if block.tag and (block.tag == "h1" or block not in self)]
        if not own:
            return [False] * len(blocks)
        # Undeclared, the main content is the smallest element that holds all that is the page's own.
        levels = zip(*(blocks[at].path[:-1] or blocks[at].path for at in own), strict=False)
        holder = tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
        depth = len(holder)
        parts = {blocks[at].path[: depth + 1] for at in own}
        first = min([own[0], *(at for at, block in enumerate(blocks) if block.tag in _HEADINGS)])

        def is_outside(at: int, block: Block) -> bool:
            if not block.tag or first <= at <= own[-1] or block.path[: depth + 1] in parts:
                return False
            if at > first and _TRADE.search(block.text):
                return False
            if block.path[:depth] != holder:
                return True
            # Where only the body holds it all, what stands apart before or after the page's own is outside.
            return depth <= 1 and not (block.tag in _PROSE and len(block.path) <= 2 and at > first)

        return [is_outside(at, block) for at, block in enumerate(blocks)]


def learn_template(meanings: Iterable[Meaning]) -> Template:
    """From a sample of one origin's pages. Copies of a page count once."""
    seen, counts = set[str](), Counter[str]()
    for meaning in meanings:
        if meaning.by_bytes or meaning.fingerprint in seen:
            continue
        seen.add(meaning.fingerprint)
        counts.update({_name(block) for block in meaning.blocks if block.tag and not block.declared})
    least = max(LEAST_PAGES, LEAST_SHARE * len(seen))
    common = sorted((-count, name) for name, count in counts.items() if count >= least)
    return Template(frozenset(name for _, name in common[:MAX_BLOCKS]))
