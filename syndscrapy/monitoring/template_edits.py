"""The edits to the boilerplate of a page whose content is as before, at little cost."""

from functools import partial

from cachetools import LRUCache
from scrapy.http import Response

from syndscrapy.change.compare import boilerplate_edits
from syndscrapy.change.parts.markup import shown_differences
from syndscrapy.core.services import Services
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.policy.media import HTML
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import Page
from syndscrapy.store.base import Capture

_REMEMBERED = 5000
#: A place in the markup is passed over once this many pages in a row have each had a difference of their own there.
_OWN_DIFFERENCES = 20


class TemplateEdits:
    """Describes edits to the boilerplate. Pages whose bytes differ in the same way share one reading of them."""

    def __init__(self, services: Services, meanings: Meanings) -> None:
        self._services = services
        self._meanings = meanings
        #: By differences: the edits that all the pages read for them had, and how many those were.
        self._known: LRUCache[int, tuple[list[str], int]] = LRUCache(_REMEMBERED)
        #: By origin and place: the differences seen there since one last came up twice.
        self._seen: LRUCache[tuple[str, bytes], set[int]] = LRUCache(_REMEMBERED)

    async def between(self, old: Capture, page: Page, response: Response) -> list[str]:
        if old.body is None or page.content_type not in HTML:
            return []
        origin, config = origin_of(page.url), self._services.config
        differences = await self._meanings.reading(old.body, partial(shown_differences, old.body, response.body))
        shared = [item for item in differences.items() if not self._is_each_pages_own(origin, *item)]
        if not shared:
            return []
        key = hash((origin, *shared, *config.ignore_text, *config.ignore_selector))
        edits, readings = self._known.get(key, ([], 0))
        # If a place was passed over, it takes two pages to tell the shared edits from those at that place.
        if readings < (1 if len(shared) == len(differences) else 2):
            own = await self._meanings.reading(old.body, partial(self._read, old, page, response))
            self._known[key] = [edit for edit in own if edit in edits or not readings], readings + 1
            return own
        return edits

    def _read(self, old: Capture, page: Page, response: Response) -> list[str]:
        before = self._meanings.stored(old)
        return boilerplate_edits(before, self._meanings.of(page, response)) if before else []

    def _is_each_pages_own(self, origin: str, place: bytes, difference: object) -> bool:
        """Such as a request's number or a visitor's trail, which is no edit to a template."""
        seen = self._seen.setdefault((origin, place), set())
        if len(seen) >= _OWN_DIFFERENCES:
            return True
        if hash(difference) in seen:
            seen.clear()
        seen.add(hash(difference))
        return False
