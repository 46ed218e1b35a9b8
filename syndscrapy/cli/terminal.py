"""Talking to the user: data on stdout, and all else on stderr."""

import logging
import re
import sys
from contextlib import suppress
from enum import IntEnum

import click

from syndscrapy.errors import OptionError
from syndscrapy.reports.output import Output

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    PAGES_FAILED = 3
    INTERRUPTED = 130


def printable(text: str) -> str:
    """Sites choose some of this text, and must not get to steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(*lines: str) -> None:
    with suppress(OSError):  # a closed or full stderr is no reason to stop a crawl
        for line in lines:
            click.echo(printable(line), file=sys.stderr)


def complain(problem: str, advice: str | None = None) -> None:
    say(f"Error: {problem}", *([advice] if advice else []))


def emit(*lines: str) -> None:
    with Output(None).open() as stdout:
        stdout.write("".join(printable(line) + "\n" for line in lines).encode())


def emit_json(text: str) -> None:
    with Output(None).open() as stdout:
        stdout.write(text.encode() + b"\n")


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
