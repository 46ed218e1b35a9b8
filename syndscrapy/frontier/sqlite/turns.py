"""Choosing the next URLs of the SQLite frontier. The caller holds the transaction."""

from collections import deque
from sqlite3 import Row
from typing import NamedTuple

from syndscrapy.frontier.base import CRASHES_TO_RUN_ALONE, LINKED, RECOVERY, SHORTEST_PACE, Lease
from syndscrapy.frontier.claims import Claims
from syndscrapy.frontier.reserve import Share
from syndscrapy.records import to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.sqlite.file import SqliteFile

_ANY = "queues WHERE queued + ready > 0 AND NOT held AND leased < :slots AND (ready > 0 OR :budget)"
_QUICK = f"{_ANY} AND origin IN (SELECT value FROM json_each(:quick))"
_DUE = "stage = 'delayed' AND due <= ?"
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
        self._turns: list[Turn] = []
        #: A URL that must run alone is next, so nothing more is leased.
        self._is_closed = False

    def _limits(self) -> dict[str, object]:
        return {"slots": self._config.per_host_concurrency, "budget": self._claims.budget > 0, "now": self._now}

    def take(self, limit: int, share: Share, *, idle: bool) -> tuple[list[Turn], float | None]:
        """The leases, and the seconds until time alone allows more. `idle` says that the worker holds no lease."""
        if self._file.value(f"SELECT 1 FROM urls WHERE {_DUE}", self._now):  # compiling the update's triggers is slow
            self._file.execute(f"UPDATE urls SET stage = 'ready' WHERE {_DUE}", (self._now,))
        self._serve(_ANY, self._limits(), share.for_any, idle)
        if len(self._turns) < share.for_any or share.for_any == limit:
            return self._turns, self._wait(_ANY, self._limits())
        quick = {"quick": to_json(share.quick)}
        self._serve(_QUICK, self._limits() | quick, limit, idle)
        return self._turns, self._wait(_QUICK, self._limits() | quick) or self._wait(_ANY, self._limits())

    def _serve(self, among: str, limits: dict[str, object], limit: int, idle: bool) -> None:
        query = f"SELECT * FROM {among} AND next_at <= :now ORDER BY next_at LIMIT :limit"
        rows = self._file.execute(query, limits | {"limit": limit}).fetchall()
        queues, turns = deque((queue, queue["leased"]) for queue in rows), self._turns
        timed: set[int] = set()
        while queues and len(turns) < limit and not self._is_closed:
            queue, leased = queues.popleft()
            row = self._file.execute(_NEXT, (queue["id"],)).fetchone()
            if row is None or (row["stage"] == "queued" and (self._claims.budget <= 0 or self._may_be_outranked(row))):
                continue
            alone = row["crashes"] >= CRASHES_TO_RUN_ALONE
            if alone and (turns or not idle):
                self._is_closed = True
                break
            gap = max(self._config.delay, 0 if self._config.ignore_robots else queue["delay"], queue["pace"])
            if lease := self._claims.lease(row, gap):
                turns.append(Turn(lease, row["stage"] == "queued", self._now, self._now + gap))
                if queue["id"] not in timed:  # its further leases of this round would write the same
                    timed.add(queue["id"])
                    pace = queue["pace"] * RECOVERY if queue["pace"] > SHORTEST_PACE else 0
                    self._file.execute(
                        "UPDATE queues SET next_at = ?, leased_at = ?, pace = ? WHERE id = ?",
                        (self._now + gap, self._now, pace, queue["id"]),
                    )
                self._is_closed = alone
            if not lease or (not gap and leased + 1 < self._config.per_host_concurrency):
                queues.append((queue, leased + bool(lease)))

    def _may_be_outranked(self, row: Row) -> bool:
        if self._config.max_pages is None or row["priority"] >= LINKED or row["request"] is not None:
            return False
        query = "SELECT 1 FROM urls INDEXED BY urls_leased WHERE stage = 'leased' AND queue = ? AND priority >= ?"
        return bool(self._file.value(query, row["queue"], LINKED))

    def _wait(self, among: str, limits: dict[str, object]) -> float | None:
        moments = (
            self._file.execute(
                f"SELECT (SELECT next_at FROM {among} ORDER BY next_at LIMIT 1),"
                " (SELECT min(due) FROM urls WHERE stage = 'delayed')",
                limits,
            )
        ).fetchone()
        return min((max(moment - self._now, 0) for moment in moments if moment is not None), default=None)
