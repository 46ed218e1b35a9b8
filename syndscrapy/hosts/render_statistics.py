"""What the crawl has learned of rendering, kept in one note for each URL pattern."""

from collections.abc import Sequence

from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.services import Services
from syndscrapy.policy.rendering import RenderCounts, url_pattern
from syndscrapy.store.notes import RENDERS

#: Sets of reasons for one pattern. Pages with yet others are always rendered.
COUNTS_PER_PATTERN = 50


class RenderStatistics:
    """How often rendering added something, by URL pattern and by the reasons for it."""

    def __init__(self, services: Services) -> None:
        self._cache = NoteCache(services, RENDERS)

    async def of(self, url: str, reasons: Sequence[str]) -> RenderCounts:
        return (await self._cache.get(url_pattern(url), {})).get("; ".join(reasons), RenderCounts())

    async def put(self, url: str, reasons: Sequence[str], counts: RenderCounts) -> None:
        pattern = url_pattern(url)
        by_reasons = await self._cache.get(pattern, {}) | {"; ".join(reasons): counts}
        if len(by_reasons) <= COUNTS_PER_PATTERN:
            self._cache.put(pattern, by_reasons)
