"""The edits to the boilerplate of a page whose content is as before, at little cost."""

from cachetools import LRUCache
from scrapy.http import Response

from syndscrapy.change.compare import boilerplate_edits
from syndscrapy.change.parts.markup import shown_difference
from syndscrapy.core.services import Services
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.policy.media import HTML
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import Page
from syndscrapy.store.base import Capture

_REMEMBERED = 1000


class TemplateEdits:
    """Describes edits to the boilerplate. Pages whose bytes differ in the same way are parsed for it only once."""

    def __init__(self, services: Services, meanings: Meanings) -> None:
        self._services = services
        self._meanings = meanings
        self._known: LRUCache[int, list[str]] = LRUCache(_REMEMBERED)

    def between(self, old: Capture, page: Page, response: Response) -> list[str]:
        if old.body is None or page.content_type not in HTML:
            return []
        lost, gained = shown_difference(old.body, response.body)
        if lost == gained:
            return []
        config = self._services.config
        key = hash((origin_of(page.url), lost, gained, *config.ignore_text, *config.ignore_selector))
        if key not in self._known:
            before = self._meanings.stored(old)
            self._known[key] = boilerplate_edits(before, self._meanings.of(page, response)) if before else []
        return self._known[key]
