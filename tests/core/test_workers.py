import asyncio
import os
import signal
import threading
from dataclasses import replace
from functools import partial

import pytest
from web import answer, linking, until

from syndscrapy.core import responses
from syndscrapy.core.analysis import Analysis
from syndscrapy.errors import TooCostlyError
from syndscrapy.monitoring import meanings, samples
from syndscrapy.reports.exports import records
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.sandbox import isolation, workers
from syndscrapy.sandbox.patterns import is_serving, serving
from syndscrapy.sandbox.workers import HUGE_BYTES, LARGE_BYTES, AnalysisWorkers
from syndscrapy.store import open_catalog

PADDING = f"<!--{'x' * HUGE_BYTES}-->"


class Clock:
    now = cpu = 1000.0

    def monotonic(self):
        return self.now

    def thread_time(self):
        return self.cpu

    def spend(self, seconds):
        self.now, self.cpu = self.now + seconds, self.cpu + seconds
        return Analysis(content_type=None)


@pytest.fixture
def started(monkeypatch):
    """The processes that are started by a fresh pool, which crawls use too."""
    processes, start = [], isolation.start_module
    monkeypatch.setattr(isolation, "start_module", lambda *named: processes.append(start(*named)) or processes[-1])
    monkeypatch.setattr(responses, "workers", pool := AnalysisWorkers(2))
    monkeypatch.setattr(records, "workers", pool)
    yield processes
    for process in pool._idle.queue:
        process.close()


@pytest.mark.parametrize(
    ("cores", "size", "pause", "pays"),
    [(2, LARGE_BYTES, 0.05, True), (2, LARGE_BYTES, 1, False), (1, LARGE_BYTES, 0, False), (2, 1000, 0, False)],
)
def test_workers_are_wanted_only_while_large_pages_keep_a_core_busy(monkeypatch, cores, size, pause, pays):
    monkeypatch.setattr(workers, "time", clock := Clock())
    pool = AnalysisWorkers(cores)
    pool.analyze_here(partial(clock.spend, 5), size)
    assert not pool.wants(HUGE_BYTES), "one slow page is no reason"
    for _ in range(20):
        clock.now += pause
        pool.analyze_here(partial(clock.spend, 0.2), size)
    assert (pool.wants(LARGE_BYTES), pool.wants(LARGE_BYTES - 1)) == (pays, False)
    clock.now += workers.IDLE_SECONDS
    assert not pool.wants(LARGE_BYTES)


def test_a_server_never_reads_a_huge_page_itself():
    with serving():
        assert [AnalysisWorkers(1).wants(size) for size in (HUGE_BYTES - 1, HUGE_BYTES)] == [False, True]


def test_a_worker_gives_the_same_records_and_errors(site, crawl, started, monkeypatch):
    web = site(
        {
            "/": linking("Home", "/lamp", "/deep", extra=PADDING),
            "/lamp": linking("Lamp", extra=f"<b class=price>$12</b>{PADDING}"),
            "/deep": answer("<div>" * 300_000),
        }
    )

    def pages(state):
        monkeypatch.setenv("SYNDSCRAPY_STATE_DIR", state)
        result = crawl(web / "", fields={"price": ".price"})
        return [replace(result[path], fetched_at="", took_ms=0) for path in ("/", "/lamp", "/deep")]

    here = pages("first")
    assert not started
    with serving():
        assert pages("second") == here
    assert started
    assert (here[1].fields, here[2].error.code) == ({"price": "$12"}, "too_deep")


async def test_a_servers_limits_hold_in_a_worker(started):
    patterns = f"__import__('sys').modules['{is_serving.__module__}']"
    question = partial(eval, f"__import__('os').getpid(), {patterns}.is_serving()")
    with serving():
        assert await responses.workers.analyze(question) == (started[0].pid, True)
    assert await responses.workers.analyze(question) == (started[0].pid, False)


async def test_another_worker_takes_over_from_one_that_is_killed(started):
    reading = asyncio.create_task(responses.workers.analyze(os.getpid))
    await asyncio.to_thread(until, lambda: started)
    started[0].send_signal(signal.SIGKILL)
    assert await reading == started[1].pid


def test_a_page_is_read_in_place_if_no_worker_survives(site, crawl, started, monkeypatch):
    start = isolation.start_module

    def start_and_kill(*named):
        (process := start(*named)).kill()
        return process

    monkeypatch.setattr(isolation, "start_module", start_and_kill)
    with serving():
        page = crawl(site({"/": linking("Home", extra=PADDING)}) / "")["/"]
    assert (page.outcome, page.title, len(started)) == ("ok", "Home", 2)


async def test_a_page_that_overruns_fails_alone_and_an_idle_worker_ends(started, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(TooCostlyError):
        patch.setattr(workers, "MAX_SECONDS", 0.1)
        await responses.workers.analyze(partial(sum, range(10**12)))
    monkeypatch.setattr(workers, "IDLE_SECONDS", 0.01)
    assert await responses.workers.analyze(os.getpid) == started[1].pid
    until(lambda: started[1].returncode is not None)


async def test_a_server_converts_and_compares_a_huge_page_off_its_loop(site, started, monkeypatch):
    def page(days):
        return linking("Lamp", extra=f"<main><p>This brass lamp is sent out within {days} days.</p></main>{PADDING}")

    def noting(work):
        return lambda *given, **named: threads.add(threading.current_thread()) or work(*given, **named)

    web, crawler, threads = site({"/": page("two")}), ResumableCrawler(), set()
    await crawler.add(web.origin, crawl_id="a")
    await crawler.watch(once=True)
    web.pages["/"] = page("nine")
    monkeypatch.setattr(meanings, "read_meaning", noting(meanings.read_meaning))
    monkeypatch.setattr(samples, "compare", noting(samples.compare))
    with serving():
        async with await open_catalog().open("a") as store:
            converted = await records.with_site_extras(store, await store.capture(1), ("markdown",))
        assert started and "within two days" in converted.markdown
        assert (await crawler.recrawl("a", force=True)).changes == 1
    assert threads and threading.current_thread() not in threads
