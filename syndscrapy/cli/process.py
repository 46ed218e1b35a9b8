"""What only the command line may do, as it owns its process: handle signals, and tune how libraries load."""

import gc
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from syndscrapy.cli.exits import Exit


@contextmanager
def _handling(handler: Callable[[int, object], None], *numbers: int) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


def _leave(last_words: bytes) -> NoReturn:
    with suppress(OSError):
        os.write(2, last_words)
    os._exit(Exit.INTERRUPTED)


@contextmanager
def loading() -> Iterator[None]:
    """Around imports.

    Ctrl-C ends the process, as an exception inside an import may be printed, swallowed or turned into another.
    Modules live until the end, so the garbage collector need never look at them.
    """
    numbers = [] if signal.getsignal(signal.SIGINT) is signal.SIG_IGN else [signal.SIGINT]
    gc.disable()
    try:
        with _handling(lambda *_: _leave(b"Interrupted.\n"), *numbers):
            yield
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@contextmanager
def stopped_by_signals(stop: Callable[[], object], tell: Callable[[str], object]) -> Iterator[None]:
    """The first SIGINT or SIGTERM calls `stop`, and a second one ends the process."""
    import asyncio

    loop, received = asyncio.get_running_loop(), []

    def handle(number: int, _: object) -> None:
        received.append(time.monotonic())
        if len(received) == 1:
            stop()
            loop.call_soon_threadsafe(tell, "Stopping once the requests in flight have finished; Ctrl-C stops at once.")
        elif received[-1] - received[0] > 0.1:  # wrappers such as `timeout` deliver one signal twice
            _leave(b"\x1b[?25h\n" if os.isatty(2) else b"")  # as safe as any other crash

    with _handling(handle, signal.SIGINT, signal.SIGTERM):
        yield
