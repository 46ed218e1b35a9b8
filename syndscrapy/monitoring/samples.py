"""Other pages of the same origin, from which to learn its template and by which to tell that it is down."""

import asyncio
import re
from collections import defaultdict

from syndscrapy.change.compare import Comparison, compare
from syndscrapy.change.meaning import Meaning
from syndscrapy.change.template import Template, learn_template
from syndscrapy.core.services import Services
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.policy.urls import origin_of
from syndscrapy.store.base import Note

SCANNED_RECORDS, SAMPLED_PAGES = 20_000, 60
#: Pages are rechecked at different times, so their stored copies may show several of a site's past templates.
KEPT_TEMPLATES = 4

# Parsing whole records, with all their links, would take ten times as long.
_GOOD_RECORD = re.compile(r'\{"url":"([^"\\]+)","final_url":"\1","redirects":\[\],"outcome":"ok",.*?"depth":(\d+)')


class Samples:
    def __init__(self, services: Services) -> None:
        assert services.crawl
        self._services = services
        self._crawl = services.crawl
        self._pages: dict[str, list[str]] | None = None
        self._learned: set[str] = set()
        self._turn = asyncio.Lock()

    async def pages(self, origin: str) -> list[str]:
        """Good pages that do not redirect, nearest to the seeds first."""
        if self._pages is None:
            found, scanned = defaultdict(list), 0
            async for rows in self._crawl.store.batches():
                for match in filter(None, (_GOOD_RECORD.match(row.json) for row in rows)):
                    found[origin_of(match[1])].append((int(match[2]), match[1]))
                if (scanned := scanned + len(rows)) >= SCANNED_RECORDS:
                    break
            self._pages = {name: [url for _, url in sorted(pages)] for name, pages in found.items()}
        return self._pages.get(origin, [])

    async def compare(self, url: str, old: Meaning, new: Meaning) -> Comparison:
        """The template is learned only when a change might be due to it, and then once in a run."""
        comparison, origin = compare(old, new, Template()), origin_of(url)
        if not comparison.semantic or old.by_bytes or new.by_bytes:
            return comparison
        async with self._turn:
            templates = await self._services.recall("templates", origin) or []
            if origin not in self._learned:
                self._learned.add(origin)
                if (learned := await self._learn(origin)) and learned.to_json() not in templates:
                    templates = [learned.to_json(), *templates][:KEPT_TEMPLATES]
                    self._services.remember(Note("templates", origin, templates))
        for template in templates:
            other = compare(old, new, Template.from_json(template))
            if not other.semantic:
                return other
            comparison = min(comparison, other, key=lambda each: len(each.diff))
        return comparison

    async def _learn(self, origin: str) -> Template:
        urls, meanings = await self.pages(origin), []
        for url in urls[:: max(len(urls) // SAMPLED_PAGES, 1)][:SAMPLED_PAGES]:
            capture = await self._crawl.store.version(self._crawl.key(url))
            if capture and capture.encoding and (meaning := self._services.service(Meanings).stored(capture)):
                meanings.append(meaning)
            await asyncio.sleep(0)
        return learn_template(meanings)
