"""Talking to the user: data on stdout, and all else on stderr."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from syndscrapy.reports.exports.output import Output

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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


def emit_table(*rows: Sequence[str]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    emit(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def emit_json(text: str) -> None:
    with Output(None).open() as stdout:
        stdout.write(text.encode() + b"\n")
