"""Putting the links of a page that says nothing new at the back of the queue."""

from typing import Any

from syndscrapy.extract.document import Document
from syndscrapy.frontier.base import LAST
from syndscrapy.policy.traps import Sighting
from syndscrapy.records import Page
from syndscrapy.scheduling.context import Component
from syndscrapy.scheduling.ticket import Ticket, current_ticket
from syndscrapy.scheduling.traps import TrapRecord


class TrapPipeline(Component):
    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and item.outcome == "ok" and (ticket := current_ticket()) and ticket.document):
            return item
        traps = await self.context.service(TrapRecord).traps()
        if traps and (doubted := traps.observe(_sighting(item, ticket, ticket.document))):
            ticket.found[:] = [
                entry._replace(priority=LAST, doubted=True) if entry.url in doubted and not entry.request else entry
                for entry in ticket.found
            ]
        return item


def _sighting(page: Page, ticket: Ticket, document: Document) -> Sighting:
    tree, doubted = document.tree, ticket.lease.doubted
    return Sighting(
        # A doubted URL must answer for where it leads, or its own family would never close.
        page.url if doubted else page.final_url,
        page.title or "",
        document.content.text,
        blocks=lambda: tree.body.text(separator="\0", skip_empty=True).split("\0") if tree.body else [],
        images=lambda: [node.attrs.get("data-src") or node.attrs.get("src") or "" for node in tree.css("img")],
        links=lambda: [entry.url for entry in ticket.found if not (entry.skip or entry.request)],
        doubted=doubted,
    )
