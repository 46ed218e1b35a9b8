"""Parts of a page that differ from one visit to the next, found by comparing two answers fetched a moment apart."""

from collections.abc import Iterable, Iterator, Sequence

from syndscrapy.change.blocks import Block
from syndscrapy.change.edits import find_edits
from syndscrapy.change.parts.order import joined_in_order
from syndscrapy.change.parts.outline import Part, outline
from syndscrapy.change.parts.sightings import MAX_SPOTS, Spot
from syndscrapy.change.trade import trade_facts

#: Words next to the part of a block that varies may be the same by chance, so this many count as varying too.
_MARGIN = 4
#: A suggested item has at most this many blocks.
_CARD = 6
#: A paragraph that suggests an item has at most this many words.
_TEASER = 12


def _targets(blocks: Iterable[Block]) -> set[str]:
    return {word for block in blocks for word in block.key.split() if word.startswith("<http")}


def _wording(block: Block) -> str:
    return "".join(filter(str.isalpha, block.key))


class _Visit:
    """One of the two answers."""

    def __init__(self, blocks: Sequence[Block], varying: Iterable[range]) -> None:
        self.blocks = blocks
        self.varying = {at for places in varying for at in places if blocks[at].tag}
        self.root, self.leaves = outline(blocks)
        self.texts = {leaf.address: blocks[leaf.start] for leaf in self.leaves}
        self.lists = {part.list_address: part.siblings for part in self.root.walk()}
        self._titled = {part for leaf in self.leaves if blocks[leaf.start].tag == "h1" for part in leaf.lineage()}

    def within(self, *parts: Part) -> list[Block]:
        return [self.blocks[at] for part in parts for at in part.places]

    def has_title(self, *parts: Part) -> bool:
        return not self._titled.isdisjoint(parts)

    def varied(self, items: list[Part]) -> set[int]:
        return {item.index for item in items if not self.varying.isdisjoint(item.places)}

    def item_keys(self, items: list[Part]) -> list[list[str]]:
        return sorted([block.key for block in self.within(item)] for item in items)


def _are_alike(items: list[Part]) -> bool:
    """Cards have much the same elements inside. The rows and columns of a layout do not."""
    first, *others = ({part.name for part in item.walk()} for item in items)
    return all(2 * len(first & names) > len(first | names) for names in others)


def _is_teaser(block: Block) -> bool:
    """A link with a few words, unlike a paragraph of prose."""
    return len(block.key.split()) <= _TEASER and bool(_targets([block]))


def _list_spot(part: Part, here: _Visit, there: _Visit) -> Spot | None:
    ours, theirs = part.siblings, there.lists.get(part.list_address, [])
    if part.tag in ("#text", "body", "") or here.has_title(*ours) or there.has_title(*theirs):
        return None
    if part.tag == "p" and not all(map(_is_teaser, [*here.within(*ours), *there.within(*theirs)])):
        return None
    size, varied = max(len(ours), len(theirs)), len(here.varied(ours) | there.varied(theirs))
    if size > 1 and here.item_keys(ours) == there.item_keys(theirs):
        return Spot(part.list_address, "shuffled")
    if not (part.tag == "li" or (size > 1 and _are_alike([*ours, *theirs]))):
        return None
    if _targets(here.within(*ours)) != _targets(there.within(*theirs)):
        is_mostly_varying = varied >= min(size, 2) and 3 * varied >= size
        are_all_linked = part.tag == "li" or all(_targets(here.within(item)) for item in ours)
        return Spot(part.list_address, "list", has_own_trade=False) if is_mostly_varying and are_all_linked else None
    return Spot(part.list_address, "list") if part.tag == "li" and varied > max(1, size / 2) else None


def _shared_start(ours: list[str], theirs: list[str]) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(ours), len(theirs)))


