"""The place where an export is written until it is whole. None of it stays behind, even after a kill."""

import glob
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

#: What a power cut left is removed by the next export, once nothing has changed in it for this long.
ABANDONED_SECONDS = 3600

#: Its standard input ends when the exporting process does, however that ends.
_REMOVER = """
import os, shutil, sys
sys.stdin.buffer.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
if os.path.isfile(sys.argv[1]): os.remove(sys.argv[1])
"""


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _new_name(path: Path) -> Path:
    for old in path.parent.glob(f".{glob.escape(path.name[:50])}.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            if all(each.lstat().st_mtime < time.time() - ABANDONED_SECONDS for each in (old, *old.glob("*"))):
                _remove(old)
    return path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.partial")


@contextmanager
def partial_of(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`. Whatever has it at the end is removed, by a second process if this one dies."""
    partial = _new_name(path)
    command = [sys.executable, "-I", "-S", "-c", _REMOVER, str(partial)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as remover:
        try:
            yield partial
        finally:
            _remove(partial)
            remover.kill()


def _open_nameless(folder: Path) -> BinaryIO | None:
    """Linux can give such a file a name later, on most file systems."""
    with suppress(OSError):
        if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _put_in_place(partial: Path, path: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.copymode(path, partial)
    partial.replace(path)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not (file := _open_nameless(path.parent)):
        with partial_of(path) as partial:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _put_in_place(partial, path)
        return
    with file:
        yield file
        file.flush()
        os.fsync(file.fileno())
        partial = _new_name(path)
        try:  # Python follows the link only if it is given a descriptor, which an absolute path then ignores
            os.link(f"/proc/self/fd/{file.fileno()}", partial, src_dir_fd=file.fileno())
            _put_in_place(partial, path)
        finally:
            partial.unlink(missing_ok=True)
