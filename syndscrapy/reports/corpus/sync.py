"""Keeping a folder of Markdown files in step with a crawl.

A manifest in the folder says which record each file was made from. Each write or removal is noted there before it is
made, and the note stays until a sync has ended, so the sync after a kill finishes the work and reports all of it.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

from syndscrapy.errors import OptionError, OutputError
from syndscrapy.policy.urls import digest
from syndscrapy.records import Page, to_json
from syndscrapy.reports.corpus.build_date import without_build_date
from syndscrapy.reports.corpus.pages import current_capture, records_after, require_bodies
from syndscrapy.reports.exports.corpus import (
    document_text,
    folded_name,
    index_entry,
    index_lines,
    listed_in,
    stem_of,
    url_in,
    without_time,
)
from syndscrapy.reports.exports.formats import FOLDER_INDEX
from syndscrapy.reports.exports.output import Output, is_our_index
from syndscrapy.reports.exports.records import with_site_extras
from syndscrapy.store.base import Store
from syndscrapy.version import __version__

#: Holds the manifest and the file that is being written. Git is told to ignore it.
STATE_FOLDER = ".syndscrapy-sync"
#: In a larger folder a sync notices files that are missing, but not those that somebody has edited.
MAX_INSPECTED = 25_000

_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
    CREATE TABLE IF NOT EXISTS files (
        url TEXT PRIMARY KEY,
        name TEXT,             -- NULL until it is written
        folded TEXT UNIQUE,
        cursor INTEGER,        -- of the page's record; NULL if the page is gone
        stamp TEXT,            -- the file's size and time; NULL if it must be compared with the record
        meaning TEXT,          -- what it says, apart from noise
        entry TEXT,            -- its line in llms.txt
        news TEXT              -- added, changed or removed, until that has been reported
    );
    CREATE INDEX IF NOT EXISTS files_gone ON files (url) WHERE cursor IS NULL;
    CREATE INDEX IF NOT EXISTS files_due ON files (cursor) WHERE stamp IS NULL;
    CREATE INDEX IF NOT EXISTS files_with_news ON files (name) WHERE news IS NOT NULL;"""


@dataclass(frozen=True)
class SyncReport:
    """What a sync did. The names are paths within the folder."""

    added: list[str]
    changed: list[str]
    removed: list[str]
    unchanged: int


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each of many files would double the cost of a sync
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    return f"{status.st_size} {status.st_mtime_ns}"


def _names_in(folder: str) -> set[str]:
    try:
        return set(os.listdir(folder))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return set()


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""


def _meaning(page: Page, source: bytes, *, trusts_fingerprint: bool) -> str:
    """Hashes of what a page says. Two versions that share one of them differ only in noise."""
    contents = [without_build_date(page.markdown or "", source)]
    contents += [page.semantic_sha256] if trusts_fingerprint and page.semantic_sha256 else []
    return " ".join(digest(to_json([content, page.title, page.fields])).hex() for content in contents)


