"""Putting the links of a page that says nothing new at the back of the queue."""

from collections.abc import Callable
from typing import Any

from syndscrapy.core.analysis import Analysis
from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component
from syndscrapy.extract.content.page_content import BOUNDARY
from syndscrapy.frontier.base import LAST, Entry
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.traps.detector import Sighting
from syndscrapy.records import Page


class TrapPipeline(Component):
    """The pipeline that shows each page to the trap detector, and marks the links that it doubts."""

    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and item.outcome == "ok" and (attempt := current_attempt())):
            return item
        if not (attempt.analysis and attempt.analysis.html and (traps := await Hosts.of(self.services).traps.traps())):
            return item
        found, is_doubted = attempt.found, attempt.lease.doubted
        # A doubted URL must answer for where it leads, or its own family would never close.
        url = item.url if is_doubted else item.final_url
        page = sighting(
            url, attempt.analysis, lambda: [each.url for each in found if _is_link(each)], doubted=is_doubted
        )
        if doubted := traps.observe(page):
            found[:] = [
                entry._replace(priority=LAST, doubted=True) if entry.url in doubted and _is_link(entry) else entry
                for entry in found
            ]
        return item


def _is_link(entry: Entry) -> bool:
    return not (entry.skip or entry.request or entry.sitemap_level)


def sighting(url: str, analysis: Analysis, links: Callable[[], list[str]], *, doubted: bool = False) -> Sighting:
    html = analysis.html
    assert html
    return Sighting(
        url,
        analysis.title or "",
        html.text,
        blocks=lambda: html.text_nodes.split(BOUNDARY),
        images=lambda: html.images,
        links=links,
        doubted=doubted,
    )
