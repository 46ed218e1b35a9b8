"""Where an export goes: standard output, or a file that is replaced whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from syndscrapy.errors import OptionError, OutputError
from syndscrapy.reports.export import Format

_OTHER_FORMATS = (".csv", ".tsv", ".xlsx", ".xml", ".md", ".warc", ".gz", ".zip", ".parquet", ".db", ".sqlite3")


class ReaderLeftError(OutputError):
    """The other end of the pipe was closed, as `head` does once it has enough."""


@dataclass(frozen=True)
class Output:
    #: None is standard output.
    path: Path | None
    format: Format = "jsonl"

    @classmethod
    def to(cls, target: str | os.PathLike[str] | None, format: Format | None = None) -> Self:
        """Checks the place now, so that a long crawl does not end in a mistyped folder."""
        if target is None or target == "-":
            return cls(None, format or "jsonl")
        path = Path(target).expanduser().absolute()
        if not format and path.suffix.lower() in _OTHER_FORMATS:
            raise OptionError("output", f"cannot write {path.suffix} files; name it .jsonl or .json")
        try:
            if path.is_dir():
                raise OptionError("output", f"{target} is a folder; name a file")
            existing = next(place for place in (path, *path.parents) if place.exists())
        except OSError as error:
            raise OptionError("output", f"cannot write {target}: {error.strerror}") from None
        if not os.access(existing, os.W_OK) or (existing != path and not existing.is_dir()):
            raise OptionError("output", f"cannot write {target}: {existing} is not writable, or not a folder")
        return cls(path, format or ("json" if path.suffix.lower() == ".json" else "jsonl"))

    @property
    def is_stream(self) -> bool:
        """Standard output, a pipe or a device: written to as it is, never replaced."""
        if self.path is None or self.path.parent in (Path("/dev"), Path("/dev/fd")):
            return True
        return self.path.exists() and not self.path.is_file()

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            if self.path and not self.is_stream:
                with _replacing(self.path.resolve()) as file:
                    yield file
            else:
                with self.path.open("ab") if self.path else open(sys.stdout.fileno(), "wb", closefd=False) as file:
                    yield file
        except OSError as error:
            kind = ReaderLeftError if isinstance(error, BrokenPipeError) else OutputError
            raise kind(f"cannot write to {self.path or 'standard output'}: {error.strerror}") from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
