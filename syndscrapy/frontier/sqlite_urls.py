"""Admitting URLs to the SQLite frontier: dedupe, skips and shortest-path depth. The caller holds the transaction."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from sqlite3 import Row

from syndscrapy.frontier.base import LINKED, TRAP, Entry
from syndscrapy.policy.urls import origin_of, url_key
from syndscrapy.records import Page, Skip
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.counters import LISTING, PAGE
from syndscrapy.store.sqlite_file import SqliteFile

REMEMBERED_KEYS = 50_000
REACHED = "already_reached"


class UrlTable:
    def __init__(self, file: SqliteFile, config: Callable[[], CrawlConfig]) -> None:
        self._file = file
        self._config = config
        #: Keys known to be stored at this depth or less. It spares a query for most links, and may be dropped freely.
        self._depths: dict[bytes, int] = {}
        #: Those of them that an ordinary link would promote.
        self._lowly: set[bytes] = set()

    def forget(self) -> None:
        self._depths.clear()
        self._lowly.clear()

    def remembers(self, key: bytes) -> bool:
        return key in self._depths

    def by_key(self, key: bytes) -> Row | None:
        row: Row | None = self._file.execute("SELECT * FROM urls WHERE key = ?", (key,)).fetchone()
        return row

    def claimant(self, key: bytes) -> Row | None:
        """The URL whose redirects are fetching, or have fetched, this key."""
        query = "SELECT urls.* FROM claims JOIN urls ON id = owner WHERE claims.key = ?"
        row: Row | None = self._file.execute(query, (key,)).fetchone()
        return row

    def url_of(self, url_id: int | None) -> str | None:
        """Where the page was, after any redirects."""
        url: str | None = self._file.value("SELECT coalesce(target, url) FROM urls WHERE id = ?", url_id)
        return url

    def queue_for(self, origin: str) -> int:
        if not (queue := self._file.value("SELECT id FROM queues WHERE origin = ?", origin)):
            queue = self._file.execute("INSERT INTO queues (origin) VALUES (?)", (origin,)).lastrowid
        return int(queue)

    def admit(self, entries: Iterable[Entry], depth: int, parent: Row | None, wake_at: float | None = None) -> int:
        """Return how many were known already."""
        if len(self._depths) > REMEMBERED_KEYS:
            self.forget()
        depths, lowly, repeats = self._depths, self._lowly, 0
        parent_id, late = (parent["id"], self._finds_late(parent)) if parent else (None, False)
        for entry in entries:
            key = entry.key
            if depths.get(key, depth + 1) <= depth and not entry.listed_date and (key not in lowly or entry.doubted):
                repeats += 1
                continue
            priority, doubted = entry.priority, entry.doubted
            if row := self.by_key(key):
                repeats += 1
                depths[key] = min(depth, row["depth"])
                priority, doubted = self._promote(row, entry, wake_at)
                self.shorten(row, depth, parent_id)
            else:
                depths[key] = depth
                self._insert(entry, depth, parent_id, late)
            (lowly.add if entry.request is None and (doubted or priority < LINKED) else lowly.discard)(key)
        return repeats

    def _finds_late(self, row: Row) -> bool:
        rechecked = row["role"] and self._file.value("SELECT 1 FROM resources WHERE url_id = ?", row["id"])
        return bool(row["late"] or rechecked)

    def _insert(self, entry: Entry, depth: int, parent: int | None, late: bool) -> None:
        skip = entry.skip or (None if entry.listing else self._too_deep(depth))
        if not entry.skip and (owner := self.claimant(entry.key)) and owner["stage"] == "done":
            skip = _reached_by(owner)
            self.shorten(owner, depth, parent)
        self._file.execute(
            "INSERT INTO urls (key, url, request, priority, doubted, listing, listed_date, role, late, depth, parent,"
            " stage, queue, reason, detail) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(entry.key, entry.url, entry.request, entry.priority, entry.doubted, entry.listing, entry.listed_date),
                *(LISTING if entry.listing else PAGE, late, depth, parent, *self._place(entry.url, skip)),
            ),
        )

    def _promote(self, row: Row, entry: Entry, wake_at: float | None) -> tuple[int, bool]:
        """Give a known link what a further entry for it brings, and return its priority and doubt."""
        before = row["priority"], bool(row["doubted"]), row["listed_date"]
        if row["request"] is not None or entry.doubted:
            return before[:2]
        # Two listings may date a page differently, and must not wake it in turns.
        after = max(entry.priority, before[0]), False, max(entry.listed_date or "", before[2] or "") or None
        if after != before:
            update = "UPDATE urls SET priority = ?, doubted = ?, listed_date = ? WHERE id = ?"
            self._file.execute(update, (*after, row["id"]))
            if row["reason"] == TRAP and row["doubted"]:
                self.place(row, None)
            if wake_at is not None and after[2] != before[2]:
                self._file.execute(
                    "UPDATE resources SET next_at = min(next_at, ?) WHERE url_id = ?", (wake_at, row["id"])
                )
        return after[:2]

    def _place(self, url: str, skip: Skip | None) -> tuple[str, int | None, str | None, str | None]:
        if skip:
            return "skipped", None, skip.reason, skip.detail
        return "queued", self.queue_for(origin_of(url)), None, None

    def place(self, row: Row, skip: Skip | None) -> None:
        """Skip a URL, or queue it as not yet begun."""
        self._file.execute(
            "UPDATE urls SET stage = ?, queue = ?, reason = ?, detail = ?, charged = 0, worker = NULL WHERE id = ?",
            (*self._place(row["url"], skip), row["id"]),
        )

    def mark_reached(self, row: Row, owner: Row) -> None:
        self.place(row, _reached_by(owner))
        self.shorten(owner, row["depth"], row["parent"])

    def _too_deep(self, depth: int) -> Skip | None:
        limit = self._config().max_depth
        if limit is None or depth <= limit:
            return None
        return Skip("max_depth", f"it is beyond --max-depth {limit}")

    def shorten(self, row: Row, depth: int, parent: int | None) -> None:
        """Give a URL a shorter path, and pass the gain on to everything found through it."""
        pending = deque([(row, depth, parent)])
        while pending:
            row, depth, parent = pending.popleft()
            update = "UPDATE urls SET depth = ?, parent = ? WHERE id = ? AND depth > ?"
            if row["depth"] <= depth or not self._file.execute(update, (depth, parent, row["id"], depth)).rowcount:
                continue
            if row["reason"] == "max_depth" and not self._too_deep(depth):
                self.place(row, None)
            elif row["reason"] == REACHED and (owner := self.claimant(row["key"])):
                pending.append((owner, depth, parent))
            elif page := self._move_record(row["id"], depth, parent):
                if page.outcome == "duplicate" and (key := row["target_key"]):
                    twin = self.claimant(key) or self.by_key(key)
                    pending += [(twin, depth, parent)] if twin else []
                elif page.outcome == "ok":
                    keys = (url_key(link, self._config().merge_trailing_slash) for link in page.links)
                    pending += ((child, depth + 1, row["id"]) for child in map(self.by_key, keys) if child)

    def _move_record(self, url_id: int, depth: int, parent: int | None) -> Page | None:
        if not (record := self._file.value("SELECT record FROM pages WHERE url_id = ?", url_id)):
            return None
        page = replace(Page.from_json(record), depth=depth, parent_url=self.url_of(parent))
        self._file.execute("UPDATE pages SET record = ? WHERE url_id = ?", (page.to_json(), url_id))
        return page

    def reconsider(self, judge: Callable[[str], Skip | None], after: int, limit: int) -> int | None:
        """Judge one batch, and return the ID to go on after, if any."""
        query = "SELECT * FROM urls WHERE id > ? AND stage IN ('queued', 'skipped') ORDER BY id LIMIT ?"
        rows = self._file.execute(query, (after, limit)).fetchall()
        for row in rows:
            if row["reason"] not in (REACHED, "cancelled") and not row["listing"]:
                is_link = row["depth"] > 0 and row["request"] is None
                skip = (judge(row["url"]) if is_link else None) or self._too_deep(row["depth"])
                if row["detail"] != (skip and skip.detail):
                    self.place(row, skip)
        return rows[-1]["id"] if rows else None


def _reached_by(owner: Row) -> Skip:
    return Skip(REACHED, f"it was fetched through a redirect from {owner['url']}")
