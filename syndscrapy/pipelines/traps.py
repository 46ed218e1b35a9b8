"""Putting the links of a page that says nothing new at the back of the queue."""

from collections.abc import Callable
from typing import Any

from syndscrapy.extract.document import Document
from syndscrapy.frontier.base import LAST, Entry
from syndscrapy.policy.traps import Sighting
from syndscrapy.records import Page
from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.ticket import current_ticket
from syndscrapy.scheduling.traps import TrapRecord

_MEDIA = "img, video, audio, source"


class TrapPipeline(Component):
    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and item.outcome == "ok" and (ticket := current_ticket()) and ticket.document):
            return item
        if not (traps := await self.context.service(TrapRecord).traps()):
            return item
        found, is_doubted = ticket.found, ticket.lease.doubted
        # A doubted URL must answer for where it leads, or its own family would never close.
        url = item.url if is_doubted else item.final_url
        page = sighting(
            url, ticket.document, lambda: [each.url for each in found if _is_link(each)], doubted=is_doubted
        )
        if doubted := traps.observe(page):
            found[:] = [
                entry._replace(priority=LAST, doubted=True) if entry.url in doubted and _is_link(entry) else entry
                for entry in found
            ]
        return item


def _is_link(entry: Entry) -> bool:
    return not (entry.skip or entry.request or entry.listing)


def sighting(url: str, document: Document, links: Callable[[], list[str]], *, doubted: bool = False) -> Sighting:
    tree = document.tree
    return Sighting(
        url,
        document.title or "",
        document.content.text,
        blocks=lambda: tree.body.text(separator="\x1f", skip_empty=True).split("\x1f") if tree.body else [],
        images=lambda: [node.attrs.get("data-src") or node.attrs.get("src") or "" for node in tree.css(_MEDIA)],
        links=links,
        doubted=doubted,
    )
