"""Prometheus metrics of a server or a worker. No label names a crawl, host or URL, so their number is fixed."""

import time
from collections import Counter as Tally
from contextlib import suppress
from datetime import datetime
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from syndscrapy import signals
from syndscrapy.errors import SyndscrapyError
from syndscrapy.records import ChangeClass, Outcome, Page, State
from syndscrapy.runtime.operations.job import Job
from syndscrapy.runtime.operations.listing import statuses
from syndscrapy.store.base import Catalog

disable_created_metrics()  # type: ignore[no-untyped-call]

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"syndscrapy_{name}", meaning, labels, registry=REGISTRY)


_PAGES = _counter("pages", "Page records stored.", "outcome")
_CHECKS = _counter("checks", "Rechecks, by what they found.", "change")
_FETCH_SECONDS = Histogram("syndscrapy_fetch_seconds", "Time to fetch a page.", registry=REGISTRY, buckets=SECONDS)

#: By their names in a crawler's statistics.
_COUNTERS = {
    **{f"pages/{outcome}": _PAGES.labels(outcome) for outcome in get_args(Outcome)},
    **{f"checks/{change}": _CHECKS.labels(change) for change in get_args(ChangeClass)},
    "backoffs": _counter("backoffs", "Times that a host was slowed down after it refused a request."),
    "leases/expired": _counter("lease_expiries", "URLs taken over from a worker that died or froze."),
    "render/pages": _counter("renders", "Pages run in the browser."),
}


class JobMetrics:
    """Feeds one job's counts to the metrics. Keep it for as long as the job runs, and `flush` it often."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._flushed = Tally[str]()
        job.connect(self._time, signals.page_stored)

    def _time(self, page: Page) -> None:
        if page.took_ms:
            _FETCH_SECONDS.observe(page.took_ms / 1000)

    def flush(self) -> None:
        with suppress(RuntimeError):  # a crawler has no statistics until it starts
            counts = self._job.services.crawler.stats.get_stats()
            for name, counter in _COUNTERS.items():
                if more := counts.get(f"syndscrapy/{name}", 0) - self._flushed[name]:
                    counter.inc(more)
                    self._flushed[name] += more


async def survey(catalog: Catalog) -> CollectorRegistry:
    """What the store says of all crawls, whichever process works on them."""
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"syndscrapy_{name}", meaning, labels, registry=registry)

    states, queued, in_flight, unreadable, lag = Tally[str](), 0, 0, list[SyndscrapyError](), 0.0
    readable = gauge("store_up", "Whether the list of crawls can be read.")
    with suppress(SyndscrapyError):
        for status in await statuses(catalog, unreadable.append):
            states[status.state] += 1
            queued += status.stats.queued if status.state == "active" else 0
            in_flight += status.stats.in_flight
            if status.next_check_at:
                lag = max(lag, time.time() - datetime.fromisoformat(status.next_check_at).timestamp())
        readable.set(1)
    crawls = gauge("crawls", "Stored crawls. A damaged one has the state unreadable.", "state")
    for state in get_args(State):
        crawls.labels(state).set(states[state])
    crawls.labels("unreadable").set(len(unreadable))
    gauge("queued_urls", "URLs that wait in active crawls.").set(queued)
    gauge("in_flight_urls", "URLs being fetched.").set(in_flight)
    gauge("recrawl_lag_seconds", "How long the most overdue recheck has been due.").set(lag)
    return registry