def _text_spot(leaf: Part, other: Block, here: _Visit, there: _Visit) -> Spot:
    block = here.blocks[leaf.start]
    ours, theirs = block.key.split(), other.key.split()
    head, tail = (_shared_start(ours[::step], theirs[::step]) for step in (1, -1))
    has_own_trade = trade_facts(block.key) == trade_facts(other.key)
    if not has_own_trade:  # a price that moves by itself is news; one that comes with another item is not
        card = [part for part in leaf.lineage() if len(part.places) <= _CARD and not here.has_title(part)][-1]
        has_new_link = bool(_targets(here.within(card)) - _targets(there.blocks))
        is_reworded = _wording(block) != _wording(other) and len(ours) > _MARGIN
        has_own_trade = not (has_new_link or is_reworded)
    return Spot(leaf.address, "text", max(0, head - _MARGIN), max(0, tail - _MARGIN), has_own_trade)


def _spots(here: _Visit, there: _Visit) -> Iterator[Spot]:
    lists: dict[str, Spot | None] = {}
    done = 0
    for at in sorted(here.varying):
        leaf = here.leaves[at]
        if at < done or here.has_title(leaf):
            continue
        holders = list(leaf.lineage())[::-1]
        for part in holders:
            if part.list_address not in lists:
                lists[part.list_address] = _list_spot(part, here, there)
        if found := next(filter(None, (lists[part.list_address] for part in holders)), None):
            yield found
        elif other := there.texts.get(leaf.address):
            if other.key != here.blocks[at].key:
                yield _text_spot(leaf, other, here, there)
        else:  # the other answer has nothing like it
            part = next(part for part in holders if here.varying.issuperset(part.places) and not here.has_title(part))
            is_suggestion = bool(_targets(here.within(part)) - _targets(there.blocks))
            yield Spot(part.address, has_own_trade=not is_suggestion)
            done = part.stop


def _size(blocks: Iterable[Block]) -> int:
    return sum(len(block.key.split()) for block in blocks)


def find_spots(first: Sequence[Block], second: Sequence[Block]) -> list[Spot]:
    """Where two answers differ. None is found if they are not the same page, or if most of its prose differs."""
    edits = find_edits([block.key for block in first], [block.key for block in second])
    titles = [[block.key for block in blocks if block.tag == "h1"] for blocks in (first, second)]
    if not edits or titles[0] != titles[1] or not (first and second):
        return []
    if first[0].key != second[0].key and not first[0].tag:
        return []
    one, two = _Visit(first, (edit.old for edit in edits)), _Visit(second, (edit.new for edit in edits))
    spots = list(dict.fromkeys([*_spots(one, two), *_spots(two, one)]))
    prose = [spot for spot in spots if spot.kind != "shuffled" and spot.has_own_trade]
    if len(spots) > MAX_SPOTS or 2 * _size(without_spots(first, prose)) <= _size(first):
        return []
    return spots


def _remainder(block: Block, spot: Spot) -> Block | None:
    words = block.key.split()
    frame = [*words[: spot.head], *(words[-spot.tail :] if spot.tail else ())]
    kept = " ".join([*frame, *(trade_facts(block.key) if spot.has_own_trade else ())])
    return block._replace(key=kept) if kept else None


def without_spots(blocks: Sequence[Block], spots: Iterable[Spot]) -> list[Block]:
    """The blocks, with no more of each spot than what still counts in it."""
    by_address = {spot.address: spot for spot in spots}

    def kept(part: Part) -> list[Block]:
        spot = by_address.get(part.list_address) or by_address.get(part.address)
        if spot and spot.kind == "shuffled":
            items = [[blocks[at] for at in item.places] for item in part.siblings] if not part.index else []
            return joined_in_order(items)
        if spot:
            return list(filter(None, (_remainder(blocks[at], spot) for at in part.places)))
        return [block for child in part.children for block in kept(child)] if part.children else [blocks[part.start]]

    return kept(outline(blocks)[0]) if by_address and blocks else list(blocks)


def is_same_at(spot: Spot, one: Sequence[Block], other: Sequence[Block]) -> bool:
    """Whether two versions say the same in that part of the page."""

    def keys(blocks: Sequence[Block]) -> list[str]:
        parts = (part for part in outline(blocks)[0].walk() if spot.address in (part.address, part.list_address))
        return [blocks[at].key for part in parts for at in part.places]

    return keys(one) == keys(other)
