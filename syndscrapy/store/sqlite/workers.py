"""Which workers of a local crawl are alive.

Each holds a lock on an empty file beside the crawl, which the operating system drops when the process dies. So a
resume need not wait for a dead process's leases to expire. The locks are SQLite's own, which work on every
platform and between two workers in one process.
"""

import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from syndscrapy.store.sqlite.file import connect, create_private

Presence = Literal["alive", "dead", "left"]
_INFIX = "-worker+"  # no crawl ID holds a "+"


class Workers:
    def __init__(self, crawl_file: Path | None) -> None:
        self._crawl_file = crawl_file
        self._own: dict[str, sqlite3.Connection | None] = {}

    def _file(self, name: str) -> Path | None:
        return self._crawl_file and self._crawl_file.with_name(self._crawl_file.name + _INFIX + name)

    def names(self) -> list[str]:
        if not self._crawl_file:
            return list(self._own)
        files = self._crawl_file.parent.glob(f"{self._crawl_file.name}{_INFIX}{'?' * 8}")
        return [file.name.rpartition(_INFIX)[2] for file in files]

    def join(self) -> str:
        """Call inside a write transaction, so that nobody sees the file before it is locked."""
        name, lock = secrets.token_hex(4), None
        if file := self._file(name):
            create_private(file)
            lock = connect(file, timeout=5)
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        self._own[name] = lock
        return name

    def remove(self, name: str) -> None:
        if lock := self._own.pop(name, None):
            lock.close()
        if file := self._file(name):
            with suppress(OSError):
                file.unlink()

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
