"""A page as a list of blocks: one for each paragraph, heading, item, table row or line of code."""

from collections.abc import Collection
from hashlib import sha256
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from syndscrapy.change.noise import TIME_MASK, is_age, masked, spelt
from syndscrapy.change.targets import target
from syndscrapy.extract.content.marks import MARKED_TAGS, reference_of, state_of
from syndscrapy.extract.content.page_content import BLOCK_TAGS, BOUNDARY, UNSEEN
from syndscrapy.extract.content.signs import Sign, sign_of
from syndscrapy.extract.html.links import LinkResolver

_BREAKS = frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "br",
        "caption",
        "center",
        "dd",
        "details",
        "dialog",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "header",
        "hgroup",
        "hr",
        "legend",
        "li",
        "main",
        "menu",
        "nav",
        "ol",
        "option",
        "p",
        "pre",
        "section",
        "summary",
        "table",
        "tr",
        "ul",
    ]
)
_CELL = "\x1e"
_LINK_END = "/a"
_DEEPEST_PATH = 40
_LONGEST_ADVERT, _LONGEST_AGE = 200, 30


class Element(NamedTuple):
    """An element that holds blocks."""

    tag: str
    classes: str
    id: str


class Block(NamedTuple):
    #: As a reader sees it, followed by its targets.
    text: str
    #: As it is compared.
    key: str
    #: The blocks that hold it, outermost first, by numbers that mean something only within the page.
    path: tuple[int, ...] = ()
    #: The name of the innermost of those. Empty for what is not in the page's body.
    tag: str = ""
    #: It is within an element that declares the main content.
    declared: bool = False
    #: The elements of `path`.
    holders: tuple[Element, ...] = ()
    #: How many characters of its text are in links and buttons.
    linked: int = 0


def plain_block(text: str) -> Block:
    return Block(text, text)


class _Reader:
    def __init__(self, resolve: LinkResolver, mains: Collection[int], mask: bool) -> None:
        self.blocks: list[Block] = []
        self._resolve, self._mains, self._mask = resolve, mains, mask
        self._parts: list[str] = []
        self._notes: list[str] = []
        self._open = [Block("", "", tag="body")]
        self._code = 0
        #: The places of those parts that are ages.
        self._ages: set[int] = set()
        self._links = 0
        self._linked = 0

    def read(self, root: LexborNode) -> None:
        waiting: list[LexborNode | str] = [root]  # a name stands for the end of that block
        while waiting:
            node = waiting.pop()
            if node is _LINK_END:
                self._links -= 1
            elif isinstance(node, str):
                self._flush()
                self._open.pop()
                self._code -= node == "pre"
            elif (tag := node.tag or "-") == "-text":
                self._parts.append(text := node.text_content or "")
                if self._mask and len(text) <= _LONGEST_AGE and _is_age(node, text):
                    self._ages.add(len(self._parts) - 1)
                self._linked += len(text.strip()) if self._links else 0
            elif tag[0] != "-" and (node is root or not (tag in UNSEEN or self._is_advert(node, tag))):
                if tag in _BREAKS or node.mem_id in self._mains:
                    self._enter(node, tag)
                    waiting.append(tag)
                elif tag in ("td", "th"):
                    self._parts.append(_CELL)
                elif tag in ("a", "button"):
                    self._links += 1
                    waiting.append(_LINK_END)
                if tag == "a" or tag in MARKED_TAGS or "hidden" in node.attrs:
                    self._note(node, tag)
                waiting += reversed(list(node.iter(include_text=True)))
        self._flush()

    def _is_advert(self, node: LexborNode, tag: str) -> bool:
        """Containers were judged with the boilerplate. To look at every other element would slow the fingerprint."""
        if not self._mask or tag in BLOCK_TAGS or tag in ("body", "html") or self._code:
            return False
        return sign_of(node.attrs.get("class") or "") is Sign.ADVERT and len(node.text()) < _LONGEST_ADVERT

    def _enter(self, node: LexborNode, tag: str) -> None:
        self._flush()
        outer = self._open[-1]
        path = (*outer.path, node.mem_id)[:_DEEPEST_PATH]
        attributes = node.attributes
        element = Element(tag, attributes.get("class") or "", attributes.get("id") or "")
        holders = (*outer.holders, element)[:_DEEPEST_PATH]
        self._open.append(Block("", "", path, tag, outer.declared or node.mem_id in self._mains, holders))
        self._code += tag == "pre"

    def _note(self, node: LexborNode, tag: str) -> None:
        if where := target(reference_of(node, tag), self._resolve):
            if where.startswith("data:"):
                where = f"data:{sha256(where.encode()).hexdigest()[:12]}"
            self._notes.append(f"<{' '.join(where.split())}>")
        if state := state_of(node, tag):
            self._notes.append(f"[{state}]")

    def _flush(self) -> None:
        if not (self._parts or self._notes):
            return
        raw, notes = spelt(BOUNDARY.join(self._parts)), self._notes
        ageless = raw
        if self._ages:
            ageless = spelt(
                BOUNDARY.join(TIME_MASK if at in self._ages else part for at, part in enumerate(self._parts))
            )
        self._parts, self._notes, self._ages = [], [], set()
        if self._code:
            lines = [line.rstrip() for line in raw.replace(BOUNDARY, "").splitlines() if line.strip()]
            pairs = [(line, line) for line in [*lines, " ".join(notes)]]
        else:
            text = _line(raw, notes)
            quiet = masked(ageless) if text and self._mask else raw
            pairs = [(text, text if quiet is raw else _line(quiet, notes))]
        _, _, path, tag, declared, holders, _ = self._open[-1]
        self.blocks += [Block(text, key, path, tag, declared, holders, self._linked) for text, key in pairs if text]
        self._linked = 0


def _is_age(node: LexborNode, text: str) -> bool:
    if not text.lstrip()[:1].isdigit() or (parent := node.parent) is None:
        return False
    return is_age(text, f"{parent.attrs.get('title') or ''} {parent.attrs.get('datetime') or ''}")


def _line(raw: str, notes: list[str]) -> str:
    cells = [" ".join(cell.split()) for cell in raw.replace(BOUNDARY, "").split(_CELL)]
    text = " | ".join(cells if cells[0] else cells[1:]) if any(cells) else ""
    return " ".join([text, *notes]).strip()


def read_blocks(
    root: LexborNode, resolve: LinkResolver, mains: Collection[int] = (), *, mask: bool = True
) -> list[Block]:
    reader = _Reader(resolve, mains, mask)
    reader.read(root)
    return reader.blocks
