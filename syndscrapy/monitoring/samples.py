"""Other pages of the same origin, from which to learn its template and by which to tell that it is down."""

import asyncio
import re
from collections import defaultdict
from functools import partial

from syndscrapy.change.compare import Comparison, compare
from syndscrapy.change.meaning import Meaning
from syndscrapy.change.template import LEAST_PAGES, Template, learn_template
from syndscrapy.core.services import Services
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.policy.urls import origin_of
from syndscrapy.sandbox.workers import holds_up_others
from syndscrapy.store.notes import NoteKind

SCANNED_RECORDS, SAMPLED_PAGES = 20_000, 60
#: Pages are rechecked at different times, so their stored copies may show several of a site's past templates.
KEPT_TEMPLATES = 4

#: By origin, the latest first.
_TEMPLATES = NoteKind[list[Template]](
    "templates",
    lambda stored: [*map(Template.from_json, stored)],
    lambda templates: [*map(Template.to_json, templates)],
)

# Parsing whole records, with all their links, would take ten times as long.
_GOOD_RECORD = re.compile(r'\{"url":"([^"\\]+)","final_url":"\1","redirects":\[\],"outcome":"ok",.*?"depth":(\d+)')


async def _compare(old: Meaning, new: Meaning, template: Template, *, is_lone: bool = False) -> Comparison:
    work = partial(compare, old, new, template, is_lone=is_lone)
    return await asyncio.to_thread(work) if holds_up_others(max(old.size, new.size)) else work()


class Samples:
    """An origin's good stored pages, and the template that they share."""

    def __init__(self, services: Services, meanings: Meanings) -> None:
        self._services = services
        self._meanings = meanings
        #: By origin: the depth and URL of its good pages, among the records that were scanned.
        self._pages: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        self._scanned = self._cursor = 0
        self._is_scanned_whole = False
        self._learned: set[str] = set()
        self._scanning, self._turn = asyncio.Lock(), asyncio.Lock()

    async def pages(self, origin: str) -> list[str]:
        """Good pages that do not redirect, nearest to the seeds first."""
        async with self._scanning:
            while not self._is_scanned_whole and (
                self._scanned < SCANNED_RECORDS or len(self._pages[origin]) < SAMPLED_PAGES
            ):
                await self._scan_on()
        return [url for _, url in sorted(self._pages[origin])]

    async def _scan_on(self) -> None:
        """Past the first `SCANNED_RECORDS`, only origins that are short of samples gain any."""
        rows = await self._services.open_crawl.store.pages(self._cursor)
        for match in filter(None, (_GOOD_RECORD.match(row.json) for row in rows)):
            pages = self._pages[origin_of(match[1])]
            if self._scanned < SCANNED_RECORDS or len(pages) < SAMPLED_PAGES:
                pages.append((int(match[2]), match[1]))
        self._scanned += len(rows)
        self._cursor, self._is_scanned_whole = rows[-1].cursor if rows else self._cursor, not rows
        await asyncio.sleep(0)

    async def compare(self, url: str, old: Meaning, new: Meaning) -> Comparison:
        """The template is learned only when a change might be due to it, and then once in a run."""
        comparison, origin = await _compare(old, new, Template()), origin_of(url)
        if not comparison.semantic or old.by_bytes or new.by_bytes:
            return comparison
        async with self._turn:
            templates = await self._services.recall(_TEMPLATES, origin) or []
            if origin not in self._learned:
                self._learned.add(origin)
                if (learned := await self._learn(origin)) and learned not in templates:
                    templates = [learned, *templates][:KEPT_TEMPLATES]
                    self._services.remember(_TEMPLATES.note(origin, templates))
        for template in templates:
            other = await _compare(old, new, template)
            if not other.semantic:
                return other
            comparison = min(comparison, other, key=lambda each: len(each.diff))
        if not any(template.fits(new) for template in templates):
            other = await _compare(old, new, Template(), is_lone=True)
            return comparison if other.semantic else other
        return comparison

    async def _learn(self, origin: str) -> Template:
        crawl, urls, meanings = self._services.open_crawl, await self.pages(origin), []
        if len(urls) < LEAST_PAGES:
            return Template()
        for url in urls[:: max(len(urls) // SAMPLED_PAGES, 1)][:SAMPLED_PAGES]:
            capture = await crawl.store.version(crawl.key(url))
            if capture and capture.encoding:
                meanings.append(await self._meanings.reading(capture.body, partial(self._meanings.stored, capture)))
            await asyncio.sleep(0)
        return learn_template(list(filter(None, meanings)))
