"""Previews of pages, in which a user points at an element to get its selector."""

import asyncio
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from cachetools import TTLCache

from syndscrapy.errors import OptionError, StateError
from syndscrapy.extract.fields.picking import listings, only_selector, text_of
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.preview import MAX_TEXT, PreviewNode, visible_nodes
from syndscrapy.records import Page
from syndscrapy.runtime.service import Service
from syndscrapy.settings.groups import SCRAPE_OPTIONS

#: Pages are kept for pointing at for this long, and up to this many characters in all.
KEPT_SECONDS, KEPT_CHARACTERS = 3600, 64 * 2**20
SHOWN_VALUES = 5


@dataclass(frozen=True)
class Preview:
    """A page as a watch would read it."""

    #: None unless the page is HTML, as only that has elements to point at.
    preview_id: str | None
    page: Page
    nodes: list[PreviewNode]
    is_cut: bool


@dataclass(frozen=True)
class PickedListing:
    """The options `each` and a field's selector that read the element from every item of a listing."""

    each: str
    selector: str
    items: int
    #: The text in the first few items, and the numbers of the nodes that match.
    values: list[str]
    nodes: list[int]


@dataclass(frozen=True)
class Pick:
    """The selectors for one element of a preview."""

    selector: str
    text: str
    listings: list[PickedListing]


def _draw(html: str, url: str) -> tuple[list[PreviewNode], bool]:
    body = Document(html.encode(errors="replace"), url, "utf-8").tree.body
    nodes, is_cut = visible_nodes(body) if body else ([], False)
    return [node for node, _ in nodes], is_cut


def _pick(html: str, number: int) -> Pick:
    tree = Document(html.encode(errors="replace"), "https://preview.invalid/", "utf-8").tree
    nodes = [node for _, node in visible_nodes(tree.body)[0]] if tree.body else []
    if not (tree.root and number < len(nodes) and (element := nodes[number]).is_element_node):
        raise OptionError("node", "is not the number of an element of this preview")
    if not (selector := only_selector(element, tree.root)):
        raise OptionError("node", "has no selector of its own; choose the element around it")
    numbers = {node.mem_id: place for place, node in enumerate(nodes)}
    picked = []
    for found in listings(element, tree.root):
        values = [text_of(match) for match in found.matches[:SHOWN_VALUES]]
        shown = [numbers[match.mem_id] for match in found.matches if match.mem_id in numbers]
        picked.append(PickedListing(found.each, found.selector, found.items, values, shown))
    return Pick(selector, text_of(element), picked)


class Previews:
    """Makes a server's previews, and keeps their pages in memory for a while."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._pages = TTLCache[str, str](KEPT_CHARACTERS, KEPT_SECONDS, getsizeof=len)

    async def of_url(self, url: str, requested: Mapping[str, Any]) -> Preview:
        options = {"offers": True, **requested, "include_content": True, "include_text": True}
        page = Page.from_json(await self._service.one_off_jobs.scrape(url, options))
        html, record = page.content or "", replace(page, content=None, text=None, links=[])
        if "html" not in (page.content_type or "html") or not 0 < len(html) <= KEPT_CHARACTERS:
            text = page.text or html
            return Preview(None, record, [PreviewNode(None, "pre", text[:MAX_TEXT])], len(text) > MAX_TEXT)
        nodes, is_cut = await asyncio.to_thread(_draw, html, page.final_url)
        self._pages[preview_id := secrets.token_hex(12)] = html
        return Preview(preview_id, record, nodes, is_cut)

    async def of_crawl(self, crawl_id: str) -> Preview:
        """Its first seed, with its stored options, so that its steps and its sign-in apply."""
        stored = await self._service.check_stored(crawl_id, {})
        if not (seeds := (await self._service.status(crawl_id)).seeds):
            raise StateError(f"crawl {crawl_id!r} has no seed to preview")
        options = {name: value for name, value in stored.items() if name in SCRAPE_OPTIONS}
        return await self.of_url(seeds[0], {"offers": False, **options})

    async def pick(self, preview_id: str, number: int) -> Pick:
        if (html := self._pages.get(preview_id)) is None:
            raise StateError("this preview has expired; load it again")
        return await asyncio.to_thread(_pick, html, number)
