"""Going through all of a crawl's pages, and the scratch space for what does not fit in memory."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager

from syndscrapy.errors import OutputError
from syndscrapy.records import Page
from syndscrapy.store.base import Store


async def pages_of(store: Store) -> AsyncIterator[tuple[int, Page]]:
    """Each page with its cursor. A store may answer without waiting, so this lets a server's other tasks run."""
    async for rows in store.batches():
        for row in rows:
            yield row.cursor, Page.from_json(row.json)
            await asyncio.sleep(0)


@contextmanager
def scratch(schema: str) -> Iterator[sqlite3.Connection]:
    """A database that spills to a nameless temporary file."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; {schema}")
            yield database
    except sqlite3.OperationalError as error:
        raise OutputError(f"cannot keep temporary data: {error}; TMPDIR chooses another place") from error
