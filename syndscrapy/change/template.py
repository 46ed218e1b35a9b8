"""What a site teaches: outside the main content, blocks that many of its pages share are its template."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, Self

from syndscrapy.change.blocks import Block
from syndscrapy.change.meaning import Meaning
from syndscrapy.change.trade import trade_words
from syndscrapy.policy.urls import digest

#: A block is template if this many sampled pages have it, and this share of them.
LEAST_PAGES, LEAST_SHARE = 3, 0.25
MAX_BLOCKS = 2000

_HEADINGS = frozenset({"h1", "h2"})
_PROSE = frozenset({"p", "pre", "tr", "body", "br", "dd", "dt"})


def _name(block: Block) -> str:
    return digest(block.key)[:8].hex()


@dataclass(frozen=True)
class Template:
    """The blocks that many of a site's pages share outside their main content."""

    _names: frozenset[str] = frozenset()
    #: Those of the shared blocks that the rules leave out as boilerplate.
    _boilerplate: frozenset[str] = frozenset()

    def to_json(self) -> Any:
        return {"blocks": sorted(self._names), "boilerplate": sorted(self._boilerplate)}

    @classmethod
    def from_json(cls, value: Any) -> Self:
        return cls(frozenset(value["blocks"]), frozenset(value.get("boilerplate", ()))) if value else cls()

    def __bool__(self) -> bool:
        return bool(self._names or self._boilerplate)

    def fits(self, meaning: Meaning) -> bool:
        """Whether the page is built on it, rather than just being on the same host."""
        shared = sum(_name(block) in self._boilerplate for block in meaning.boilerplate)
        is_framed = shared >= max(1, LEAST_SHARE * len(meaning.boilerplate))
        return is_framed or sum(block in self for block in meaning.blocks) >= LEAST_PAGES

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
            if at > first and trade_words(block.text):
                return False
            if block.path[:depth] != holder:
                return True
            # Where only the body holds it all, what stands apart before or after the page's own is outside.
            return depth <= 1 and not (block.tag in _PROSE and len(block.path) <= 2 and at > first)

        return [is_outside(at, block) for at, block in enumerate(blocks)]


def learn_template(meanings: Iterable[Meaning]) -> Template:
    """From a sample of one origin's pages. Copies of a page count once."""
    seen, content, boilerplate = set[str](), Counter[str](), Counter[str]()
    for meaning in meanings:
        if meaning.by_bytes or meaning.fingerprint in seen:
            continue
        seen.add(meaning.fingerprint)
        content.update({_name(block) for block in meaning.blocks if block.tag and not block.declared})
        boilerplate.update(set(map(_name, meaning.boilerplate)))
    least = max(LEAST_PAGES, LEAST_SHARE * len(seen))
    return Template(_commonest(content, least), _commonest(boilerplate, least))


def _commonest(counts: Counter[str], least: float) -> frozenset[str]:
    common = sorted((-count, name) for name, count in counts.items() if count >= least)
    return frozenset(name for _, name in common[:MAX_BLOCKS])
