"""What a file says: a document by its words, a feed by its items, JSON and XML by value, all else by its bytes."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from hashlib import sha256
from html import unescape
from typing import TYPE_CHECKING, Any

from syndscrapy.change.base import Meaning, Rules
from syndscrapy.change.blocks import Block, plain_block, read_blocks
from syndscrapy.change.fingerprint import hash_of, json_fingerprint, json_text
from syndscrapy.change.noise import spelt
from syndscrapy.change.targets import steady_url, target
from syndscrapy.errors import TooCostlyError, TooDeepError
from syndscrapy.extract.documents.converted import Converted
from syndscrapy.extract.fields.costs import check_file_selectors
from syndscrapy.extract.fields.numbers import comparable_price
from syndscrapy.extract.files import File
from syndscrapy.extract.html.document import Document
from syndscrapy.lazy import cached_property
from syndscrapy.policy.formats import without_guard
from syndscrapy.policy.urls import WEB

if TYPE_CHECKING:
    from syndscrapy.extract.data.feeds import Feed, FeedItem
    from syndscrapy.extract.data.xml import XmlTree

_CELL = re.compile(r"<t[dh]>([^<]*)")
_PLAIN_ROWS = re.compile(r"((?:<tr>(?:<t[dh]>[^<]*+</t[dh]>)*+</tr>\s*+){100,}+)")


def _json_lines(source: bytes | str, *, plain_prices: bool = False) -> list[str]:
    """Without its comma, a line of JSON does not change when another is added after it."""
    text = json_text(source, indent=1, plain_prices=plain_prices) or ""
    return [line.removesuffix(",") for line in text.split("\n")]


def _json_blocks(source: bytes | str, compared: str | None = None) -> list[Block]:
    """Its lines as they are written, and compared with their prices as numbers. `compared` stands in for it there."""
    keys = _json_lines(compared or source, plain_prices=True)
    return [Block(line, key) for line, key in zip(_json_lines(source), keys, strict=False)]


def watched_json(value: Any, rules: Rules, element: str = "") -> list[Block]:
    """The lines of what the watch's paths find in the value, less what is ignored. `element` is where it stood."""
    from syndscrapy.extract.data.json_path import find_members

    value, blocks = _without_ignored(value, rules, element), []
    for selector in rules.watch_paths:
        for name, found in find_members(selector.path, value) if selector.element == element else ():
            first, *rest = _json_blocks(json.dumps(found), json.dumps(comparable_price(name, found)))
            label = spelt(selector.path)
            blocks += [Block(f"{label}: {first.text}", f"{label}: {first.key}"), *rest]
    return blocks


def _without_ignored(value: Any, rules: Rules, element: str) -> Any:
    from syndscrapy.extract.data.json_path import NO_JSON, remove_values

    paths = [selector.path for selector in rules.ignore_paths if selector.element == element]
    if paths and value is not NO_JSON:
        value = deepcopy(value)
        for path in paths:
            remove_values(path, value)
    return value


def _document_blocks(html: str, file: File) -> Iterator[Block]:
    """Long runs of plain rows, which are nearly all of a large sheet, are read ten times faster without a parse."""
    for place, part in enumerate(_PLAIN_ROWS.split(html)):
        if place % 2 == 0:
            yield from _html_blocks(f"<table>{part}" if place else part, file)
            continue
        for row in part.split("</tr>"):
            cells = [" ".join(spelt(unescape(cell)).split()) for cell in _CELL.findall(row)]
            if any(cells):
                yield Block(text := " | ".join(cells).strip(), text, tag="tr")


def _html_blocks(html: str, file: File) -> list[Block]:
    """They have no path, as no part of a file belongs to a site's template."""
    body = Document(html.encode(), file.url, "utf-8").tree.body
    return [Block(block.text, block.key, tag=block.tag) for block in read_blocks(body, file.resolve)] if body else []


class BytesMeaning(Meaning):
    """JSON by its value and any other file by its bytes, with lines for a diff if it is text."""

    def __init__(self, file: File, rules: Rules, *, is_first_version: bool = False) -> None:
        super().__init__(rules)
        self._file, self._is_first_version = file, is_first_version
        self._json = file.body if is_first_version else without_guard(file.body)
        self._value = json_fingerprint(self._json, plain_prices=not is_first_version) if file.format == "json" else None
        self.fingerprint = self._value or sha256(file.body).hexdigest()
        if not self.by_bytes:
            self.fingerprint = self._hash_blocks()

    @property
    def by_bytes(self) -> bool:
        return not (self._rules.ignore_text and self._file.text is not None)

    @cached_property
    def blocks(self) -> list[Block]:
        file = self._file
        if file.text is None:
            return [plain_block(f"{file.media or 'file'}, {len(file.body):,} bytes, SHA-256 {self.fingerprint}")]
        if self._value and not self._is_first_version:
            return self._rules.applied(_json_blocks(self._json))
        return self._rules.applied(map(plain_block, _json_lines(self._json) if self._value else file.text.splitlines()))


class _Lines(Meaning):
    """Data that has been laid out in one fixed way."""

    def __init__(self, lines: Iterable[Block], rules: Rules) -> None:
        super().__init__(rules)
        self._lines = lines
        self.fingerprint = self._hash_blocks()

    def _read(self) -> Iterable[Block]:
        return self._lines


