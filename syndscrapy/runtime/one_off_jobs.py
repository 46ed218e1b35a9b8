"""A server's short jobs, for which the caller waits: scrapes, maps and searches. Nothing is stored."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from syndscrapy.errors import BusyError
from syndscrapy.policy.ceiling import Ceiling
from syndscrapy.policy.urls import digest, origin_of
from syndscrapy.records import SiteMap, to_json
from syndscrapy.reports.exports.records import lines_of
from syndscrapy.runtime.daemon.supervision import supervise
from syndscrapy.runtime.operations.job import Job, Runner
from syndscrapy.runtime.operations.mapping import map_site
from syndscrapy.runtime.operations.scrape import check_all_requested, open_scrape
from syndscrapy.runtime.operations.searching import scrape_hits, search
from syndscrapy.search.base import SearchError
from syndscrapy.store.notes import ROBOTS, RobotsFile

AT_ONCE = 100
SECONDS = 300
#: How many robots.txt files are remembered between scrapes, and for how long.
ROBOTS_KEPT, ROBOTS_SECONDS = 200, 600

_LATE = f"the server gives a request {SECONDS} seconds, and they ran out"


def _until(deadline: float) -> Runner:
    return lambda job: supervise(job, deadline - time.monotonic())


class OneOffJobs:
    """Runs a server's scrapes, maps and searches, within its ceiling and a limit on their number and time."""

    def __init__(self, ceiling: Ceiling) -> None:
        self._ceiling = ceiling
        self._running = 0
        self._robots: dict[tuple[bytes, str], RobotsFile] = {}

    @contextmanager
    def _slot(self) -> Iterator[None]:
        if self._running >= AT_ONCE:
            raise BusyError(f"{AT_ONCE} scrapes, maps and searches are running, which is the most; try again soon")
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1

    async def scrape(self, url: str, requested: Mapping[str, Any]) -> str:
        """The page's record, as JSON. A URL that was never requested raises `FetchError`."""
        options = self._ceiling.apply(requested)
        with self._slot():
            async with await open_scrape([url], options) as job:
                await self._run_knowing_robots(job, digest(to_json(options)))
                await check_all_requested(job, _LATE)
                store = job.crawl.store
                return await anext(lines_of(store, await store.pages(), job.crawl.config.extras()))

    async def _run_knowing_robots(self, job: Job, asker: bytes) -> None:
        """A site may answer other headers or another proxy differently, so only equal options share a robots.txt."""
        store = job.crawl.store
        origin = origin_of((await store.seeds())[0])
        known = self._robots.pop((asker, origin), None)
        if known and time.time() - known.at < ROBOTS_SECONDS:
            self._robots[asker, origin] = known
            await ROBOTS.put(store, origin, known)
        await supervise(job, SECONDS)
        if known := await ROBOTS.get(store, origin):
            self._robots[asker, origin] = known
        while len(self._robots) > ROBOTS_KEPT:
            del self._robots[next(iter(self._robots))]

    async def map(self, url: str, requested: Mapping[str, Any], limit: int) -> SiteMap:
        options, deadline = self._ceiling.apply(requested), time.monotonic() + SECONDS
        with self._slot():
            found = await map_site(url, options, limit, _until(deadline))
        return found if time.monotonic() < deadline else replace(found, incomplete=[_LATE, *found.incomplete])

    async def search(
        self, query: str, requested: Mapping[str, Any], provider: str | None, limit: int, *, scrape: bool
    ) -> list[dict[str, Any]]:
        options, deadline = self._ceiling.apply(requested), time.monotonic() + SECONDS
        with self._slot():
            try:
                hits = await asyncio.wait_for(search(query, provider, limit, **options), SECONDS)
            except TimeoutError:
                raise SearchError(_LATE) from None
            if scrape:
                return [each.to_dict() for each in await scrape_hits(hits, options, _until(deadline))]
        return [vars(hit) for hit in hits]
