"""Reading sitemaps and feeds into the frontier."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from scrapy.http import Response

from syndscrapy.core.attempt import Attempt
from syndscrapy.core.failures import RefusedError, as_fetch_error
from syndscrapy.core.responses import challenge_in
from syndscrapy.core.services import Services
from syndscrapy.core.sitemaps import NAMED_SITEMAPS, report_bound, sitemap_entry
from syndscrapy.extract.sitemaps.reader import Listed, NotASitemapError, SitemapError, read_sitemap
from syndscrapy.frontier.base import LISTED, SITEMAPS, VIEW, Entry
from syndscrapy.hosts.state import Hosts
from syndscrapy.monitoring.sitemaps import SitemapMonitor
from syndscrapy.policy import discovery
from syndscrapy.policy.urls import origin_of, split
from syndscrapy.store.notes import LISTED_BYTES, SITEMAP_ENTRIES, NoteKind

STORED_AT_ONCE = 2000

#: How many sitemaps and nested indexes the crawl has met.
_TOTALS = NoteKind[int]("discovery")


def _challenge(response: Response) -> str | None:
    challenge = challenge_in(response) if response.status != 404 else None
    return challenge.message if challenge else None


class SitemapReader:
    """Reads a sitemap or feed, and enters the URLs that it lists."""

    def __init__(self, services: Services, monitor: SitemapMonitor) -> None:
        self._services = services
        self._crawl = services.open_crawl
        self._monitor = monitor
        self._feeds: defaultdict[str, set[str]] = defaultdict(set)
        self._totals: dict[str, int] | None = None

    def named_by(self, attempt: Attempt) -> Iterator[Entry]:
        """Entries for the feeds that a page advertises. A seed that is itself a sitemap or feed is read as one too."""
        analysis, response = attempt.analysis, attempt.response
        if not (analysis and response and self._crawl.discovers):
            return
        if analysis.html:
            is_view = attempt.lease.priority <= VIEW  # each sort order may have a feed of its own
            yield from self._feed_entries([] if self._crawl.on_listed or is_view else analysis.html.feeds)
        elif attempt.lease.depth == 0 and discovery.is_sitemap_or_feed(
            split(response.url)[2].partition("?")[0], response.body
        ):
            yield sitemap_entry(response.url)

    def _feed_entries(self, urls: Iterable[str]) -> Iterator[Entry]:
        for url in urls:
            if url in (known := self._feeds[origin := origin_of(url)]) or self._crawl.scope.refusal(url):
                continue
            if len(known) < discovery.MAX_FEEDS_PER_ORIGIN:
                known.add(url)
                yield sitemap_entry(url, priority=SITEMAPS)
            else:
                report_bound(self._services, f"{origin} advertises over {discovery.MAX_FEEDS_PER_ORIGIN} feeds")

    async def read(self, attempt: Attempt, response: Response) -> None:
        problem, listed = None, bytearray()
        if await self._monitor.is_as_before(attempt, response):
            return
        if 200 <= response.status < 300:
            try:
                await self._store(attempt, read_sitemap(response.body, response.url), listed)
            except NotASitemapError as error:
                problem = _challenge(response) or (None if await self._is_guess(attempt) else str(error))
            except SitemapError as error:
                problem = str(error)
        else:
            is_expected = response.status != 429 and response.status < 500 and await self._is_guess(attempt)
            problem = _challenge(response) or (None if is_expected else f"it answers HTTP {response.status}")
        if (not problem or response.status in (404, 410)) and (listed or attempt.lease.resource):
            for url in {attempt.lease.url, response.url}:
                attempt.notes.append(SITEMAP_ENTRIES.note(url, bytes(listed)))
        await self._monitor.finish(attempt, response, problem)

    async def fail(self, attempt: Attempt, error: BaseException) -> None:
        is_expected = isinstance(error, RefusedError) and await self._is_guess(attempt)
        await self._monitor.finish(attempt, None, None if is_expected else str(as_fetch_error(error)))

    async def _is_guess(self, attempt: Attempt) -> bool:
        """Nothing is amiss if the usual place holds no sitemap, unless robots.txt says that it does."""
        url = attempt.lease.url
        is_usual = attempt.lease.sitemap_level == 1 and split(url)[2] == discovery.USUAL_SITEMAP
        return is_usual and not await self._services.recall(NAMED_SITEMAPS, url)

    async def _store(self, attempt: Attempt, listed: Iterator[Listed], marks: bytearray) -> None:
        """In batches, so that memory stays flat and other requests go on. What precedes an error is kept."""
        members: list[Listed] = []
        wake = await self._monitor.is_trusted(attempt)
        try:
            while True:
                batch: list[Listed] = []
                try:
                    batch.extend(islice(listed, STORED_AT_ONCE))
                finally:
                    room = discovery.MAX_INDEX_ENTRIES + 1 - len(members)
                    members += islice((each for each in batch if each.is_sitemap), room)
                    marks += await self._store_pages(attempt, [each for each in batch if not each.is_sitemap], wake)
                if len(batch) < STORED_AT_ONCE:
                    return
        finally:
            await self._store_members(attempt, members)

    async def _store_pages(self, attempt: Attempt, pages: list[Listed], wake: bool) -> bytes:
        """Gives the marks by which the link audit tells what is still listed."""
        crawl, entries = self._crawl, []
        self._services.count("discovery/listed", len(pages))
        if crawl.on_listed:
            crawl.on_listed(pages)
        elif pages:
            trimmed = ((crawl.scope.trimmed(url), date) for url, date, _ in pages)
            entries = [
                Entry(crawl.key(url), url, crawl.scope.refusal(url), LISTED, listed_date=date) for url, date in trimmed
            ]
            if attempt.lease.sitemap_level == 1 and attempt.lease.priority == SITEMAPS:  # a feed may list revisions
                await Hosts.of(self._services).views.mark_suspects(attempt.lease.url, entries)
            await crawl.frontier.add_listed(attempt.lease, entries, wake=wake)
        await asyncio.sleep(0)
        return b"".join([entry.key[:LISTED_BYTES] for entry in entries])

    async def _store_members(self, attempt: Attempt, members: list[Listed]) -> None:
        lease = attempt.lease
        if not members:
            return
        if lease.sitemap_level >= discovery.MAX_LEVELS:
            raise SitemapError(f"it is an index nested {discovery.MAX_LEVELS} deep")
        if not lease.resource:
            await self._count("nested indexes", lease.sitemap_level > 1, discovery.MAX_NESTED_INDEXES)
            await self._count("sitemaps", len(members), discovery.MAX_SITEMAPS)
        kept = members[: discovery.MAX_INDEX_ENTRIES]
        for start in range(0, len(kept), STORED_AT_ONCE):
            batch = kept[start : start + STORED_AT_ONCE]
            entries = [sitemap_entry(url, lease.sitemap_level + 1, date=date) for url, date, _ in batch]
            await self._crawl.frontier.add_listed(lease, entries, wake=True)
        if len(members) > len(kept):
            raise SitemapError(f"it lists over {len(kept):,} sitemaps")

    async def _count(self, name: str, amount: int, most: int) -> None:
        if self._totals is None:
            self._totals = await _TOTALS.all(self._crawl.store)
        if amount and self._totals.get(name, 0) + amount > most:
            raise SitemapError(f"with it the crawl would have over {most:,} {name}")
        self._totals[name] = self._totals.get(name, 0) + amount
        self._services.remember(_TOTALS.note(name, self._totals[name]))
