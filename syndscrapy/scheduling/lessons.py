"""What the crawl has learned of rendering, kept in one note for each URL pattern."""

from collections.abc import Sequence

from syndscrapy.policy.rendering import Lesson, url_pattern
from syndscrapy.scheduling.context import Context
from syndscrapy.scheduling.shelf import Shelf

#: Sets of reasons for one pattern. Pages with yet others are always rendered.
LESSONS_PER_PATTERN = 50


class Lessons:
    def __init__(self, context: Context) -> None:
        self._shelf = Shelf(context, "render", lambda _, note: dict(note or {}))

    async def of(self, url: str, reasons: Sequence[str]) -> Lesson:
        return Lesson(**(await self._shelf.get(url_pattern(url))).get("; ".join(reasons), {}))

    async def put(self, url: str, reasons: Sequence[str], lesson: Lesson) -> None:
        pattern = url_pattern(url)
        lessons = await self._shelf.get(pattern) | {"; ".join(reasons): vars(lesson)}
        if len(lessons) <= LESSONS_PER_PATTERN:
            self._shelf.put(pattern, lessons, lessons)
