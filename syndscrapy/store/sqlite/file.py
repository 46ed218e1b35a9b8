"""A crawl's SQLite file: its connection, transactions and format version."""

import asyncio
import os
import sqlite3
import threading
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from syndscrapy.errors import StoreError, SyndscrapyError, UnknownCrawlError
from syndscrapy.store.formats import refuse_newer
from syndscrapy.store.sqlite.migrations import APPLICATION_ID, MIGRATIONS, is_readable, migrate

BUSY_SECONDS = 60
#: Each commit rewrites the same few pages, and a checkpoint copies only the last version of each.
PAGES_BETWEEN_CHECKPOINTS = 4000

_ADVICE = {
    sqlite3.SQLITE_FULL: "free some disk space and run the command again: nothing already stored is lost",
    sqlite3.SQLITE_IOERR: "if the disk is full, free some space and try again: nothing already stored is lost",
    sqlite3.SQLITE_BUSY: f"another process has held it for {BUSY_SECONDS} seconds; end any frozen syndscrapy",
    sqlite3.SQLITE_CANTOPEN: "check its permissions and the free disk space, or choose another --state-dir",
    sqlite3.SQLITE_CORRUPT: "restore it from a backup, or remove it with 'syndscrapy delete' and crawl again",
    sqlite3.SQLITE_NOTADB: "restore it from a backup, or remove it with 'syndscrapy delete' and crawl again",
    sqlite3.SQLITE_READONLY: "check its permissions, or choose another --state-dir",
}


def create_private(path: Path) -> None:
    """Make sure that the file exists; a new one is for its owner only."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Never opened if it exists: closing any descriptor of a file drops the process's SQLite locks on it.
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        if not path.is_file():
            raise StoreError(f"cannot create {path}: {error.strerror}; --state-dir chooses another place") from None


def connect(path: Path, timeout: float) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw", timeout=timeout, isolation_level=None, uri=True, check_same_thread=False
    )


@cache
def _blank() -> sqlite3.Connection:
    migrate(blank := sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False), 0)
    return blank


def _temporary() -> sqlite3.Connection:
    """Each scrape needs one, and copying the tables is much quicker than creating them."""
    _blank().backup(connection := sqlite3.connect("", isolation_level=None))
    return connection


class SqliteFile:
    """A connection to a crawl's file. With no `path`, it is to a nameless database that ends with it."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._is_closing = False
        #: The connection's count of changed rows at its last `checkpoint`.
        self._checkpointed = 0
        #: A cancelled task may close the file while its checkpoint goes on.
        self._in_thread = threading.Lock()
        try:
            self._connection = connect(path, timeout=0) if path else _temporary()
        except sqlite3.Error as error:
            raise self._failure(error) from error
        self._connection.row_factory = sqlite3.Row
        self.execute = self._connection.execute
        self.executemany = self._connection.executemany

    def _failure(self, error: sqlite3.Error) -> SyndscrapyError:
        if self.path and not self.path.exists():
            return UnknownCrawlError(f"crawl {self.path.stem!r} has been deleted")
        advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        return StoreError(f"{self.path or 'temporary storage'}: {error}" + (f"; {advice}" if advice else ""))

    async def _when_unlocked(self, *statements: str, parameters: Any = ()) -> list[sqlite3.Row]:
        """Waits in the event loop, not in SQLite, so that a frozen process holds up only this crawl."""
        pause, deadline = 0.001, time.monotonic() + BUSY_SECONDS
        while True:
            try:
                return [row for statement in statements for row in self.execute(statement, parameters)]
            except sqlite3.Error as error:
                with suppress(sqlite3.Error):
                    self._connection.rollback()
                if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._failure(error) from error
            await asyncio.sleep(pause := min(pause * 1.5, 0.05))

    @asynccontextmanager
    async def transaction(self, *, write: bool = False) -> AsyncIterator[None]:
        """Never await inside one: the tasks of a process share the connection."""
        # A plain BEGIN would take no lock until its first read.
        await (self._when_unlocked("BEGIN IMMEDIATE") if write else self._when_unlocked("BEGIN", "PRAGMA user_version"))
        try:
            try:
                yield
                self.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self.execute("ROLLBACK")
        except sqlite3.Error as error:
            raise self._failure(error) from error

    async def rows(self, query: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> list[sqlite3.Row]:
        """One read, which is its own transaction."""
        return await self._when_unlocked(query, parameters=parameters)

    def value(self, query: str, *parameters: object) -> Any:
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def format(self) -> int:
        """0 for a file that holds no crawl yet. Raises for one that this version must not touch."""
        version: int = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") != APPLICATION_ID and self.value("SELECT 1 FROM sqlite_master"):
            raise StoreError(f"{self.path} is not a syndscrapy crawl")
        refuse_newer(f"{self.path} has", version, len(MIGRATIONS))
        return version

    async def prepare(self) -> None:
        """In WAL mode a commit survives any crash of the process. A power cut may undo the last few, each whole."""
        checkpoints = f"PRAGMA wal_autocheckpoint = {PAGES_BETWEEN_CHECKPOINTS}"
        await self._when_unlocked("PRAGMA journal_mode = WAL", "PRAGMA synchronous = NORMAL", checkpoints)

    def is_readable(self, version: int) -> bool:
        return is_readable(self._connection, version)

    def migrate(self, *, for_reading: bool = False) -> int:
        """Bring the file up to date inside the caller's write transaction, and return the format that it had."""
        migrate(self._connection, version := self.format(), for_reading=for_reading)
        return version

    def _has_written(self) -> bool:
        return bool(self.path) and self._connection.total_changes > self._checkpointed

    async def checkpoint(self) -> bool:
        """Move what it has written from the log to the file, as closing would. False if there is nothing to move."""
        if not self._has_written():
            return False
        self._checkpointed = self._connection.total_changes
        await asyncio.to_thread(self._empty_log)
        return True

    def _empty_log(self) -> None:
        with self._in_thread, suppress(sqlite3.Error):  # after a failure the log still has it all
            self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    async def close_in_thread(self) -> None:
        """Closing a file that was written to waits for the disk, which must not hold up the process's other crawls."""
        with suppress(sqlite3.ProgrammingError):  # it is closed already
            if self._has_written() and not self._is_closing:
                self._is_closing = True
                await asyncio.to_thread(self.close)
        if not self._is_closing:
            self.close()

    def close(self) -> None:
        with self._in_thread:
            self._connection.close()
