"""Admitting URLs: dedupe, skips and shortest-path depth. The caller holds the transaction."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from syndscrapy.frontier.base import ACTION, LINKED, NOFOLLOW, UNDONE_BY_A_LINK, Entry
from syndscrapy.policy.urls import origin_of, url_key
from syndscrapy.records import Page, Skip
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.counters import PAGE, SITEMAP
from syndscrapy.store.tables import NewUrl, Tables, UrlRow

REMEMBERED_KEYS = 50_000
REACHED = "already_reached"

#: By origin, those that one transaction has looked up.
_Queues = dict[str, int | str]
#: A URL's stage, queue, and any skip's reason and detail.
_Placing = tuple[str, int | str | None, str | None, str | None]


class Admission:
    """Adds URLs to a crawl's tables: each once, at the depth of its shortest path."""

    def __init__(self, tables: Tables, config: Callable[[], CrawlConfig]) -> None:
        self.tables = tables
        self.config = config
        #: Keys known to be stored at this depth or less. It spares a query for most links, and may be dropped freely.
        self._depths: dict[bytes, int] = {}
        #: Those of them that an ordinary link would promote.
        self._promotable: set[bytes] = set()

    def forget(self) -> None:
        self._depths.clear()
        self._promotable.clear()

    def remembers(self, key: bytes) -> bool:
        return key in self._depths

    def unseen(self, entries: Iterable[Entry], depth: int) -> Iterator[Entry]:
        """The entries that may change something."""
        if len(self._depths) > REMEMBERED_KEYS:
            self.forget()
        depths, promotable = self._depths, self._promotable
        for entry in entries:
            key = entry.key
            if depths.get(key, depth + 1) > depth or entry.listed_date or (key in promotable and not entry.doubted):
                yield entry

    def admit(self, entries: Iterable[Entry], depth: int, parent: UrlRow | None, *, wake: bool = False) -> int:
        """Return how many were new."""
        parent_id, late = (parent["id"], self._finds_late(parent)) if parent else (None, False)
        if not (entries := list(self.unseen(entries, depth))):
            return 0
        added, queues, new = 0, _Queues(), list[NewUrl]()
        unknown = self.tables.unknown([entry.key for entry in entries])
        for entry in self.unseen(entries, depth):  # again, as some may repeat others
            key, priority, doubted = entry.key, entry.priority, entry.doubted
            if new and key not in unknown:  # what follows reads the table
                self.tables.insert(new)
                new = []
            if key not in unknown and (row := self.tables.by_key(key)):
                self._depths[key] = min(depth, row["depth"])
                priority, doubted = self._promote(row, entry, wake)
                self.shorten(row, depth, parent_id)
            else:
                added += 1
                self._depths[key] = depth
                owner = None if key in unknown or entry.skip else self.tables.claimant(key)
                new.append(self._new_url(entry, depth, parent_id, late, owner, queues))
                unknown.discard(key)
            is_promotable = entry.request is None and (doubted or priority < LINKED)
            (self._promotable.add if is_promotable else self._promotable.discard)(key)
        self.tables.insert(new)
        return added

    def _finds_late(self, row: UrlRow) -> bool:
        return bool(row["late"] or (row["role"] and self.tables.resource(row["id"])))

    def _new_url(
        self, entry: Entry, depth: int, parent: int | None, late: bool, owner: UrlRow | None, queues: _Queues
    ) -> NewUrl:
        skip = entry.skip or (None if entry.sitemap_level else self._too_deep(depth))
        if owner and owner["stage"] == "done":
            skip = _reached_by(owner)
            self.shorten(owner, depth, parent)
        return NewUrl(
            entry.key,
            entry.url,
            entry.request,
            entry.priority,
            entry.doubted,
            entry.sitemap_level,
            entry.listed_date,
            SITEMAP if entry.sitemap_level else PAGE,
            late,
            depth,
            parent,
            *self._placing(entry.url, skip, queues),
        )

    def _promote(self, row: UrlRow, entry: Entry, wake: bool) -> tuple[int, bool]:
        """Give a known link what a further entry for it brings, and return its priority and doubt."""
        before = row["priority"], bool(row["doubted"]), row["listed_date"]
        if row["request"] is not None or entry.doubted:
            return before[:2]
        # Two listings may date a page differently, and must not wake it in turns.
        after = max(entry.priority, before[0]), False, max(entry.listed_date or "", before[2] or "") or None
        if after != before:
            self.tables.update(row, priority=after[0], doubted=False, listed_date=after[2])
            if row["reason"] in UNDONE_BY_A_LINK and row["doubted"]:
                self.place(row, entry.skip or self._too_deep(row["depth"]))
            if wake and after[2] != before[2]:
                self.tables.wake(row["id"])
        return after[:2]

    def _placing(self, url: str, skip: Skip | None, queues: _Queues) -> _Placing:
        if skip:
            return "skipped", None, skip.reason, skip.detail
        if (origin := origin_of(url)) not in queues:
            queues[origin] = self.tables.queue_for(origin)
        return "queued", queues[origin], None, None

    def place(self, row: UrlRow, skip: Skip | None, **more: object) -> None:
        """Skip a URL, or queue it as not yet begun."""
        stage, queue, reason, detail = self._placing(row["url"], skip, {})
        self.tables.update(
            row, charged=False, worker=None, stage=stage, queue=queue, reason=reason, detail=detail, **more
        )

    def mark_reached(self, row: UrlRow, owner: UrlRow) -> None:
        self.place(row, _reached_by(owner))
        self.shorten(owner, row["depth"], row["parent"])

    def _too_deep(self, depth: int) -> Skip | None:
        limit = self.config().max_depth
        if limit is None or depth <= limit:
            return None
        return Skip("max_depth", f"it is beyond --max-depth {limit}")

    def shorten(self, row: UrlRow, depth: int, parent: int | None) -> None:
        """Give a URL a shorter path, and pass the gain on to everything found through it."""
        tables, pending = self.tables, deque([(row, depth, parent)])
        while pending:
            row, depth, parent = pending.popleft()
            if row["depth"] <= depth or (row := tables.by_id(row["id"]))["depth"] <= depth:
                continue
            tables.update(row, depth=depth, parent=parent)
            if row["reason"] == "max_depth" and not self._too_deep(depth):
                self.place(row, None)
            elif row["reason"] == REACHED and (owner := tables.claimant(row["key"])):
                pending.append((owner, depth, parent))
            elif page := self._move_record(row, depth, parent):
                if page.outcome == "duplicate" and (key := row["target_key"]):
                    twin = tables.claimant(key) or tables.by_key(key)
                    pending += [(twin, depth, parent)] if twin else []
                elif page.outcome == "ok":
                    keys = [url_key(link, self.config().merge_trailing_slash) for link in page.links]
                    tables.preload(keys)
                    pending += ((child, depth + 1, row["id"]) for child in map(tables.by_key, keys) if child)

    def _move_record(self, row: UrlRow, depth: int, parent: int | None) -> Page | None:
        if not ((row["stage"] == "done" or row["role"]) and (record := self.tables.record(row["id"]))):
            return None
        page = replace(Page.from_json(record), depth=depth, parent_url=self.tables.url_of(parent))
        self.tables.rewrite_record(row["id"], page.to_json())
        return page

    def reconsider(self, judge: Callable[[str], Skip | None], after: int, limit: int) -> int | None:
        """Judge one batch, and return the ID to go on after, if any."""
        rows = self.tables.not_begun(after, limit)
        config = self.config()  # what a link's markup has decided, its URL cannot decide again
        lasting = {REACHED: True, "cancelled": True, ACTION: not config.follow_actions, NOFOLLOW: config.obey_nofollow}
        for row in rows:
            if not lasting.get(row["reason"]) and not row["listing"]:
                is_link = row["depth"] > 0 and row["request"] is None
                skip = (judge(row["url"]) if is_link else None) or self._too_deep(row["depth"])
                if row["detail"] != (skip and skip.detail):
                    self.place(row, skip)
        return rows[-1]["id"] if rows else None

    def start_over(self, row: UrlRow, role: str) -> None:
        """Queue a finished URL again, at no cost to the budget."""
        columns = {"stage": "ready", "role": row["role"] if row["listing"] else role, "retries": 0, "crashes": 0}
        if row["request"] is None or role:  # a spider's request is stored only as last redirected
            columns |= dict.fromkeys(("target", "target_key", "redirects"))
            columns["queue"] = self.tables.queue_for(origin_of(row["url"]))
        self.tables.update(row, **columns)


def _reached_by(owner: UrlRow) -> Skip:
    return Skip(REACHED, f"it was fetched through a redirect from {owner['url']}")
