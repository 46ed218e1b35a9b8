"""Putting a page's items in an order of their own, so that a new order is no difference."""

from collections.abc import Sequence
from itertools import groupby

from syndscrapy.change.blocks import Block
from syndscrapy.change.parts.outline import TEXT, Part, outline

#: Each of these opens an item that takes in what follows it.
_OPENERS = ("h2", "h3", "h4", "h5", "h6", "dt")
_WORDS_A_LINK, _DEEPEST = 5, 50


def _keys(blocks: list[Block]) -> list[str]:
    return [block.key for block in blocks]


def joined_in_order(items: list[list[Block]]) -> list[Block]:
    return [block for item in sorted(items, key=_keys) for block in item]


def _sorted_links(block: Block) -> Block:
    """A line of links, such as a cloud of tags, is a list too."""
    words = block.key.replace(",", " ").split()
    links = sum(word.startswith("<http") for word in words)
    is_list = links > 1 and len(words) <= _WORDS_A_LINK * links and " | " not in block.key
    return block._replace(key=" ".join(sorted(words))) if is_list else block


def _indent(block: Block) -> int:
    return len(block.key) - len(block.key.lstrip())


def _sorted_lines(lines: list[Block], depth: int = 0) -> list[Block]:
    """A line takes along those that are indented under it and the bracket that ends them, as in JSON and XML."""
    items: list[list[Block]] = []
    for line in lines:
        if items and (_indent(line) > _indent(items[-1][0]) or line.key.lstrip().startswith(("]", "}", "</"))):
            items[-1].append(line)
        else:
            items.append([line])
    for item in items if depth < _DEEPEST else ():
        end = len(item) - (len(item) > 1 and _indent(item[-1]) <= _indent(item[0]))
        item[1:end] = _sorted_lines(item[1:end], depth + 1)
    return joined_in_order(items)


def _sorted(parts: list[Part], blocks: Sequence[Block]) -> list[Block]:
    """Items move whole, so two products that swap their prices have still changed."""
    for opener in _OPENERS:
        if len(starts := [at for at, part in enumerate(parts) if part.tag == opener]) > 1:
            items = [
                _sorted(parts[start:stop], blocks)
                for start, stop in zip(starts, [*starts[1:], len(parts)], strict=True)
            ]
            return _sorted(parts[: starts[0]], blocks) + joined_in_order(items)
    result = []
    for tag, run in groupby(parts, key=lambda part: part.tag):
        if tag == "pre":
            result += [blocks[at] for part in run for at in part.places]
        elif tag == TEXT:
            result += _sorted_lines([_sorted_links(blocks[part.start]) for part in run])
        else:
            result += joined_in_order([_sorted(part.children, blocks) for part in run])
    return result


def in_standard_order(blocks: Sequence[Block]) -> list[Block]:
    """Neighbouring elements of one kind, and the lines of a file, are sorted. Code keeps its order."""
    return _sorted(outline(blocks)[0].children, blocks)
