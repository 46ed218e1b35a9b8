"""Choosing the next URLs of the SQLite frontier. The caller holds the transaction."""

import json
from collections import deque
from sqlite3 import Row
from typing import NamedTuple

from syndscrapy.frontier.base import CRASHES_TO_RUN_ALONE, LEASE_SECONDS, LINKED, RECOVERY, Lease
from syndscrapy.frontier.sqlite_urls import UrlTable
from syndscrapy.records import Redirect
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Resource
from syndscrapy.store.sqlite_file import SqliteFile

_SERVABLE = "queued + ready > 0 AND NOT held AND leased < :slots AND (ready > 0 OR :budget)"
#: A recovering gap ends below this, where it would only keep a queue from being leased from twice in one round.
_SHORTEST_PACE = 0.01
_NEXT = """
    SELECT * FROM urls WHERE queue = ? AND stage IN ('queued', 'ready')
    ORDER BY stage DESC, priority DESC, id LIMIT 1"""


class Turn(NamedTuple):
    """A lease, with what is needed to undo it if no request is made."""

    lease: Lease
    was_queued: bool
    start: float
    end: float


class Turns:
    """One round of leasing."""

    def __init__(self, file: SqliteFile, urls: UrlTable, config: CrawlConfig, worker: str, now: float) -> None:
        self._file = file
        self._urls = urls
        self._config = config
        self._worker = worker
        self._now = now
        self.budget = float("inf") if config.max_pages is None else config.max_pages - file.count("charged")

    def _limits(self) -> dict[str, object]:
        return {"slots": self._config.per_host_concurrency, "budget": self.budget > 0, "now": self._now}

    def take(self, limit: int, *, idle: bool) -> list[Turn]:
        """`idle` says that the worker holds no lease."""
        self._file.execute("UPDATE urls SET stage = 'ready' WHERE stage = 'delayed' AND due <= ?", (self._now,))
        query = f"SELECT * FROM queues WHERE {_SERVABLE} AND next_at <= :now ORDER BY next_at LIMIT :limit"
        rows = self._file.execute(query, self._limits() | {"limit": limit}).fetchall()
        queues = deque((queue, queue["leased"]) for queue in rows)
        turns: list[Turn] = []
        while queues and len(turns) < limit:
            queue, leased = queues.popleft()
            row = self._file.execute(_NEXT, (queue["id"],)).fetchone()
            if row is None or (row["stage"] == "queued" and (self.budget <= 0 or self._may_be_outranked(row))):
                continue
            alone = row["crashes"] >= CRASHES_TO_RUN_ALONE
            if alone and (turns or not idle):
                break
            gap = max(self._config.delay, 0 if self._config.ignore_robots else queue["delay"], queue["pace"])
            if lease := self._lease(row, gap):
                turns.append(Turn(lease, row["stage"] == "queued", self._now, self._now + gap))
                pace = queue["pace"] * RECOVERY if queue["pace"] > _SHORTEST_PACE else 0
                self._file.execute(
                    "UPDATE queues SET next_at = ?, leased_at = ?, pace = ? WHERE id = ?",
                    (self._now + gap, self._now, pace, queue["id"]),
                )
                if alone:
                    break
            if not lease or (not gap and leased + 1 < self._config.per_host_concurrency):
                queues.append((queue, leased + bool(lease)))
        return turns

    def _may_be_outranked(self, row: Row) -> bool:
        if self._config.max_pages is None or row["priority"] >= LINKED or row["request"] is not None:
            return False
        query = "SELECT 1 FROM urls INDEXED BY urls_leased WHERE stage = 'leased' AND queue = ? AND priority >= ?"
        return bool(self._file.value(query, row["queue"], LINKED))

    def wait(self) -> float | None:
        moments = (
            self._file.execute(
                f"SELECT (SELECT next_at FROM queues WHERE {_SERVABLE} ORDER BY next_at LIMIT 1),"
                " (SELECT min(due) FROM urls WHERE stage = 'delayed')",
                self._limits(),
            )
        ).fetchone()
        return min((max(moment - self._now, 0) for moment in moments if moment is not None), default=None)

    def _lease(self, row: Row, gap: float) -> Lease | None:
        """None if the row turned out to be skipped, or to have to wait for another that wants the same page."""
        duplicate_status = None
        state = row["role"] and self._file.value("SELECT state FROM resources WHERE url_id = ?", row["id"])
        if (row["target"] or not state) and (rival := self._rival(row)):
            if rival["stage"] != "done":
                self._file.execute(
                    "UPDATE urls SET stage = 'waiting', waits_for = ? WHERE id = ?", (rival["id"], row["id"])
                )
                return None
            if not row["target"]:
                self.budget += row["charged"]
                self._urls.mark_reached(row, rival)
                return None
            self._urls.shorten(rival, row["depth"], row["parent"])
            duplicate_status = self._file.value("SELECT status FROM pages WHERE url_id = ?", rival["id"])
        elif row["target_key"]:
            self._file.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", (row["target_key"], row["id"]))
        self.budget -= not (row["charged"] or row["listing"])
        self._file.execute(
            "UPDATE urls SET stage = 'leased', charged = NOT listing, fence = fence + 1, worker = ?, due = ?"
            " WHERE id = ?",
            (self._worker, self._now + LEASE_SECONDS, row["id"]),
        )
        return Lease(
            key=row["key"],
            fence=row["fence"] + 1,
            url=row["url"],
            target=row["target"] or row["url"],
            redirects=[Redirect(**hop) for hop in json.loads(row["redirects"])] if row["redirects"] else [],
            depth=row["depth"],
            parent_url=self._urls.url_of(row["parent"]),
            priority=row["priority"],
            request=row["request"],
            retries=row["retries"],
            crashes=row["crashes"],
            duplicate_status=duplicate_status,
            gap=gap,
            doubted=bool(row["doubted"]),
            listing=row["listing"],
            listed_date=row["listed_date"],
            late=bool(row["late"]),
            resource=Resource(**json.loads(state)) if state else None,
        )

    def _rival(self, row: Row) -> Row | None:
        """Another URL that has fetched, or is sure to request, what `row` would request next.

        A redirect gives way to the target's own entry, so that a linked page keeps its own record. Only a final
        answer counts: many pages may pass through one URL that sets a cookie and sends them back.
        """
        if not (key := row["target_key"] if row["target"] else row["key"]):
            return None
        if owner := self._urls.claimant(key):
            return owner if owner["id"] != row["id"] else None
        own = self._urls.by_key(key) if row["target"] else None
        if own is None or own["target"] or own["stage"] == "skipped":
            return None
        if own["stage"] == "done":
            return own if self._file.value("SELECT outcome FROM pages WHERE url_id = ?", own["id"]) == "ok" else None
        if not own["charged"]:
            if self.budget <= 0:
                return None
            self.budget -= 1
            self._file.execute("UPDATE urls SET stage = 'ready', charged = 1 WHERE id = ?", (own["id"],))
        return own
