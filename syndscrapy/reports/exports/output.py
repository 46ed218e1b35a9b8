"""Where an export goes: standard output, or a file that is replaced whole or not at all."""

import os
import re
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

from syndscrapy.errors import OptionError, OutputError
from syndscrapy.reports.exports.formats import FOLDER_INDEX, FOLDER_SIGNATURE, Format

_SUFFIXES: dict[str, Format] = {".json": "json", ".csv": "csv", ".md": "markdown", ".warc": "warc", ".xml": "sitemap"}
_NAMES: dict[str, Format] = {"llms.txt": "llms", "llms-full.txt": "llms-full"}
_OTHER_FORMATS = (".tsv", ".xls", ".xlsx", ".zip", ".tar", ".bz2", ".xz", ".zst", ".parquet", ".db", ".sqlite3")


class ReaderLeftError(OutputError):
    """The error for a pipe whose other end was closed, as `head` does once it has enough."""


class _Terminal:
    """A terminal, on which a page's control codes are shown as JSON escapes and not obeyed."""

    _CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\xc2[\x80-\x9f]|\r(?!\n|$)")

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, data: bytes) -> int:
        return self._file.write(self._CONTROL.sub(lambda code: b"\\u%04x" % code[0][-1], data))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


@dataclass(frozen=True)
class Output:
    """An export's destination: standard output, a file or a folder."""

    #: None is standard output.
    path: Path | None
    format: Format = "jsonl"
    #: Markdown, as one file for each page.
    is_folder: bool = False

    @classmethod
    def to(cls, target: str | os.PathLike[str] | None, format: Format | None = None) -> Self:
        """Checks the place now, so that a long crawl does not end in a mistyped folder."""
        if target is None or target == "-":
            return cls(None, format or "jsonl")
        path, has_slash = Path(target).expanduser().absolute(), os.fspath(target).endswith(("/", os.sep))
        name = path.name.lower().removesuffix(".gz")
        suffix = Path(name).suffix
        if not format and not has_slash and suffix in _OTHER_FORMATS:
            raise OptionError("output", f"cannot write {suffix} files; name it .jsonl, {', '.join(_SUFFIXES)} or DIR/")
        format = format or ("markdown" if has_slash else _NAMES.get(name) or _SUFFIXES.get(suffix, "jsonl"))
        try:
            is_named_file = suffix in (".md", ".txt") or cls(path).is_stream
            is_folder = format == "markdown" and (has_slash or path.is_dir() or not is_named_file)
            if not is_folder and (has_slash or path.is_dir()):
                raise OptionError(
                    "output", f"{target} is a folder, which only Markdown fills; name a file, or end it with /"
                )
            existing = next(place for place in (path, *path.parents) if place.exists())
            if not os.access(existing, os.W_OK) or ((is_folder or existing != path) and not existing.is_dir()):
                raise OptionError("output", f"cannot write {target}: {existing} is not writable, or not a folder")
            if is_folder and not is_replaceable(path):
                raise OptionError("output", f"{target} holds files that are not an earlier export; name a new folder")
        except OSError as error:
            raise OptionError("output", f"cannot write {target}: {error.strerror}") from None
        return cls(path, format, is_folder)

    def __str__(self) -> str:
        """What `to` takes for the same place."""
        return f"{self.path or '-'}{os.sep if self.is_folder else ''}"

    @property
    def is_compressed(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".gz"

    @property
    def is_stream(self) -> bool:
        """Standard output, a pipe or a device: written to as it is, never replaced."""
        if self.path is None or self.path.parent in (Path("/dev"), Path("/dev/fd")):
            return True
        return self.path.exists() and not (self.path.is_file() or self.path.is_dir())

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kind = ReaderLeftError if isinstance(error, BrokenPipeError) else OutputError
            raise kind(f"cannot write to {self.path or 'standard output'}: {error.strerror}") from error

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self.explaining_errors():
            if self.path and not self.is_stream:
                from syndscrapy.reports.exports.partial import replacing

                with replacing(self.path.resolve()) as file:
                    yield file
            else:
                with self.path.open("ab") if self.path else open(sys.stdout.fileno(), "wb", closefd=False) as file:
                    yield cast(BinaryIO, _Terminal(file)) if file.isatty() else file

    async def write(self, chunks: AsyncIterator[bytes]) -> None:
        with self.open() as file:
            async for chunk in chunks:
                file.write(chunk)


def is_our_index(folder: Path) -> bool:
    """Whether an export wrote the folder's llms.txt."""
    with suppress(OSError), (folder / FOLDER_INDEX).open("rb") as index:
        return FOLDER_SIGNATURE.encode() in index.read(1000)
    return False


def is_replaceable(folder: Path) -> bool:
    """An export replaces an earlier one, and nobody else's files."""
    return is_our_index(folder) or not folder.is_dir() or all(entry.name.startswith(".") for entry in folder.iterdir())


def exchange(one: Path, other: Path) -> bool:
    """Swap two names in one step. False where the system or the file system cannot."""
    import ctypes

    at_cwd, flag = -100, 2  # Linux's AT_FDCWD and RENAME_EXCHANGE
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return rename is not None and rename(at_cwd, os.fsencode(one), at_cwd, os.fsencode(other), flag) == 0