class _Document(Meaning):
    """A document's words and links, wherever its lines and pages break. Its properties do not count."""

    def __init__(self, file: File, converted: Converted, rules: Rules) -> None:
        super().__init__(rules)
        self._file, self._converted = file, converted
        self.fingerprint = hash_of(" ".join(block.key for block in self.blocks).split())

    def _read(self) -> Iterator[Block]:
        yield from (blocks := list(_document_blocks(self._converted.html, self._file)))
        shown = {note for block in blocks if "<" in block.text for note in re.findall("<([^<>]+)>", block.text)}
        targets = dict.fromkeys(target(reference, self._file.resolve) for reference in self._converted.references)
        yield from (plain_block(f"<{where}>") for where in targets if where and where not in shown)
        yield from (plain_block(f"[picture {checksum}]") for checksum in self._converted.scans)


class FeedMeaning(Meaning):
    """A feed's items, in any order. Its own dates and those of its items do not count."""

    def __init__(self, file: File, feed: "Feed", rules: Rules) -> None:
        super().__init__(rules)
        self._file = file
        self._head = rules.applied(plain_block(spelt(line)) for line in (feed.title, feed.description) if line)
        self._items: dict[str, list[Block]] = {}
        for item in feed.items:
            self._items.setdefault(item.identity, []).extend(rules.applied(self._item_blocks(item)))
        items = sorted(hash_of(block.key for block in blocks) for blocks in self._items.values())
        self.fingerprint = hash_of([*(block.key for block in self._head), *items])

    def _item_blocks(self, item: "FeedItem") -> Iterator[Block]:
        link = target(item.link, self._file.resolve)
        if heading := f"{spelt(item.title)} {f'<{link}>' if link else ''}".strip():
            yield plain_block(heading)
        yield from _html_blocks(item.html, self._file) if item.html else ()
        for name, value in item.details:
            yield plain_block(f"{name}: {steady_url(value) if value.startswith(WEB) else spelt(value)}")

    def _listed(self, identities: Iterable[str]) -> list[Block]:
        return [*self._head, *(block for identity in identities for block in self._items[identity])]

    @cached_property
    def blocks(self) -> list[Block]:
        return self._listed(self._items)

    def blocks_beside(self, new: Meaning) -> list[Block]:
        """In the new order, and without the items that new ones have pushed off the far end."""
        if not isinstance(new, FeedMeaning):
            return self.blocks
        old_order, new_order = list(self._items), list(new._items)
        if new_order and new_order[0] in self._items:  # new items come last, if there are any
            old_order.reverse()
        if new._items.keys() - self._items.keys():
            while old_order and old_order[-1] not in new._items:
                old_order.pop()
        places = {identity: place for place, identity in enumerate(new_order)}
        return self._listed(sorted(old_order, key=lambda identity: places.get(identity, len(places))))


def _xml_meaning(file: File, tree: "XmlTree", rules: Rules) -> Meaning:
    from syndscrapy.extract.data.feeds import xml_feed
    from syndscrapy.extract.data.xml import xml_lines

    def blocks_of(*elements: Any) -> Iterator[Block]:
        return (plain_block(spelt(line)) for element in elements for line in xml_lines(element))

    if rules.ignore_selector:
        tree = tree.without(rules.ignore_selector)
    if watched := tree.css(rules.watch_selector) if rules.watch_selector else []:
        return _Lines(blocks_of(*watched), rules)
    feed = xml_feed(tree.root) if rules.ignore_selector else file.feed
    meaning = FeedMeaning(file, feed, rules) if feed else _Lines(blocks_of(tree.root), rules)
    meaning.warning = rules.no_match_warning if rules.watch_selector else None
    return meaning


def _json_meaning(file: File, rules: Rules) -> Meaning:
    from syndscrapy.extract.data.json_path import NO_JSON

    meaning: Meaning
    if rules.watch_paths and (lines := watched_json(file.json, rules)):
        return _Lines(lines, rules)
    if rules.ignore_paths and file.json is not NO_JSON:
        meaning = _Lines(_json_blocks(json.dumps(_without_ignored(file.json, rules, ""))), rules)
    else:
        meaning = FeedMeaning(file, file.feed, rules) if file.feed else BytesMeaning(file, rules)
    meaning.warning = rules.no_match_warning if rules.watch_paths else None
    return meaning


def _read_meaning(file: File, rules: Rules) -> Meaning | None:
    if file.format in ("json", "xml"):
        check_file_selectors(file, rules.selectors)
    if file.xml:
        return _xml_meaning(file, file.xml, rules)
    if file.format == "json" and (rules.watch_paths or rules.ignore_paths or file.feed):
        return _json_meaning(file, rules)
    return _Document(file, file.converted, rules) if file.converted and not file.converted.error else None


def file_meaning(file: File, rules: Rules) -> Meaning:
    """A file that cannot be read, or that a selector fails on, counts whole."""
    warning = None
    with suppress(TooDeepError):
        try:
            if meaning := _read_meaning(file, rules):
                return meaning
        except (ValueError, TooCostlyError) as error:
            warning = f"the whole file counts, as {error}"
    whole = BytesMeaning(file, rules)
    whole.warning = warning
    return whole
