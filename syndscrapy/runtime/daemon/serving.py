"""The daemon of `serve` and of `worker`, which run other people's crawls within an operator's ceiling."""

import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from syndscrapy.core.capacity import Capacity
from syndscrapy.errors import StateError, StoreError, SyndscrapyError, UsageError
from syndscrapy.policy.ceiling import Ceiling
from syndscrapy.runtime.daemon.loop import SHORT_PATIENCE, Daemon, TrackedCrawl
from syndscrapy.runtime.daemon.supervision import supervise
from syndscrapy.runtime.operations.effective_options import effective_options
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.opening import stored_adapter
from syndscrapy.sandbox.patterns import serving
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.spiders.loading import Adapter
from syndscrapy.store.base import Catalog, Manifest, Store
from syndscrapy.store.notes import NoteKind

logger = logging.getLogger("syndscrapy")

#: What is known of the request that made a crawl: the front end it came `from`, and its idempotency `key` and `body`.
REQUEST = NoteKind[str]("request")
#: Why a worker left a crawl alone, and the revision of its options at the time.
_EXCUSES = NoteKind[tuple[int, str]]("excuse")


class ServingDaemon(Daemon):
    """A daemon for other people's crawls. With `only_from`, just those that were submitted through that front end."""

    joins_others = False

    def __init__(self, catalog: Catalog, ceiling: Ceiling, only_from: str | None = None) -> None:
        super().__init__(catalog)
        self._ceiling = ceiling
        self._only_from = only_from
        #: Crawls from elsewhere that a caller has asked to have checked.
        self.adopted: set[str] = set()

    async def takes(self, store: Store, manifest: Manifest) -> bool:
        is_wanted = not self._only_from or store.crawl_id in self.adopted
        is_wanted = is_wanted or await REQUEST.get(store, "from") == self._only_from
        return is_wanted and await super().takes(store, manifest)

    async def adapter_of(self, store: Store) -> Adapter:
        return await stored_adapter(store, installed_only=True)

    async def options_of(self, adapter: Adapter, store: Store, stored: Mapping[str, Any]) -> dict[str, Any]:
        return await effective_options(self._ceiling, adapter, store, stored)

    async def run_job(self, job: Job) -> None:
        await supervise(job)

    async def run(self, *, once: bool = False) -> None:
        with serving():
            await super().run(once=once)


class Worker(ServingDaemon):
    """One of a fleet's workers. `options` are the operator's: defaults for each crawl, and a ceiling."""

    joins_others = has_peers = True

    def __init__(self, catalog: Catalog, options: Mapping[str, Any], lease_seconds: float) -> None:
        super().__init__(catalog.for_worker(lease_seconds), Ceiling(options))
        self.capacity = Capacity(CrawlConfig(**options).concurrency)
        #: Whether a crawl ended with an error.
        self.failed = False

    async def run(self, *, once: bool = False) -> None:
        await self.catalog.check(SHORT_PATIENCE if once else math.inf)
        await super().run(once=once)

    async def report(self, crawl: TrackedCrawl, error: Exception) -> None:
        """The submitter may not see the worker's log, so the crawl's status gives the reason too."""
        is_ours = isinstance(error, SyndscrapyError)
        if isinstance(error, UsageError | StateError):
            logger.warning("Leaving crawl %s to other workers: %s", crawl.crawl_id, error)
            excuse = f"a worker refused it: {error}"
        else:
            self.failed = True
            logger.error("Crawl %s: %s", crawl.crawl_id, error, exc_info=None if is_ours else error)
            excuse = f"a worker could not go on: {error if is_ours else f'{type(error).__name__}; see its log'}"
        if not isinstance(error, StoreError):
            with suppress(SyndscrapyError):
                async with await self.catalog.open(crawl.crawl_id) as store:
                    await _EXCUSES.put(store, "worker", (crawl.revision, excuse))
