"""A folder of crawls, each in its own SQLite file."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from syndscrapy.errors import StoreError, UnknownCrawlError
from syndscrapy.records import timestamp, to_json
from syndscrapy.store.base import Catalog, Store, check_crawl_id
from syndscrapy.store.sqlite.file import MIGRATIONS, SqliteFile, create_private
from syndscrapy.store.sqlite.store import SqliteStore
from syndscrapy.store.sqlite.workers import Workers

SUFFIX = ".sqlite3"


class SqliteCatalog(Catalog):
    """With no `directory`, crawls are temporary: each ends when its store is closed."""

    def __init__(self, directory: Path | None, clock: Callable[[], float] = time.time) -> None:
        self._directory = directory
        self._clock = clock

    def _path(self, crawl_id: str) -> Path | None:
        return self._directory and self._directory / (check_crawl_id(crawl_id) + SUFFIX)

    def _existing(self, crawl_id: str) -> Path:
        if (path := self._path(crawl_id)) and path.is_file():
            return path
        raise self._unknown(crawl_id)

    def _unknown(self, crawl_id: str) -> UnknownCrawlError:
        hint = "'syndscrapy list' shows those there, and --state-dir looks elsewhere"
        return UnknownCrawlError(f"no crawl {crawl_id!r} in {self._directory}; {hint}")

    async def create(self, crawl_id: str, spider: str, seeds: Sequence[str], options: Mapping[str, Any]) -> Store:
        if path := self._path(crawl_id):
            create_private(path)
        file = SqliteFile(path)
        try:
            with file.transaction():
                file.format()
            file.prepare()
            with file.transaction(write=True):
                if file.migrate() == 0 or not path:
                    manifest = (spider, timestamp(), to_json(options))
                    file.execute("INSERT INTO crawl VALUES ('active', 0, ?, ?, ?)", manifest)
                    file.executemany("INSERT INTO seeds VALUES (?, ?)", enumerate(seeds, 1))
        except BaseException:
            file.close()
            raise
        return SqliteStore(crawl_id, file, self._clock)

    async def open(self, crawl_id: str) -> Store:
        file = SqliteFile(self._existing(crawl_id))
        try:
            with file.transaction():
                version = file.format()
            if version == 0:  # its creator died before the first commit
                raise self._unknown(crawl_id)
            file.prepare()
            if version < len(MIGRATIONS):
                with file.transaction(write=True):
                    file.migrate()
        except BaseException:
            file.close()
            raise
        return SqliteStore(crawl_id, file, self._clock)

    async def ids(self) -> list[str]:
        files = self._directory.glob(f"*{SUFFIX}") if self._directory else ()
        return sorted(file.name.removesuffix(SUFFIX) for file in files)

    async def delete(self, crawl_id: str) -> None:
        path = self._existing(crawl_id)
        workers = Workers(path)
        for name in workers.names():
            workers.remove(name)
        try:
            for ending in ("", "-wal", "-shm"):
                path.with_name(path.name + ending).unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"cannot delete {path}: {error.strerror}") from None