@contextmanager
def _manifest_of(folder: Path) -> Iterator[sqlite3.Connection]:
    (state := folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    if not _read(state / ".gitignore"):
        (state / ".gitignore").write_text("*\n")
    try:
        with closing(sqlite3.connect(state / "manifest.sqlite3", timeout=0)) as manifest:
            manifest.executescript(_SCHEMA)
            yield manifest
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise OutputError(f"another sync is writing to {folder}") from None
        raise OutputError(f"cannot use {state}: {error}; if it is damaged, remove it and sync again") from error


class _Sync:
    def __init__(self, store: Store, folder: Path, manifest: sqlite3.Connection) -> None:
        self._store = store
        self._folder = folder
        self._manifest = manifest
        self._execute = manifest.execute
        self._facts = dict(manifest.execute("SELECT name, value FROM facts"))

    def _note(self, **facts: object) -> None:
        self._manifest.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts.items())
        self._facts |= facts

    def _is_ours(self, name: str, url: str) -> bool:
        """Not if somebody has put a file of their own in its place."""
        return url_in(_read(self._folder / name)) == url

    def _replace(self, name: str, text: str) -> None:
        path, next_file = self._folder / name, self._folder / STATE_FOLDER / "next"
        path.parent.mkdir(parents=True, exist_ok=True)
        next_file.write_bytes(text.encode(errors="replace"))
        next_file.replace(path)

    def adopt(self, source: str) -> None:
        """Take over the files of an export or a clone. After that, or for another source, compare every page."""
        changes_before = self._manifest.total_changes
        if _stamp(str(self._folder / FOLDER_INDEX)) != self._facts.get("index") and is_our_index(self._folder):
            for name in listed_in(self._folder):
                is_known = self._execute("SELECT 1 FROM files WHERE name = ? AND folded = ?", (name, folded_name(name)))
                if not is_known.fetchone() and (url := url_in(_read(self._folder / name))):
                    row = url, name, folded_name(name)
                    self._execute("INSERT OR IGNORE INTO files (url, name, folded) VALUES (?, ?, ?)", row)
        if self._manifest.total_changes != changes_before or self._facts.get("source") != source:
            self._execute("UPDATE files SET cursor = NULL, stamp = NULL, meaning = NULL")
            self._note(source=source, after=0, index=None)

    async def plan(self, wanted: Callable[[Page], bool]) -> None:
        """Mark the files whose record is new or gone, and those that were edited or deleted here."""
        live, root = set(await self._store.page_cursors()), f"{self._folder}{os.sep}"
        names_in, is_large = cache(_names_in), len(live) > MAX_INSPECTED
        gone, touched = [], []
        for number, name, cursor, stamp in self._execute("SELECT rowid, name, cursor, stamp FROM files"):
            if cursor not in live:
                gone.append((number,))
            if not stamp:
                continue
            parent, _, leaf = name.rpartition("/")
            if not (is_large and leaf in names_in(root + parent)) and stamp != _stamp(root + name):
                touched.append((number,))
        self._manifest.executemany("UPDATE files SET cursor = NULL WHERE rowid = ?", gone)
        self._manifest.executemany("UPDATE files SET stamp = NULL, meaning = NULL WHERE rowid = ?", touched)
        cursor = self._facts["after"]
        async for cursor, page in records_after(self._store, self._facts["after"]):
            if page.outcome == "ok" and wanted(page):
                self._execute(
                    "INSERT INTO files (url, cursor) VALUES (?, ?)"
                    " ON CONFLICT (url) DO UPDATE SET cursor = excluded.cursor, stamp = NULL",
                    (page.final_url, cursor),
                )
        self._note(after=cursor)
        self._manifest.commit()

    def remove(self) -> None:
        self._execute("DELETE FROM files WHERE cursor IS NULL AND name IS NULL")
        for url, name in self._execute("SELECT url, name FROM files WHERE cursor IS NULL").fetchall():
            self._execute("UPDATE files SET news = 'removed' WHERE url = ?", (url,))
            self._manifest.commit()
            if self._is_ours(name, url):
                (self._folder / name).unlink()
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (self._folder / parent).rmdir()

    def _free_name(self, url: str) -> str:
        stem = stem_of(url)
        for rank in count(1):
            name = f"{stem}~{rank}.md" if rank > 1 else f"{stem}.md"
            is_taken = self._execute("SELECT 1 FROM files WHERE folded = ?", (folded_name(name),)).fetchone()
            if not is_taken and not os.path.lexists(self._folder / name):
                break
        return name

    async def write(self, *, trusts_fingerprints: bool) -> None:
        """In the order in which a plain export gives out names that collide."""
        due = "SELECT rowid FROM files WHERE stamp IS NULL AND cursor IS NOT NULL ORDER BY length(url), url DESC"
        for (number,) in self._execute(due).fetchall():
            query = "SELECT url, name, cursor, meaning, entry, news FROM files WHERE rowid = ?"
            url, name, cursor, old_meaning, old_entry, news = self._execute(query, (number,)).fetchone()
            if not (capture := await current_capture(self._store, cursor)):
                continue
            page = await with_site_extras(self._store, capture, ("markdown",))
            text, old_text = document_text(page), _read(self._folder / name) if name else ""
            if not name or (url_in(old_text) != url and os.path.lexists(self._folder / name)):
                name, old_text = self._free_name(url), ""
            meaning = _meaning(page, capture.body or b"", trusts_fingerprint=trusts_fingerprints)
            means_the_same = not set(meaning.split()).isdisjoint((old_meaning or "").split())
            is_same = old_text and (means_the_same or without_time(old_text) == without_time(text))
            if not is_same:
                news = "changed" if old_text and news != "added" else "added"
                update = "UPDATE files SET name = ?, folded = ?, news = ?, meaning = NULL WHERE rowid = ?"
                self._execute(update, (name, folded_name(name), news, number))
                self._manifest.commit()
                self._replace(name, text)
            if (entry := index_entry(name, page)) != old_entry:
                self._note(index=None)
            facts = _stamp(str(self._folder / name)), meaning, entry, number
            update = (
                "UPDATE files SET stamp = ?, meaning = ?, entry = ?, news = nullif(news, 'removed') WHERE rowid = ?"
            )
            self._execute(update, facts)

    def finish(self) -> SyncReport:
        """Bring llms.txt up to date, unless the folder has somebody else's."""
        news: dict[str, list[str]] = {"added": [], "changed": [], "removed": []}
        for name, kind in self._execute("SELECT name, news FROM files WHERE news IS NOT NULL ORDER BY name"):
            news[kind].append(name)
        self._execute("DELETE FROM files WHERE cursor IS NULL")
        self._execute("UPDATE files SET news = NULL WHERE news IS NOT NULL")
        index = self._folder / FOLDER_INDEX
        is_due = news["removed"] or _stamp(str(index)) != self._facts.get("index")
        if is_due and (is_our_index(self._folder) or not os.path.lexists(index)):
            entries = self._execute("SELECT url, entry FROM files WHERE entry IS NOT NULL ORDER BY folded")
            if (text := "".join(index_lines(self._store.crawl_id, entries))) != _read(index):
                self._replace(FOLDER_INDEX, text)
        self._note(index=_stamp(str(index)))
        (files,) = self._execute("SELECT count(name) FROM files").fetchone()
        self._manifest.commit()
        return SyncReport(**news, unchanged=files - len(news["added"]) - len(news["changed"]))


async def sync_folder(
    store: Store, folder: Path, wanted: Callable[[Page], bool] = lambda page: True, selection: str = ""
) -> SyncReport:
    """`selection` must differ whenever `wanted` does."""
    folder = folder.expanduser().absolute()
    if folder.exists() and not folder.is_dir():
        raise OptionError("output", f"{folder} is a file, and a sync fills a folder")
    await require_bodies(store, "a Markdown folder")
    crawl = await store.manifest()
    # With these, a fingerprint covers less of a page than its file does.
    is_partial = any(crawl.options.get(name) for name in ("watch_selector", "fields", "offers"))
    with Output(folder).explaining_errors(), _manifest_of(folder) as manifest:
        sync = _Sync(store, folder, manifest)
        sync.adopt(to_json([__version__, crawl.crawl_id, crawl.created_at, crawl.seeds, selection]))
        await sync.plan(wanted)
        sync.remove()
        await sync.write(trusts_fingerprints=not is_partial)
        return sync.finish()
