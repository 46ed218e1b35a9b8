"""Progress on stderr: one live line on a terminal, and a plain line now and then elsewhere."""

import asyncio
import os
import sys
import time
from collections import deque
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


def _line(stats: Stats, rate: float) -> str:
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
        while True:
            stats = await store.stats()
            samples.append((time.monotonic(), stats.done + stats.failed))
            (then, before), (now, after) = samples[0], samples[-1]
            if now > then:
                show(_line(stats, (after - before) / (now - then)))
            await asyncio.sleep(every)


async def show_progress(store: Store, *, stdout_is_busy: bool) -> None:
    """Runs until it is cancelled."""
    shares_screen = stdout_is_busy and sys.stdout.isatty()
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not shares_screen:
        with _live_line() as show:
            await _report(store, show, LIVE_SECONDS)
    else:
        await _report(store, say, PLAIN_SECONDS)
