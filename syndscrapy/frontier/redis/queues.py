"""A crawl's queues in Redis: a copy of what PostgreSQL has unfinished, which may lag, repeat itself or be lost.

Each transaction that changes the queues has a number, its tick, which it leaves on the rows that it changed. Redis
keeps a mark up to which it has applied them all. So whatever it lacks can be read again: the rows past its mark.
"""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from syndscrapy.frontier.base import RECOVERY, SHORTEST_PACE
from syndscrapy.frontier.redis.scripts import run_script
from syndscrapy.frontier.reserve import Share
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.postgres.batch import NOW, OURS, PLACED, CrawlLocation
from syndscrapy.store.postgres.clock import LONGEST_WAIT
from syndscrapy.store.postgres.servers import key_prefix
from syndscrapy.store.tables import UrlRow

#: The most URLs that one script handles, and about as many as one step of a refill reads.
PER_SCRIPT = 1000
PER_REFILL = 10_000
#: How long a worker may take between its commit and telling Redis, before others do it instead.
LAG_SECONDS = 0.5

_PAST_MARK = f"FROM urls WHERE {OURS} AND stage IN {PLACED} AND tick > %(mark)s"

Move = tuple[str, str, str, str, float]
#: An origin, its Crawl-delay, whether it is held, the seconds of its rest, and its pace.
Order = tuple[str, float, bool, float, float]
#: A lease's token, and whether its turn was left unused.
Release = tuple[int, bool]


class Offer(NamedTuple):
    """A URL that Redis proposes to lease."""

    token: int
    url_id: int
    origin: str
    gap: float


class Offers(NamedTuple):
    """Redis's answer to a request for URLs."""

    offers: list[Offer]
    wait: float | None
    #: Other workers have offers or leases.
    shared: bool
    mark: int


def seconds_delayed(row: UrlRow, now: float) -> float:
    """How long a URL has yet to wait. Below zero, how long it has been ready."""
    seconds: float = row["due"] - now if row["stage"] == "delayed" else 0
    return seconds if seconds <= LONGEST_WAIT else 0


class Queues:
    """One worker's calls to a crawl's queues in Redis."""

    def __init__(self, location: CrawlLocation, worker: str, seconds: float, config: Callable[[], CrawlConfig]) -> None:
        self._location = location
        self._config = config
        self._identity = {"prefix": key_prefix(location.token), "worker": worker, "seconds": seconds}
        self._next_token = 0
        #: A tick that Redis had not reached, and when that was seen.
        self._awaited: tuple[int, float] | None = None

    def _run(self, script: str, **call: Any) -> Any:
        config = self._config()
        pacing = {"delay": config.delay, "obey": not config.ignore_robots, "slots": config.per_host_concurrency}
        return run_script(self._location.servers, "queues", script, **self._identity, **pacing, **call)

    def take(self, limit: int, budget: float, share: Share) -> Offers:
        limit, first = min(limit, PER_SCRIPT), self._next_token
        self._next_token += limit
        rules = {"recovery": RECOVERY, "shortest_pace": SHORTEST_PACE, **share._asdict()}
        reply = self._run("take", limit=limit, token=first, budget=None if budget == math.inf else budget, **rules)
        offers = [
            Offer(token, self._location.low + int(member.rstrip("r"), 16), origin, gap)
            for token, (member, origin, gap) in enumerate(reply["offers"], first)
        ]
        return Offers(offers, reply["wait"], reply["shared"], reply["mark"])

    def move(self, row: UrlRow, origin: str, now: float) -> Move:
        member = f"{row['id'] - self._location.low:09x}" + ("" if row["request"] is None else "r")
        seconds = seconds_delayed(row, now)
        return origin, row["stage"] if row["stage"] in PLACED else "skipped", member, str(-row["priority"]), seconds

    def apply(
        self, covers: int, tick: int, moves: Sequence[Move], orders: Sequence[Order], releases: Sequence[Release] = ()
    ) -> None:
        """Together they are all that the transactions after `covers`, up to `tick`, have changed."""
        lists: tuple[Sequence[Any], ...] = (moves, orders, releases)
        cut = ([each[start : start + PER_SCRIPT] for start in range(0, len(each), PER_SCRIPT)] for each in lists)
        parts = [*zip_longest(*cut, fillvalue=())] or [((), (), ())]
        for number, part in enumerate(parts, 1):
            call = dict(zip(("moves", "orders", "releases"), part, strict=True))
            self._run("apply", tick=tick, covers=covers if number == len(parts) else None, **call)

    def renew(self, tokens: Iterable[int], *, leaving: bool = False) -> None:
        self._run("renew", tokens=list(tokens), leaving=leaving)

    def retime(self) -> None:
        cursor = self._run("retime", cursor="0", longest_wait=LONGEST_WAIT)
        while cursor != "0":
            cursor = self._run("retime", cursor=cursor)

    def is_overdue(self, mark: int, tick: int) -> bool:
        """Whether Redis has lacked something for longer than it takes to arrive."""
        if mark >= tick:
            self._awaited = None
            return False
        if not self._awaited or mark >= self._awaited[0]:
            self._awaited = tick, time.monotonic()
        return not mark or time.monotonic() - self._awaited[1] > LAG_SECONDS

    def refill(self, mark: int, tick: int) -> None:
        """Take one step from `mark` towards `tick`."""
        query = self._location.query
        for row in query(f"SELECT tick {_PAST_MARK} ORDER BY tick LIMIT 1 OFFSET {PER_REFILL}", mark=mark):
            tick = min(tick, row["tick"])
        between = {"mark": mark, "tick": tick}
        columns = f"id, queue, stage, priority, due, left(request, 0) AS request, {NOW} AS now"
        rows = query(f"SELECT {columns} {_PAST_MARK} AND tick <= %(tick)s", **between)
        # Orders come ahead of their turn, so that no URL is offered before its origin's rules are known.
        origins = query(
            f"SELECT *, rest_until - {NOW} AS rest FROM origins WHERE {OURS} AND tick > %(mark)s", mark=mark
        )
        if origins:
            self.apply(tick, tick, (), [(row["origin"], row["delay"], row["held"], row["rest"], 0) for row in origins])
        self.apply(mark, tick, [self.move(row, row["queue"], row["now"]) for row in rows], ())

    def start_afresh(self) -> None:
        """Have everything read again."""
        with self._location.servers.redis() as client:
            prefix = key_prefix(self._location.token)
            client.unlink(prefix + "ticks")
            client.hdel(prefix + "state", "mark", "top")
