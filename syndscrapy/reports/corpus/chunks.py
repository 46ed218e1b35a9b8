"""Cutting a page's Markdown into chunks for a search index or a language model."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborNode

from syndscrapy.records import to_json
from syndscrapy.reports.corpus.terms import page_terms
from syndscrapy.reports.exports.records import with_extras
from syndscrapy.reports.links.references import document_of
from syndscrapy.store.base import Capture

_INLINE = MarkdownIt("commonmark", {"html": False})
_BLOCKS = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable(["inline", "reference"])
#: Where a long line of prose is cut: after a sentence if it can be, else after a word.
_GAPS = (re.compile(r".*(?:[.!?]\s|[。！？])", re.DOTALL), re.compile(r".*\s", re.DOTALL))


@dataclass(frozen=True)
class Chunk:
    """A part of one section of a page."""

    #: Depends only on `source_url` and `text`, and on how many earlier chunks of the page have that text too.
    id: str
    #: The page's final URL.
    url: str
    #: The `url` of its record, which stays when a redirect changes.
    source_url: str
    #: The fragment that leads to the section, if the page has one for it.
    anchor: str | None
    title: str | None
    #: The section's heading, after those that it stands under.
    headings: list[str]
    #: Its place in the page, from 0.
    position: int
    #: Markdown.
    text: str


class Section(NamedTuple):
    """A heading's path, and the texts of the chunks under it."""

    headings: list[str]
    texts: list[str]


class _Piece(NamedTuple):
    text: str
    #: What must stand before it if it starts a chunk: the head of its table.
    preface: str = ""


def _wrapped(line: str, size: int) -> Iterator[_Piece]:
    start = 0
    while len(line) - start > size:
        gaps = (gap.match(line, start + size // 2, start + size) for gap in _GAPS)
        end = next((gap.end() for gap in gaps if gap), start + size)
        yield _Piece(line[start:end])
        start = end
    yield _Piece(line[start:])


def _parts(lines: list[str], span: range, tokens: list[Token], size: int) -> Iterator[_Piece]:
    """Of a block that is too long: its code blocks and table rows whole, and its other lines wrapped."""
    whole = {
        token.map[0]: token for token in tokens if token.map and token.type in ("fence", "code_block", "table_open")
    }
    number = span.start
    while number < span.stop:
        if not (token := whole.get(number)) or not token.map:
            yield from _wrapped(lines[number], size)
            number += 1
            continue
        block, number = lines[number : token.map[1]], token.map[1]
        if token.type == "table_open":
            yield _Piece("".join(block[:3]))
            yield from (_Piece(row, "".join(block[:2])) for row in block[3:])
        else:
            yield _Piece("".join(block))


def _packed(heading: str, pieces: Iterable[_Piece], size: int) -> Iterator[str]:
    """A heading is never a chunk alone if something follows it."""
    text, has_body = heading, False
    for piece in pieces:
        if has_body and piece.text.strip() and len(text) + len(piece.text.rstrip()) > size:
            yield text.strip("\n").rstrip()
            text = piece.preface
        text += piece.text
        has_body = has_body or bool(piece.text.strip())
    if text.strip():
        yield text.strip("\n").rstrip()


def _plain(heading: str) -> str:
    children = (child for token in _INLINE.parseInline(heading) for child in token.children or ())
    return " ".join("".join(child.content for child in children if child.type != "image").split())


def sections(markdown: str, size: int) -> Iterator[Section]:
    """A chunk has at most `size` characters, unless a code block or a table row needs more."""
    markdown = re.sub(r"\r\n?", "\n", markdown)
    lines = [line + "\n" for line in markdown.split("\n")]
    blocks: list[tuple[int, list[Token]]] = []
    for token in _BLOCKS.parse(markdown):
        if token.level == 0 and token.map:
            blocks.append((token.map[0] if blocks else 0, []))
        blocks[-1][1].append(token)
    path: dict[int, str] = {}
    heading, pieces = "", list[_Piece]()
    for (start, tokens), (end, _) in zip(blocks, [*blocks[1:], (len(lines), [])], strict=False):
        text = "".join(lines[start:end])
        if tokens[0].type == "heading_open":
            level = int(tokens[0].tag[1])
            is_only_a_parent = not pieces and level > max(path, default=0)  # its children's paths have it
            yield Section([*path.values()], [] if is_only_a_parent else [*_packed(heading, pieces, size)])
            path = {above: name for above, name in path.items() if above < level} | {level: _plain(tokens[1].content)}
            heading, pieces = text, []
        elif len(text) <= (room := size if pieces else max(size - len(heading), size // 2)):
            pieces.append(_Piece(text))
        else:
            pieces += _parts(lines, range(start, end), tokens, room)
    yield Section([*path.values()], [*_packed(heading, pieces, size)])


def _anchor(heading: LexborNode) -> str | None:
    """Its own ID, one inside it, that of an empty element just before it, or that of the section that it opens."""
    places, node = [heading, *heading.css("[id], a[name]")], heading
    for _ in range(3):
        before = node.prev
        while before and not before.text(strip=True):
            places.append(before)
            before = before.prev
        if before or not node.parent or node.parent.tag in ("body", "main"):
            break
        node = node.parent
        places.append(node)
    names = (each.attributes.get("id") or (each.tag == "a" and each.attributes.get("name")) for each in places)
    return next((name for name in names if name), None)


def _anchors(capture: Capture) -> dict[str, deque[str | None]]:
    """By the words of each heading, in the page's order."""
    anchors = defaultdict[str, deque[str | None]](deque)
    if document := document_of(capture):
        content = document.tree.css_first("main, [role=main]") or document.tree
        for heading in content.css("h1, h2, h3, h4, h5, h6"):
            anchors["".join(page_terms(heading.text()))].append(_anchor(heading))
    return anchors


def chunks_of(capture: Capture, size: int, template: Collection[str] = ()) -> Iterator[Chunk]:
    page, anchors = with_extras(capture, ("markdown",), template), _anchors(capture)
    repeats = Counter[str]()
    position = 0
    for headings, texts in sections(page.markdown or "", size):
        waiting = anchors.get("".join(page_terms(headings[-1]))) if headings else None
        anchor = waiting.popleft() if waiting else None
        for text in texts:
            identity = sha256(to_json([page.url, text, repeats[text]]).encode()).hexdigest()[:32]
            yield Chunk(identity, page.final_url, page.url, anchor, page.title, headings, position, text)
            repeats[text] += 1
            position += 1
