"""Where the log goes, and how much of it."""

import logging

from syndscrapy.cli.terminal import say
from syndscrapy.errors import OptionError

_LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


class _Quiet(logging.Filter):
    """The closing message says these again."""

    def filter(self, record: logging.LogRecord) -> bool:
        return not getattr(record, "ends_run", False)


def set_up_logging(verbose: int, quiet: bool, log_file: str | None) -> None:
    """-v adds retries and failures, -vv every page, and -vvv Scrapy's own log. A log file gets at least -v."""
    level = logging.ERROR if quiet else max(logging.WARNING - 10 * verbose, logging.DEBUG)
    handlers: list[logging.Handler] = [_Stderr(level)]
    handlers[0].addFilter(_Quiet())
    if log_file:
        try:
            handlers.append(logging.FileHandler(log_file, encoding="utf-8", errors="backslashreplace"))
        except OSError as error:
            raise OptionError("log_file", f"cannot write {log_file}: {error.strerror}") from None
        level = min(level, logging.INFO)
    logging.basicConfig(format=_LOG_FORMAT, datefmt="%Y-%m-%d %H:%M:%S", handlers=handlers, level=logging.WARNING)
    logging.raiseExceptions = False
    logging.getLogger("syndscrapy").setLevel(level)
    logging.getLogger("scrapy").setLevel(logging.DEBUG if verbose >= 3 else logging.WARNING)
