"""Running a job for someone else: it is measured and traced, and obeys a hard cancel from any process."""

import asyncio
import time
from contextlib import suppress

from opentelemetry import trace

from syndscrapy import signals
from syndscrapy.errors import StoreError
from syndscrapy.records import Page, Status
from syndscrapy.runtime.daemon.metrics import JobMetrics
from syndscrapy.runtime.operations import lifecycle
from syndscrapy.runtime.operations.job import Job
from syndscrapy.scheduling.leases import poll_seconds
from syndscrapy.store.base import Catalog
from syndscrapy.store.notes import NoteKind

_MARKS = NoteKind[bool]("mark")
_tracer = trace.get_tracer("syndscrapy")


async def cancel_hard(catalog: Catalog, crawl_id: str) -> Status:
    """Requests in flight are dropped, and get no record."""
    async with await catalog.open(crawl_id) as store:
        await _MARKS.put(store, "hard_cancel", True)
    return await lifecycle.cancel(catalog, crawl_id)


async def _watch(job: Job, metrics: JobMetrics, deadline: float) -> None:
    while True:
        await asyncio.sleep(poll_seconds())
        metrics.flush()
        with suppress(StoreError):  # the run itself reports that
            if time.monotonic() > deadline or (job.stop_reason and await _MARKS.get(job.crawl.store, "hard_cancel")):
                await job.abort()


async def supervise(job: Job, seconds: float = float("inf")) -> None:
    """A `Runner`. After `seconds` the job is aborted."""
    metrics = JobMetrics(job)
    with _tracer.start_as_current_span("crawl", attributes={"syndscrapy.crawl_id": job.crawl.id}) as span:

        def trace_page(page: Page) -> None:
            facts = {"url.full": page.url, "syndscrapy.outcome": page.outcome}
            started = time.time_ns() - page.took_ms * 10**6
            _tracer.start_span("page", trace.set_span_in_context(span), attributes=facts, start_time=started).end()

        if span.is_recording():
            job.connect(trace_page, signals.page_stored)
        watching = asyncio.create_task(_watch(job, metrics, time.monotonic() + seconds))
        try:
            await job.run()
        finally:
            watching.cancel()
            metrics.flush()
