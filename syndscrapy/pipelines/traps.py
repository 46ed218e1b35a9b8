"""Putting the links of a page that says nothing new, and likely views, at the back of the queue."""

from collections.abc import Callable
from typing import Any

from syndscrapy.core.analysis import Analysis
from syndscrapy.core.attempt import current_attempt
from syndscrapy.core.services import Component
from syndscrapy.extract.content.page_content import BOUNDARY
from syndscrapy.frontier.base import LAST, NOFOLLOW_TRAP, NOFOLLOW_VIEW, TRAP_PRIORITIES, Entry
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.traps.detector import FetchedPage
from syndscrapy.records import Page


class TrapPipeline(Component):
    """The pipeline that shows each page to the trap detector, and marks the links that it doubts."""

    async def process_item(self, item: Any) -> Any:
        if not (isinstance(item, Page) and (attempt := current_attempt())) or attempt.is_as_before:
            return item
        hosts = Hosts.of(self.services)
        await hosts.views.observe(attempt, item)
        if not (item.outcome == "ok" and attempt.analysis and attempt.analysis.html):
            return item
        if not (traps := await hosts.traps.traps()):
            return item
        found, is_doubted = attempt.found, attempt.lease.doubted and attempt.lease.priority in TRAP_PRIORITIES
        # A doubted URL must answer for where it leads, or its own family would never close.
        url = item.url if is_doubted else item.final_url
        page = fetched_page(
            url, attempt.analysis, lambda: [each.url for each in found if each.is_link], doubted=is_doubted
        )
        if doubted := traps.observe(page):
            found[:] = [_doubted(entry) if entry.url in doubted and entry.is_link else entry for entry in found]
        return item


def _doubted(entry: Entry) -> Entry:
    return entry._replace(priority=NOFOLLOW_TRAP if entry.priority == NOFOLLOW_VIEW else LAST, doubted=True)


def fetched_page(url: str, analysis: Analysis, links: Callable[[], list[str]], *, doubted: bool = False) -> FetchedPage:
    html = analysis.html
    assert html
    return FetchedPage(
        url,
        analysis.title or "",
        html.text,
        blocks=lambda: html.text_nodes.split(BOUNDARY),
        images=lambda: html.images,
        links=links,
        doubted=doubted,
    )
