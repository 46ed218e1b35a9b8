"""Choosing the next URLs of the SQLite frontier. The caller holds the transaction."""

from collections import deque
from sqlite3 import Row
from typing import NamedTuple

from syndscrapy.frontier.base import CRASHES_TO_RUN_ALONE, LINKED, RECOVERY, SHORTEST_PACE, Lease
from syndscrapy.frontier.claims import Claims
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.sqlite.file import SqliteFile

_SERVABLE = "queued + ready > 0 AND NOT held AND leased < :slots AND (ready > 0 OR :budget)"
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

    def __init__(self, file: SqliteFile, claims: Claims, config: CrawlConfig, now: float) -> None:
        self._file = file
        self._claims = claims
        self._config = config
        self._now = now

    def _limits(self) -> dict[str, object]:
        return {"slots": self._config.per_host_concurrency, "budget": self._claims.budget > 0, "now": self._now}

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
            if row is None or (row["stage"] == "queued" and (self._claims.budget <= 0 or self._may_be_outranked(row))):
                continue
            alone = row["crashes"] >= CRASHES_TO_RUN_ALONE
            if alone and (turns or not idle):
                break
            gap = max(self._config.delay, 0 if self._config.ignore_robots else queue["delay"], queue["pace"])
            if lease := self._claims.lease(row, gap):
                turns.append(Turn(lease, row["stage"] == "queued", self._now, self._now + gap))
                pace = queue["pace"] * RECOVERY if queue["pace"] > SHORTEST_PACE else 0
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
