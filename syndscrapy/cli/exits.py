"""The exit statuses."""

from enum import IntEnum


class Exit(IntEnum):
    """The command's exit statuses."""

    #: It ran to its end, or to `--max-pages`, even if some pages or checks failed.
    DONE = 0
    #: It could not: no seed gave a page, a host cannot be asked now, it was cancelled, or storage or output failed.
    FAILED = 1
    #: Bad usage, found before any request.
    USAGE = 2
    #: With `--strict`, some pages failed.
    PAGES_FAILED = 3
    #: It was interrupted or paused, and can be resumed.
    INTERRUPTED = 130
