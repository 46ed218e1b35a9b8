"""Scrapy's counters over all the runs of a crawl, so that a monitor such as Spidermon judges the whole of it."""

import asyncio
import re
from collections import Counter
from contextlib import suppress

from scrapy.statscollectors import StatsCollector

from syndscrapy.errors import StoreError
from syndscrapy.store.base import Store
from syndscrapy.store.notes import NoteKind

#: A kill loses at most this many seconds of counts.
SAVE_SECONDS = 2.0

_TOTALS = NoteKind[dict[str, int]]("stats")
#: Whole numbers that are no counts, or that count what only one run has.
_NOT_SUMMED = re.compile(r"memusage/|memdebug/|feedexport/|log_count/(?!ERROR|CRITICAL)|.*_(?:max|per_minute|seconds)$")
_ERRORS = ("log_count/", "spider_exceptions/")


class LastingStats:
    """Starts a run's counters at the crawl's totals, and adds what the run counts to those totals."""

    def __init__(self, stats: StatsCollector, store: Store) -> None:
        self._stats = stats
        self._store = store
        self._saved = Counter[str]()
        self._saving: asyncio.Task[None] | None = None

    async def open(self, *, forget_errors: bool) -> None:
        """`forget_errors` is for a run that repeats all that failed."""
        totals = await _TOTALS.get(self._store, "totals") or {}
        if forget_errors:
            totals = {name: count for name, count in totals.items() if not name.startswith(_ERRORS)}
            await _TOTALS.put(self._store, "totals", totals)
        if items := (await self._store.stats()).items:  # this count is exact, even after a kill
            totals["item_scraped_count"] = items
        for name, count in totals.items():
            self._stats.inc_value(name, count)
        self._saved = Counter(totals)
        self._saving = asyncio.create_task(self._save_on())

    async def _save_on(self) -> None:
        while True:
            await asyncio.sleep(SAVE_SECONDS)
            await self._save()

    async def _save(self) -> None:
        values = self._stats.get_stats().items()
        counts = Counter({name: n for name, n in values if type(n) is int and not _NOT_SUMMED.match(name)})
        if added := counts - self._saved:
            self._saved = counts
            with suppress(StoreError):  # the run itself reports that
                await self._store.change_note(_TOTALS.kind, "totals", lambda totals: dict(Counter(totals) + added))

    async def close(self) -> None:
        if self._saving:
            self._saving.cancel()
            await self._save()
