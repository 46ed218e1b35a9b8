"""What a worker does for one crawl, within its operator's ceiling."""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, Self

from syndscrapy.alerts.webhooks import deliver_webhook
from syndscrapy.core.capacity import Capacity
from syndscrapy.core.crawl import Crawl
from syndscrapy.frontier.redis.lock import duty
from syndscrapy.monitoring.meter import stored_budget
from syndscrapy.policy.ceiling import Ceiling
from syndscrapy.runtime.daemon.supervision import supervise
from syndscrapy.runtime.operations.effective_options import effective_options
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.opening import stored_adapter
from syndscrapy.runtime.operations.recheck import check_due
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.spiders.loading import Adapter
from syndscrapy.store.postgres.catalog import Demand
from syndscrapy.store.postgres.store import PostgresStore


class Assignment:
    """A crawl that this worker may serve, as of one revision of its options."""

    config: CrawlConfig

    def __init__(self, store: PostgresStore, adapter: Adapter, ceiling: Ceiling) -> None:
        self._store = store
        self._adapter = adapter
        self._ceiling = ceiling
        self._job: Job | None = None
        self._stopped = False
        #: The change log's end when the webhook last had all of it, and the time of its next try.
        self._delivered, self._deliver_at = 0, 0.0

    @classmethod
    async def accept(cls, store: PostgresStore, ceiling: Ceiling) -> Self:
        """Raises `UsageError` or `StateError` for a crawl that is to be left to other workers."""
        assignment = cls(store, await stored_adapter(store, installed_only=True), ceiling)
        assignment.config = CrawlConfig(**await assignment._terms((await store.manifest()).options))
        return assignment

    async def _terms(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        return await effective_options(self._ceiling, self._adapter, self._store, stored)

    def _is_scheduled(self, demand: Demand) -> bool:
        return demand.state == "completed" and self.config.monitor

    async def has_requests(self, demand: Demand) -> bool:
        if not self._is_scheduled(demand):
            return demand.has_work
        if not (demand.has_work or demand.has_rechecks):
            return False
        return (
            not self.config.budget or (await stored_budget(self._store, self.config.budget)).allowance(time.time()) > 0
        )

    async def fetch(self, demand: Demand, capacity: Capacity, *, keep_claiming: bool) -> None:
        """Until nothing is left to do for now, or `stop`."""
        self._stopped = False
        is_metered = self._is_scheduled(demand) and self.config.budget  # more workers would only compete for it
        async with duty(self._store, "budget") if is_metered else nullcontext(True) as is_ours:
            if is_ours:
                await self._fetch(demand, capacity, keep_claiming)

    async def _fetch(self, demand: Demand, capacity: Capacity, keep_claiming: bool) -> None:
        crawl = Crawl(self._store, terms=self._terms, capacity=capacity)
        await crawl.join()
        try:
            self._job = job = Job(crawl, self._adapter)
            if not self._stopped:
                await (
                    check_due(job, keep_claiming=keep_claiming, run=supervise)
                    if self._is_scheduled(demand)
                    else supervise(job)
                )
        finally:
            self._job = None
            await crawl.close()

    def stop(self) -> None:
        self._stopped = True
        if self._job:
            self._job.stop()

    def has_news(self, demand: Demand) -> bool:
        return bool(self.config.webhook) and demand.last_change > self._delivered and time.time() >= self._deliver_at

    async def deliver(self, demand: Demand) -> None:
        if retry_at := await deliver_webhook(self._store, self.config):
            self._deliver_at = retry_at
        else:
            self._delivered = demand.last_change
