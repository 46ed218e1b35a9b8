"""Putting the links of a page that says nothing new at the back of the queue."""

from collections.abc import Callable
from typing import Any

from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component
from syndscrapy.extract.html.document import Document
from syndscrapy.frontier.base import LAST, Entry
from syndscrapy.hosts.traps import TrapRecord
from syndscrapy.policy.traps.detector import Sighting
from syndscrapy.records import Page

_MEDIA = "img, video, audio, source"


class TrapPipeline(Component):
    async def process_item(self, item: Any) -> Any:
        if not (
            isinstance(item, Page) and item.outcome == "ok" and (attempt := current_attempt()) and attempt.document
        ):
            return item
        if not (traps := await self.services.service(TrapRecord).traps()):
            return item
        found, is_doubted = attempt.found, attempt.lease.doubted
        # A doubted URL must answer for where it leads, or its own family would never close.
        url = item.url if is_doubted else item.final_url
        page = sighting(
            url, attempt.document, lambda: [each.url for each in found if _is_link(each)], doubted=is_doubted
        )
        if doubted := traps.observe(page):
            found[:] = [
                entry._replace(priority=LAST, doubted=True) if entry.url in doubted and _is_link(entry) else entry
                for entry in found
            ]
        return item


def _is_link(entry: Entry) -> bool:
    return not (entry.skip or entry.request or entry.sitemap_level)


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
