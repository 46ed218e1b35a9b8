"""The system's limit on a process's open files, which its sockets count against."""

import errno
from contextlib import suppress

#: Kept for databases, imports, logs and output.
_OTHER_FILES = 32
_WANTED = 10_240


def _limits() -> tuple[int, int]:
    try:
        import resource
    except ImportError:  # Windows has no such limit on sockets
        return _WANTED, _WANTED
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    return soft if soft > 0 else _WANTED, hard


def raise_file_limit() -> None:
    """Some systems start a process with room for 256, and let it ask for more. Only a process's owner should."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = _limits()
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _WANTED) if hard > 0 else _WANTED), hard))


def most_connections() -> int:
    """How many a crawl may have in use, and again as many idle."""
    return max((_limits()[0] - _OTHER_FILES) // 2, 1)


def is_out_of_files(error: BaseException | None) -> bool:
    """Whether that is the error, or one of its causes."""
    while error and getattr(error, "errno", None) not in (errno.EMFILE, errno.ENFILE):
        error = error.__cause__
    return error is not None
