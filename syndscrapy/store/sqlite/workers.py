"""Which workers of a local crawl are alive.

Each holds a lock on an empty file near the crawl, which the operating system drops when the process dies. So a
resume need not wait for a dead process's leases to expire. The locks are SQLite's own, which work on every
platform and between two workers in one process. A holder also touches its file now and then, which a frozen one
does not.
"""

import asyncio
import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from syndscrapy.store.base import LEASE_SECONDS
from syndscrapy.store.sqlite.file import connect, create_private

Presence = Literal["alive", "dead", "left"]
#: A folder of their own, as listing one with thousands of crawls would take longer than a check.
_FOLDER = "workers"
_INFIX = "-worker+"  # no crawl ID holds a "+"


def _lock(file: Path, timeout: float) -> sqlite3.Connection | None:
    """Closing the connection unlocks the file. None if another holds it."""
    create_private(file)
    connection = connect(file, timeout)
    try:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        connection.close()
        return None
    return connection


def _touch(file: Path) -> None:
    with suppress(OSError):
        os.utime(file)  # it must not be opened, as closing it would drop the lock


def _is_neglected(file: Path) -> bool:
    try:
        return time.time() - file.stat().st_mtime > LEASE_SECONDS
    except OSError:
        return True


@contextmanager
def job_lock(crawl_file: Path | None, name: str, *, is_temporary: bool = False) -> Iterator[bool]:
    """Yields whether the caller may do the job: it has the lock, or the holder is frozen."""
    if not crawl_file:
        yield True
    elif not (lock := _lock(file := crawl_file.with_name(f"{crawl_file.name}-lock+{name}"), timeout=0)):
        yield _is_neglected(file)
    else:

        async def keep() -> None:
            while True:
                await asyncio.sleep(LEASE_SECONDS / 4)
                _touch(file)

        _touch(file)
        keeping = asyncio.create_task(keep())
        try:
            yield True
        finally:
            keeping.cancel()
            lock.close()
            if is_temporary:  # the file of another lock stays, as a process may have opened it and be about to lock it
                with suppress(OSError):
                    file.unlink()


class Workers:
    """The processes that have joined a local crawl."""

    def __init__(self, crawl_file: Path | None) -> None:
        self._crawl_file = crawl_file
        self._own: dict[str, sqlite3.Connection | None] = {}

    def _file(self, name: str) -> Path | None:
        return self._crawl_file and self._crawl_file.parent / _FOLDER / (self._crawl_file.name + _INFIX + name)

    def names(self) -> list[str]:
        if not self._crawl_file:
            return list(self._own)
        files: list[str] = []
        with suppress(OSError):  # `glob` takes several times as long
            files = os.listdir(self._crawl_file.parent / _FOLDER)  # noqa: PTH208
        prefix = self._crawl_file.name + _INFIX
        return [file.removeprefix(prefix) for file in files if file.startswith(prefix)]

    def join(self) -> str:
        """Call inside a write transaction, so that nobody sees the file before it is locked."""
        name = secrets.token_hex(4)
        lock = _lock(file, timeout=5) if (file := self._file(name)) else None
        self._own[name] = lock
        return name

    def remove(self, name: str) -> None:
        if lock := self._own.pop(name, None):
            lock.close()
        if file := self._file(name):
            with suppress(OSError):
                file.unlink()

    def heartbeat(self, name: str) -> None:
        if file := self._file(name):
            _touch(file)

    def is_working(self, name: str) -> bool:
        """Whether it is alive, and not frozen."""
        file = self._file(name)
        return name in self._own or bool(file and not _is_neglected(file) and self.presence(name) == "alive")

    def presence(self, name: str) -> Presence:
        if name in self._own:
            return "alive"
        file = self._file(name)
        if not file or not file.exists():
            return "left"
        try:
            with closing(connect(file, timeout=0)) as probe:
                probe.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return "alive"
        return "dead"
