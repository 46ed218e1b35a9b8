"""Progress on stderr: one live line on a terminal, and a plain line now and then elsewhere."""

import asyncio
import os
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from syndscrapy.cli.terminal import say
from syndscrapy.errors import StoreError
from syndscrapy.records import Stats
from syndscrapy.reports.status import counted
from syndscrapy.store.base import Store

LIVE_SECONDS = 0.25
PLAIN_SECONDS = 5.0
RATE_WINDOW_SECONDS = 10.0


def _line(stats: Stats, rate: float, start: Stats) -> str:
    if start.rechecks_queued or stats.checks != start.checks:
        since = Counter(stats.checks) - Counter(start.checks)
        return (
            f"{counted(since.total(), 'page')} checked, {rate:.1f}/s, {stats.rechecks_queued + stats.queued:,} queued, "
            f"{since['semantic_changed']:,} changed, {since['new']:,} new, {since['gone']:,} gone, "
            f"{since['failed']:,} failed"
        )
    return (
        f"{counted(stats.done, 'page')}, {rate:.1f}/s, {stats.queued:,} queued, {stats.in_flight:,} in flight, "
        f"{stats.failed:,} failed, {stats.skipped:,} skipped"
    )


@contextmanager
def _live_line() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots", style="green")
    with Live(spinner, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as live:

        def show(line: str) -> None:
            spinner.update(text=Text(line))
            live.refresh()

        yield show


async def _report(store: Store, show: Callable[[str], None], every: float) -> None:
    samples: deque[tuple[float, int]] = deque(maxlen=max(int(RATE_WINDOW_SECONDS / every), 2))
    with suppress(StoreError):  # the crawl itself reports that
        start = await store.stats()
        while True:
            stats = await store.stats()
            finished = stats.done + stats.failed + sum(stats.checks.values()) - stats.checks.get("new", 0)
            samples.append((time.monotonic(), finished))
            (then, before), (now, after) = samples[0], samples[-1]
            if now > then:
                show(_line(stats, (after - before) / (now - then), start))
            await asyncio.sleep(every)


async def show_progress(store: Store, *, stdout_is_busy: bool) -> None:
    """Runs until it is cancelled."""
    shares_screen = stdout_is_busy and sys.stdout.isatty()
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not shares_screen:
        with _live_line() as show:
            await _report(store, show, LIVE_SECONDS)
    else:
        await _report(store, say, PLAIN_SECONDS)
