"""A crawler's evidence about views, kept in the crawl's notes."""

import logging
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from cachetools import LRUCache
from scrapy.http import TextResponse

from syndscrapy.core.analysis import Analysis, analyze
from syndscrapy.core.attempt import Attempt
from syndscrapy.core.services import Services
from syndscrapy.errors import FetchError
from syndscrapy.frontier.base import NOFOLLOW_VIEW, VIEW, Entry, Lease
from syndscrapy.hosts.traps import TrapError
from syndscrapy.policy.discovery import is_sitemap_or_feed
from syndscrapy.policy.traps.seen_text import MEDIA, Shown
from syndscrapy.policy.traps.views import Sample, Views
from syndscrapy.records import DONE, Page
from syndscrapy.store.notes import CUT_VIEWS, NoteKind

#: By pattern: its tally.
_TALLIES = NoteKind[Any]("view")
_REMEMBERED_PAGES = 2000
MOST_PLAIN_TEXT = 1_000_000


def _shown(url: str, analysis: Analysis) -> Shown | None:
    html = analysis.html
    return Shown(url, analysis.title or "", html.text_nodes, html.images) if html else None


def _plain_text(attempt: Attempt, page: Page) -> Shown | None:
    """A page's source may be another view of it. A feed has nothing but the pages that it leads to."""
    response = attempt.response
    if response and page.outcome == "ok" and is_sitemap_or_feed("", response.body):
        return Shown(page.final_url, "", "")
    is_text = page.outcome == "ok" and page.content_type == "text/plain" and isinstance(response, TextResponse)
    return Shown(page.final_url, "", response.text[:MOST_PLAIN_TEXT]) if is_text and response else None


class ViewRecord:
    """Puts a crawl's likely views last, tallies what they give, and refuses those that have been cut."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._views: Views | None = None
        self._reported: set[str] = set()
        #: The latest pages whose text has been taken in.
        self._read: LRUCache[str, bool] = LRUCache(_REMEMBERED_PAGES)

    async def _loaded(self) -> Views | None:
        """None where views are not looked for."""
        crawl = self._services.crawl
        if not crawl or not crawl.follows_links or crawl.config.follow_traps:
            return None
        if not self._views:
            stored = await _TALLIES.all(crawl.store)
            self._views = self._views or Views(stored, self._keep)
        return self._views

    def _keep(self, pattern: str, tally: Any) -> None:
        self._services.remember(_TALLIES.note(pattern, tally))

    async def observe(self, attempt: Attempt, page: Page) -> None:
        """Take a page in, and mark those of its links that may be views."""
        if not (views := await self._loaded()):
            return
        lease, analysis, crawl = attempt.lease, attempt.analysis, self._services.open_crawl
        shown = _shown(page.final_url, analysis) if analysis and page.outcome == "ok" else None
        if shown and analysis:
            await self.mark_suspects(page.final_url, attempt.found, analysis.hints.nofollow)
        is_void = page.outcome == "duplicate" or page.soft_404 or page.status in (401, 403, 404, 410)
        if not (is_void or page.outcome in DONE):
            return
        if lease.resource or not views.is_tallied(page.url):
            if shown:
                views.remember(shown, noindex=page.noindex)
        else:
            if lease.doubted and lease.parent_url:
                await self._recall(views, lease.parent_url)
            hints = analysis.hints if analysis else None
            links = (each for each in attempt.found if each.is_link and each.key != lease.key)
            fresh = (each for each in links if not (each.doubted or MEDIA.search(each.url)))
            sample = Sample(
                page.url,
                lease.parent_url,
                shown or _plain_text(attempt, page),
                is_void=is_void,
                nofollow=lease.priority <= NOFOLLOW_VIEW,
                noindex=page.noindex,
                canonical_url=page.canonical_url,
                is_form=page.status in (401, 403) or bool(hints and (hints.has_password_field or hints.has_text_area)),
                has_known_path="?" in page.url and crawl.frontier.knows(crawl.key(page.url.partition("?")[0])),
                leads_on=not is_void and not all(crawl.frontier.knows(each.key) for each in fresh),
            )
            if views.observe(sample):
                self._services.remember(crawl.ask_to_reconsider())
        self._read[page.final_url] = True

    async def mark_suspects(self, source: str, found: list[Entry], nofollow: Collection[str] = ()) -> None:
        """Put the likely views among what a page or a feed names at the back of the queue."""
        views, links = await self._loaded(), [each.url for each in found if each.is_link]
        if views and (suspects := views.suspects(source, links, nofollow)):
            found[:] = [
                each._replace(priority=NOFOLLOW_VIEW if suspects[each.url] else VIEW, doubted=True)
                if each.url in suspects and each.is_link
                else each
                for each in found
            ]

    async def _recall(self, views: Views, url: str) -> None:
        """A view is compared at least with the page that links to it, which another process may have fetched."""
        if url in self._read:
            return
        self._read[url], crawl = True, self._services.open_crawl
        known = await crawl.store.lookup(crawl.key(url))
        stored = known and await crawl.store.version(crawl.key(known.url))
        if stored and stored.body:
            with suppress(FetchError):
                analysis = analyze(stored.body, stored.headers, url, crawl.config, encoding=stored.encoding)
                if shown := _shown(url, analysis):
                    views.remember(shown, noindex=analysis.hints.noindex)

    async def check(self, lease: Lease) -> None:
        """Raises `TrapError` for a doubted URL with a trait that has been cut."""
        if not (views := await self._loaded()) or not (cut := views.verdict(lease.url, lease.parent_url)):
            return
        crawl = self._services.open_crawl
        if cut.base and not await crawl.store.lookup(crawl.key(cut.base)):
            views.cover(cut.base)
            return
        if not views.skips(cut, may_resample=not lease.late):  # what a recheck finds is reported as a new page
            return
        problem = f"{cut.pattern} gave nothing new; --follow-traps fetches its URLs all the same"
        if cut.pattern not in self._reported:
            self._reported.add(cut.pattern)
            self._services.remember(CUT_VIEWS.note(cut.pattern, cut.samples))
            self._services.log(logging.INFO, problem, lease.url)
        raise TrapError(f"it looks like another view of a known page: {problem}")
