"""The exit statuses."""

from enum import IntEnum


class Exit(IntEnum):
    """The command's exit statuses."""

    DONE = 0
    FAILED = 1
    USAGE = 2
    PAGES_FAILED = 3
    INTERRUPTED = 130
