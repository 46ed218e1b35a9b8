"""What one version of a page or file says: a cheap fingerprint, and its blocks when a comparison asks for them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Self

from selectolax.lexbor import LexborNode

from syndscrapy.change.blocks import Block, plain_block, read_blocks
from syndscrapy.change.fingerprint import hash_of, html_fingerprint, json_fingerprint, json_text
from syndscrapy.change.noise import LABEL_LENGTH, spelt, steady
from syndscrapy.change.structured import structured_facts
from syndscrapy.errors import TooCostlyError, TooDeepError
from syndscrapy.extract.fields.costs import check_selectors
from syndscrapy.extract.html.charset import decode, find_encoding
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.lineage import ancestors
from syndscrapy.policy.media import HTML, is_json, is_text
from syndscrapy.sandbox.patterns import compile_pattern
from syndscrapy.settings.config import CrawlConfig


@dataclass(frozen=True)
class Rules:
    """The user's overrides of what counts as a change."""

    watch_selector: str = ""
    ignore_selector: str = ""
    ignore_text: tuple[re.Pattern[str], ...] = ()

    @classmethod
    def of(cls, config: CrawlConfig) -> Self:
        patterns = tuple(map(compile_pattern, config.ignore_text))
        return cls(", ".join(config.watch_selector), ", ".join(config.ignore_selector), patterns)

    def applied(self, blocks: Iterable[Block]) -> list[Block]:
        """The blocks, with `ignore_text` taken out of their keys."""
        if not self.ignore_text:
            return list(blocks)
        kept = []
        for block in blocks:
            rest = block.text
            for pattern in self.ignore_text:
                rest = pattern.sub("", rest)
            if rest == block.text:
                kept.append(block)
            elif rest.strip():
                kept.append(block._replace(key=" ".join(rest.split()) if block.key == block.text else steady(rest)))
        return kept


class Meaning:
    """What one version of a page or file says. Equal fingerprints mean no change; of others, `compare` decides."""

    fingerprint: str
    #: Something that the user should be told, such as that the watch selector matches nothing.
    warning: str | None = None

    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    @cached_property
    def blocks(self) -> list[Block]:
        return self._rules.applied(self._read())

    @cached_property
    def boilerplate(self) -> list[Block]:
        """The blocks that were left out as navigation and the like."""
        return self._rules.applied(self._read_boilerplate())

    @property
    def by_bytes(self) -> bool:
        """The fingerprint decides, even where the blocks show no difference."""
        return False

    def _read(self) -> Iterable[Block]:
        raise NotImplementedError

    def _read_boilerplate(self) -> Iterable[Block]:
        return ()

    def _hash_blocks(self) -> str:
        return hash_of(block.key for block in self.blocks)


class _Stated(Meaning):
    def __init__(self, text: str, rules: Rules) -> None:
        super().__init__(rules)
        self._text = text
        self.fingerprint = self._hash_blocks()

    def _read(self) -> Iterable[Block]:
        return (plain_block(line.rstrip()) for line in spelt(self._text).splitlines() if line.strip())


class _File(Meaning):
    def __init__(self, body: bytes, media: str | None, encoding: str | None, rules: Rules) -> None:
        super().__init__(rules)
        self._body, self._media, self._encoding = body, media, encoding
        self._value = json_fingerprint(body) if is_json(media) else None
        self.fingerprint = self._hash_blocks() if self._is_filtered else self._value or sha256(body).hexdigest()

    @property
    def _is_filtered(self) -> bool:
        return bool(self._rules.ignore_text) and is_text(self._media)

    @property
    def by_bytes(self) -> bool:
        return not self._is_filtered

    @cached_property
    def blocks(self) -> list[Block]:
        if not is_text(self._media):
            return [plain_block(f"{self._media or 'file'}, {len(self._body):,} bytes, SHA-256 {self.fingerprint}")]
        text = json_text(self._body, indent=1) if self._value else None
        if text is None:
            text = decode(self._body, self._encoding or find_encoding(self._body, self._media))
        # Without its comma, a line of JSON does not change when another is added after it.
        lines = (line.removesuffix(",") if self._value else line for line in text.splitlines())
        return self._rules.applied(map(plain_block, lines))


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
    return Document((tree.html or "").encode(), url, "utf-8")


class _Page(Meaning):
    def __init__(self, document: Document, url: str, rules: Rules) -> None:
        super().__init__(rules)
        self._document = _without(document, rules.ignore_selector, url) if rules.ignore_selector else document
        self._watched = _selected(self._document, rules.watch_selector) if rules.watch_selector else []
        if rules.watch_selector and not self._watched:
            self.warning = f"the watch selector {rules.watch_selector!r} matches nothing, so the whole content counts"
        is_by_blocks = self._watched or rules.ignore_text
        self.fingerprint = self._hash_blocks() if is_by_blocks else html_fingerprint(self._document)

    def _read(self) -> Iterable[Block]:
        document = self._document
        if self._watched:
            for node in self._watched:
                # Whoever points at a counter or a time wants to hear of it.
                blocks = read_blocks(node, document.resolve, mask=len(node.text().strip()) > LABEL_LENGTH)
                stated = node.attributes.get("content") or node.attributes.get("value") or f"<{node.tag}>"
                yield from [Block(block.text, block.key) for block in blocks] or [plain_block(" ".join(stated.split()))]
            return
        if document.title:
            yield Block(f"title: {' '.join(spelt(document.title).split())}", f"title: {steady(document.title)}")
        if body := document.content.body:
            yield from read_blocks(body, document.resolve, document.content.mains)
        yield from map(plain_block, structured_facts(document))

    def _read_boilerplate(self) -> Iterable[Block]:
        for node in () if self._watched else self._document.content.removed:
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
    own: str | None = None,
) -> Meaning:
    """`document` is the parse already made, if any. `own` is the content as an adapter states it: it decides alone."""
    if own is not None:
        return _Stated(own, Rules())
    if media in HTML:
        try:
            encoding = encoding or find_encoding(body, "text/html")
            return _Page(document or Document(body, url, encoding, xhtml=media != "text/html"), url, rules)
        except (TooDeepError, TooCostlyError):
            pass
    return _File(body, media, encoding, rules)
