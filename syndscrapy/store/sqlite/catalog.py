"""A folder of crawls, each in its own SQLite file."""

import asyncio
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from syndscrapy.errors import OptionError, StoreError, UnknownCrawlError
from syndscrapy.records import timestamp, to_json
from syndscrapy.store.base import Catalog, Demand, Store, check_crawl_id
from syndscrapy.store.counters import RECHECK
from syndscrapy.store.sqlite.file import MIGRATIONS, SqliteFile, create_private
from syndscrapy.store.sqlite.store import SqliteStore
from syndscrapy.store.sqlite.workers import Workers

SUFFIX = ".sqlite3"

_DEMAND = f"""
    SELECT created_at, state, revision,
        state = 'active' OR EXISTS (SELECT 1 FROM counters WHERE name LIKE '{RECHECK}%' AND value) AS has_work,
        (SELECT coalesce(max(cursor), 0) FROM changes) AS last_change,
        (SELECT next_at FROM resources JOIN urls ON id = url_id WHERE next_at NOT NULL AND stage = 'done'
            AND crawl.state = 'completed' ORDER BY next_at LIMIT 1) AS next_at
    FROM crawl"""


class _Reading(NamedTuple):
    """A crawl's demand, good for as long as its files keep this stamp."""

    stamp: list[tuple[int, int]] | None
    demand: Demand
    next_at: float | None = None


def _stamp(path: Path) -> list[tuple[int, int]] | None:
    """None if it was written so lately that another write might leave the same times."""
    stamp = []
    for file in (str(path), f"{path}-wal"):
        with suppress(OSError):
            facts = Path(file).stat()
            stamp += [(facts.st_mtime_ns, facts.st_size)] if facts.st_size else []
    return None if any(abs(time.time() - written / 1e9) < 2 for written, _ in stamp) else stamp


class SqliteCatalog(Catalog):
    """A folder of crawls. With no `directory`, crawls are temporary: each ends when its store is closed."""

    label, has_workers = "local", False

    def __init__(self, directory: Path | None, clock: Callable[[], float] = time.time) -> None:
        self._directory = directory
        self._clock = clock
        self._readings: dict[str, _Reading] = {}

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

    async def open(self, crawl_id: str) -> SqliteStore:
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
            for lock in path.parent.glob(f"{path.name}-lock+*"):
                lock.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"cannot delete {path}: {error.strerror}") from None

    async def demands(self) -> list[Demand]:
        readings = {}
        for crawl_id in await self.ids():
            with suppress(UnknownCrawlError, OptionError):
                readings[crawl_id] = await self._read(crawl_id)
        self._readings, now = readings, self._clock()
        return [
            demand._replace(has_rechecks=is_due)
            for _, demand, next_at in readings.values()
            if demand.state in ("active", "completed")
            and ((is_due := next_at is not None and next_at <= now) or demand.has_work or demand.last_change)
        ]

    async def _read(self, crawl_id: str) -> _Reading:
        stamp = _stamp(self._existing(crawl_id))
        if stamp and (known := self._readings.get(crawl_id)) and known.stamp == stamp:
            return known
        await asyncio.sleep(0)
        try:
            async with await self.open(crawl_id) as store:
                with store.file.transaction():
                    created_at, state, revision, has_work, last_change, next_at = store.file.execute(_DEMAND).fetchone()
        except StoreError:  # whoever opens it learns why
            return _Reading(None, Demand(crawl_id, crawl_id, "active", 0, True, False, 0))
        token = f"{crawl_id} {created_at}"
        return _Reading(stamp, Demand(crawl_id, token, state, revision, bool(has_work), False, last_change), next_at)

    async def check(self, wait: float = 0) -> None:
        try:
            if self._directory:
                self._directory.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self._directory, buffering=0) as probe:
                probe.write(b"?")
        except OSError as error:
            raise StoreError(f"the state directory cannot be written: {error.strerror}; see --state-dir") from None
