"""What the crawl has learned of rendering, kept in one note for each URL pattern."""

from collections.abc import Sequence

from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.services import Services
from syndscrapy.policy.rendering import RenderCounts, url_pattern

#: Sets of reasons for one pattern. Pages with yet others are always rendered.
COUNTS_PER_PATTERN = 50


class RenderStatistics:
    def __init__(self, services: Services) -> None:
        self._cache = NoteCache(services, "render", lambda _, note: dict(note or {}))

    async def of(self, url: str, reasons: Sequence[str]) -> RenderCounts:
        return RenderCounts(**(await self._cache.get(url_pattern(url))).get("; ".join(reasons), {}))

    async def put(self, url: str, reasons: Sequence[str], lesson: RenderCounts) -> None:
        pattern = url_pattern(url)
        lessons = await self._cache.get(pattern) | {"; ".join(reasons): vars(lesson)}
        if len(lessons) <= COUNTS_PER_PATTERN:
            self._cache.put(pattern, lessons, lessons)
