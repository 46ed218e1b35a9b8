"""A page's blocks as a tree again, in which each part has an address that holds from one version to the next."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from syndscrapy.change.blocks import Block, Element
from syndscrapy.lazy import cached_property

#: The name of a part that is a single block.
TEXT = "#text"
_PLAIN_CLASS = re.compile(r"[A-Za-z][A-Za-z_-]*\d?")


@dataclass(eq=False)
class Part:
    """An element that holds blocks, or one block."""

    tag: str
    #: The tag, and the first class that does not look generated.
    name: str
    parent: "Part | None"
    #: The places of its blocks in the page.
    start: int
    stop: int = 0
    #: Its place among its `siblings`.
    index: int = 0
    children: list["Part"] = field(default_factory=list)
    _by_name: dict[str, list["Part"]] = field(default_factory=lambda: defaultdict(list))

    @property
    def places(self) -> range:
        return range(self.start, self.stop)

    @property
    def siblings(self) -> list["Part"]:
        """The children of its parent that have its name, itself included."""
        return self.parent._by_name[self.name] if self.parent else [self]

    @cached_property
    def list_address(self) -> str:
        """That of all its `siblings` together."""
        return f"{self.parent.list_address}:{self.parent.index}/{self.name}" if self.parent else ""

    @property
    def address(self) -> str:
        """It counts the siblings, so that one which is added never takes over another's address."""
        if self.tag == TEXT and self.parent:
            return f"{self.parent.address}/{self.index} of {len(self.siblings)}"
        return f"{self.list_address}:{self.index} of {len(self.siblings)}"

    def walk(self) -> Iterator["Part"]:
        """This part and those in it, in page order."""
        yield self
        for child in self.children:
            yield from child.walk()

    def lineage(self) -> Iterator["Part"]:
        part: Part | None = self
        while part:
            yield part
            part = part.parent

    def add(self, tag: str, name: str, start: int) -> "Part":
        child = Part(tag, name, self, start, index=len(self._by_name[name]))
        self.children.append(child)
        self._by_name[name].append(child)
        return child


def _name(element: Element) -> str:
    if element.tag in ("body", "li", "tr"):  # their classes tell of a state, such as "first" or "odd"
        return element.tag
    return ".".join([element.tag, *list(filter(_PLAIN_CLASS.fullmatch, element.classes.split()))[:1]])


def outline(blocks: Sequence[Block]) -> tuple[Part, list[Part]]:
    """The whole page, and the part that each block is."""
    root, leaves = Part("", "", None, 0), []
    open_parts, path = [root], tuple[int, ...]()
    for at, block in enumerate(blocks):
        shared = 0
        while shared < min(len(path), len(block.path)) and path[shared] == block.path[shared]:
            shared += 1
        del open_parts[shared + 1 :]
        for element in block.holders[shared:]:
            open_parts.append(open_parts[-1].add(element.tag, _name(element), at))
        leaves.append(open_parts[-1].add(TEXT, TEXT, at))
        for part in (*open_parts, leaves[-1]):
            part.stop = at + 1
        path = block.path
    return root, leaves
