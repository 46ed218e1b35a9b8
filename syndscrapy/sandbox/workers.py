"""Analysing large pages in worker processes, so that a crawl uses every core and a server keeps answering."""

import asyncio
import gc
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from queue import LifoQueue
from typing import TypeVar

from syndscrapy.errors import FetchError, TooCostlyError
from syndscrapy.sandbox.isolation import CrashedError, IsolatedProcess, OverranError
from syndscrapy.sandbox.patterns import is_serving, serving

#: A smaller page is always analysed in place. A huge one never is, in a process that serves other people.
LARGE_BYTES, HUGE_BYTES = 2**18, 2**20
#: Workers start once large pages have taken this many seconds of CPU more than their share of the clock.
START_SECONDS, SHARE = 1.0, 1 / 3
IDLE_SECONDS = 60.0
MAX_WORKERS = 4
#: What a worker may use for one page, which is far more than any needs.
MAX_SECONDS, MAX_MEMORY = 300, 8 * 2**30

Result = TypeVar("Result")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def holds_up_others(size: int) -> bool:
    """Whether reading a body of that size in the event loop would keep a server's callers waiting."""
    return size >= HUGE_BYTES and is_serving()


def _in_worker(analyze: Callable[[], Result], has_server_limits: bool) -> Result | FetchError | None:
    """None after an unforeseen error, which the caller then meets itself, with its traceback."""
    gc.set_threshold(20_000)
    try:
        with serving() if has_server_limits else nullcontext():
            return analyze()
    except FetchError as error:
        return error
    except Exception:
        return None


class AnalysisWorkers:
    """The worker processes that all crawls of a process share. They start when they pay, and end when they are idle."""

    def __init__(self, cores: int) -> None:
        self._count = min(cores, MAX_WORKERS)
        self._threads = ThreadPoolExecutor(self._count, "syndscrapy-analysis")
        # The one that was used last comes first, so no more are started than are needed.
        self._idle: LifoQueue[IsolatedProcess] = LifoQueue()
        for _ in range(self._count):
            self._idle.put(IsolatedProcess(MAX_MEMORY))
        self._closers: dict[IsolatedProcess, threading.Timer] = {}
        self._excess = self._counted_at = self._in_use_until = 0.0

    def wants(self, size: int) -> bool:
        """Whether a body of that size should go to a worker."""
        return holds_up_others(size) or (size >= LARGE_BYTES and time.monotonic() < self._in_use_until)

    def analyze_here(self, analyze: Callable[[], Result], size: int) -> Result:
        """Counts the time that a worker would have saved."""
        if size < LARGE_BYTES or self._count < 2:
            return analyze()
        started = time.thread_time()
        analysis = analyze()
        now, spent = time.monotonic(), time.thread_time() - started
        self._excess = max(self._excess + spent - SHARE * (now - self._counted_at), 0)
        self._counted_at = now
        if self._excess >= START_SECONDS:
            self._in_use_until = now + IDLE_SECONDS
        return analysis

    async def analyze(self, analyze: Callable[[], Result]) -> Result:
        """`analyze` must pickle. If a worker dies another tries, and if that one dies too it is called here."""
        self._in_use_until = time.monotonic() + IDLE_SECONDS
        call = partial(_in_worker, analyze, is_serving())
        result = await asyncio.get_running_loop().run_in_executor(self._threads, self._ask, call)
        if isinstance(result, FetchError):
            raise result
        return analyze() if result is None else result

    def _ask(self, call: Callable[[], Result | FetchError | None]) -> Result | FetchError | None:
        process = self._idle.get()
        if closer := self._closers.pop(process, None):
            closer.cancel()
            closer.join()
        try:
            for _ in range(2):
                with suppress(CrashedError, OSError):
                    return process.call(call, MAX_SECONDS)
            return None
        except OverranError:
            return TooCostlyError(f"reading the page takes more than {MAX_SECONDS} seconds")
        finally:
            closer = self._closers[process] = threading.Timer(IDLE_SECONDS, process.close)
            closer.daemon = True
            closer.start()
            self._idle.put(process)


workers = AnalysisWorkers(_cores())
#: Waits for documents' conversions. In the loop's own pool, a queue of them would keep names from being resolved.
document_thread = ThreadPoolExecutor(1, "syndscrapy-documents")
