"""Telling from a crawl's file times that it has been written to, without opening it."""

import os
import time
from contextlib import suppress

#: File times move in steps, so a second write within this many seconds may leave them as they were.
CLOCK_STEP = 0.05


def stamp_of(path: str) -> str:
    """That of a file written within `CLOCK_STEP` equals no other."""
    stamp = ""
    for file in (path, f"{path}-wal"):
        with suppress(OSError):
            if (facts := os.stat(file)).st_size:  # noqa: PTH116
                is_fresh = abs(time.time() - facts.st_mtime) < CLOCK_STEP
                stamp += f"{facts.st_ino} {facts.st_size} {time.time_ns() if is_fresh else facts.st_mtime_ns} "
    return stamp
