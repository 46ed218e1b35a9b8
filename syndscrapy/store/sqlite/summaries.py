"""The file that caches a summary of each crawl in a folder, so that a list need not open them all."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from syndscrapy.errors import StoreError
from syndscrapy.store.sqlite.file import connect, create_private

NAME = "summaries.cache"


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """It never waits long for another process, and starts afresh if the file is damaged."""
    try:
        with closing(connect(path, timeout=0.05)) as connection:
            connection.executescript(
                "PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                "CREATE TABLE IF NOT EXISTS summaries (crawl_id TEXT PRIMARY KEY, summary TEXT NOT NULL)"
            )
            yield connection
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            path.unlink(missing_ok=True)
        raise


def read_summaries(directory: Path) -> dict[str, str]:
    with suppress(sqlite3.Error, OSError), _opened(directory / NAME) as connection:
        return dict(connection.execute("SELECT crawl_id, summary FROM summaries"))
    return {}


def write_summaries(directory: Path, summaries: Mapping[str, str]) -> None:
    with suppress(sqlite3.Error, OSError, StoreError):
        create_private(directory / NAME)
        with _opened(directory / NAME) as connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.executemany("REPLACE INTO summaries VALUES (?, ?)", summaries.items())
            connection.execute("COMMIT")


def drop_summary(directory: Path, crawl_id: str) -> None:
    with suppress(sqlite3.Error, OSError), _opened(directory / NAME) as connection:
        connection.execute("DELETE FROM summaries WHERE crawl_id = ?", (crawl_id,))
