"""A folder of crawls, each in its own SQLite file."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from syndscrapy.errors import StoreError, UnknownCrawlError
from syndscrapy.records import timestamp, to_json
from syndscrapy.store.base import Catalog, Store, check_crawl_id
from syndscrapy.store.sqlite.clock import rewind, seconds_ahead
from syndscrapy.store.sqlite.file import SqliteFile, create_private
from syndscrapy.store.sqlite.stamps import stamp_of
from syndscrapy.store.sqlite.store import SqliteStore
from syndscrapy.store.sqlite.summaries import drop_summary, read_summaries, write_summaries
from syndscrapy.store.sqlite.workers import Workers

SUFFIX = ".sqlite3"


class SqliteCatalog(Catalog):
    """A folder of crawls. With no `directory`, crawls are temporary: each ends when its store is closed."""

    label, has_workers = "local", False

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
            async with file.transaction():
                file.format()
            await file.prepare()
            async with file.transaction(write=True):
                if file.migrate() == 0 or not path:
                    manifest = (spider, timestamp(), to_json(options))
                    file.execute(
                        "INSERT INTO crawl (state, spider, created_at, options) VALUES ('active', ?, ?, ?)", manifest
                    )
                    file.executemany("INSERT INTO seeds VALUES (?, ?)", enumerate(seeds, 1))
        except BaseException:
            file.close()
            raise
        return SqliteStore(crawl_id, file, self._clock)

    async def open(self, crawl_id: str) -> SqliteStore:
        file = SqliteFile(self._existing(crawl_id))
        try:
            async with file.transaction():
                version = file.format()
                needs_writing = not file.is_readable(version) or seconds_ahead(file, self._clock())
            if version == 0:  # its creator died before the first commit
                raise self._unknown(crawl_id)
            await file.prepare()
            if needs_writing:
                async with file.transaction(write=True):
                    file.migrate(for_reading=True)
                    rewind(file, self._clock())
        except BaseException:
            file.close()
            raise
        return SqliteStore(crawl_id, file, self._clock)

    async def ids(self) -> list[str]:
        names: list[str] = []
        with suppress(FileNotFoundError, NotADirectoryError):  # `glob` takes several times as long
            names = os.listdir(self._directory) if self._directory else []  # noqa: PTH208
        return sorted(name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX))

    async def delete(self, crawl_id: str) -> None:
        path = self._existing(crawl_id)
        drop_summary(path.parent, crawl_id)
        workers = Workers(path)
        for name in workers.names():
            workers.remove(name)
        try:
            for ending in ("", "-wal", "-shm"):
                path.with_name(path.name + ending).unlink(missing_ok=True)
            for lock in path.parent.glob(f"{path.name}-lock+*"):
                lock.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"cannot delete {path}: {error.strerror}") from None

    async def stamps(self) -> dict[str, str]:
        return {crawl_id: stamp_of(f"{self._directory}/{crawl_id}{SUFFIX}") for crawl_id in await self.ids()}

    async def summaries(self) -> dict[str, str]:
        return read_summaries(self._directory) if self._directory else {}

    async def keep_summaries(self, summaries: Mapping[str, str]) -> None:
        if self._directory and summaries:
            write_summaries(self._directory, summaries)

    async def check(self, wait: float = 0) -> None:
        try:
            if self._directory:
                self._directory.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._directory, buffering=0) as probe:
                probe.write(b"?")
        except OSError as error:
            raise StoreError(f"the state directory cannot be written: {error.strerror}; see --state-dir") from None
