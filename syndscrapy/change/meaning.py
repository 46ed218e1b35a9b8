"""What one version of a page or file says: a cheap fingerprint, and its blocks when a comparison asks for them."""

from collections.abc import Iterable
from contextlib import suppress

from selectolax.lexbor import LexborNode

from syndscrapy.change.base import Meaning, Rules
from syndscrapy.change.blocks import Block, plain_block, read_blocks
from syndscrapy.change.files import BytesMeaning, FeedMeaning, file_meaning, watched_json
from syndscrapy.change.fingerprint import html_fingerprint
from syndscrapy.change.noise import LABEL_LENGTH, spelt, steady
from syndscrapy.change.parts.first_version import FirstDocument
from syndscrapy.change.parts.order import in_standard_order
from syndscrapy.change.structured import structured_facts
from syndscrapy.errors import TooCostlyError, TooDeepError
from syndscrapy.extract.content.markup.icons import name_icons
from syndscrapy.extract.fields.costs import check_selectors
from syndscrapy.extract.files import File
from syndscrapy.extract.html.charset import find_encoding
from syndscrapy.extract.html.document import Document, parse_html
from syndscrapy.extract.html.lineage import ancestors
from syndscrapy.policy.media import HTML

__all__ = ["Meaning", "Rules", "first_fingerprint", "read_meaning"]


class _Stated(Meaning):
    def __init__(self, text: str, rules: Rules) -> None:
        super().__init__(rules)
        self._text = text
        self.fingerprint = self._hash_blocks()

    def _read(self) -> Iterable[Block]:
        return (plain_block(line.rstrip()) for line in spelt(self._text).splitlines() if line.strip())


class _Unordered(Meaning):
    """Another meaning, with its items in a standard order."""

    def __init__(self, ordered: Meaning) -> None:
        super().__init__(Rules())
        self.as_ordered, self.warning = ordered, ordered.warning
        self.blocks = in_standard_order(ordered.blocks)
        self.fingerprint = self._hash_blocks()

    def _read_boilerplate(self) -> Iterable[Block]:
        return self.as_ordered.boilerplate if self.as_ordered else ()


def _selected(document: Document, css: str) -> list[LexborNode]:
    check_selectors(document, [css])
    return _outermost(document.tree.css(css))


def _without(document: Document, css: str, url: str) -> Document:
    """The page without what `css` selects. Its title and structured data come from a parse, so it needs another."""
    check_selectors(document, [css])
    if not document.tree.css_first(css):
        return document
    tree = document.tree.clone()
    for node in _outermost(tree.css(css)):
        for part in list(node.iter(include_text=True)) if node.tag in ("html", "body") else [node]:
            part.decompose(recursive=False)
    return type(document)((tree.html or "").encode(), url, "utf-8")


def _watched_in_json(document: Document, rules: Rules) -> list[Block]:
    """The lines of what the watch's JSONPaths find in the JSON that the page's elements hold."""
    from syndscrapy.extract.data.json_path import embedded_json

    check_selectors(document, rules.selectors)
    lines = []
    for selector in {selector.element: selector for selector in rules.watch_paths if selector.css}.values():
        for node in _outermost(document.tree.css(selector.css)):
            with suppress(ValueError):  # it finds too much, and so counts as finding nothing
                lines += watched_json(embedded_json(node, selector.attribute), rules, selector.element)
    return lines


class _Page(Meaning):
    def __init__(self, document: Document, url: str, rules: Rules) -> None:
        super().__init__(rules)
        self._document = _without(document, rules.ignore_selector, url) if rules.ignore_selector else document
        self._watched = _selected(self._document, rules.watch_selector) if rules.watch_selector else []
        self._watched_json = _watched_in_json(self._document, rules) if rules.watch_paths else []
        self._is_narrowed = bool(self._watched or self._watched_json)
        if (rules.watch_selector or rules.watch_paths) and not self._is_narrowed:
            self.warning = rules.no_match_warning
        is_by_blocks = self._is_narrowed or rules.ignore_text
        self.fingerprint = self._hash_blocks() if is_by_blocks else html_fingerprint(self._document)

    def _read(self) -> Iterable[Block]:
        document = self._document
        if self._is_narrowed:
            yield from self._watched_json
            for node in (original.clone() for original in self._watched):
                if not isinstance(document, FirstDocument):
                    name_icons(node)
                # Whoever points at a counter or a time wants to hear of it.
                blocks = read_blocks(node, document.resolve, mask=len(node.text().strip()) > LABEL_LENGTH)
                stated = node.attributes.get("content") or node.attributes.get("value") or f"<{node.tag}>"
                blocks = [block._replace(tag="") for block in blocks]  # none of it is template, or volatile
                yield from blocks or [plain_block(" ".join(stated.split()))]
            return
        if document.title:
            yield Block(f"title: {' '.join(spelt(document.title).split())}", f"title: {steady(document.title)}")
        if body := document.content.body:
            yield from read_blocks(body, document.resolve, document.content.mains)
        yield from map(plain_block, structured_facts(document))

    def _read_boilerplate(self) -> Iterable[Block]:
        for node in () if self._is_narrowed else self._document.content.removed:
            yield from read_blocks(node, self._document.resolve)


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    distinct = {node.mem_id: node for node in nodes}
    return [node for node in distinct.values() if distinct.keys().isdisjoint(ancestors(node.parent))]


def read_meaning(
    body: bytes,
    media: str | None,
    url: str,
    encoding: str | None,
    rules: Rules,
    *,
    document: Document | None = None,
    file: File | None = None,
    own: str | None = None,
) -> Meaning:
    """`document` or `file` is the parse already made. `own` is the content as an adapter states it, which decides."""
    meaning = _Stated(own, Rules()) if own is not None else _read(body, media, url, encoding, rules, document, file)
    meaning = _Unordered(meaning) if rules.ignore_order and not isinstance(meaning, FeedMeaning) else meaning
    meaning.size = len(body)
    return meaning


def _read(
    body: bytes,
    media: str | None,
    url: str,
    encoding: str | None,
    rules: Rules,
    document: Document | None,
    file: File | None,
) -> Meaning:
    with suppress(TooDeepError, TooCostlyError):
        if not file and (document := document or parse_html(body, media, url, encoding)):
            return _Page(document, url, rules)
    return file_meaning(file or File(body, media, url, encoding), rules)


def first_fingerprint(body: bytes, media: str | None, url: str, encoding: str | None, rules: Rules) -> str:
    """Version 1 of the fingerprint, which knew only HTML, JSON and bytes."""
    if media in HTML:
        with suppress(TooDeepError, TooCostlyError):
            document = FirstDocument(
                body, url, encoding or find_encoding(body, "text/html"), xhtml=media != "text/html"
            )
            return _Page(document, url, rules).fingerprint
    return BytesMeaning(File(body, media, url, encoding), rules, is_first_version=True).fingerprint
