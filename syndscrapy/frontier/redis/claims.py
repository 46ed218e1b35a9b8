"""PostgreSQL's last word on what Redis offers. The caller holds the transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from syndscrapy.frontier.base import CRASHES_TO_RUN_ALONE, Lease
from syndscrapy.frontier.claims import Claims
from syndscrapy.frontier.redis.queues import Move, Offer, Queues, Release, seconds_delayed
from syndscrapy.store.postgres.batch import PLACED
from syndscrapy.store.postgres.tables import PostgresTables


class Held(NamedTuple):
    """A lease that this worker holds, with its token in Redis."""

    lease: Lease
    token: int
    was_queued: bool


class OfferReview:
    """Checks offers against PostgreSQL. Each is taken, or released and put back where its row now belongs."""

    def __init__(self, tables: PostgresTables, claims: Claims, queues: Queues) -> None:
        self._tables = tables
        self._claims = claims
        self._queues = queues
        self.taken: list[Held] = []
        self.releases: list[Release] = []
        self.moves: list[Move] = []
        #: No further offer can be taken for now.
        self.is_closed = tables.batch.header["state"] not in ("active", "completed")

    def judge(self, offers: Sequence[Offer], *, idle: bool) -> None:
        """`idle` says that the worker holds no lease."""
        known = self._tables.preload_leases(offer.url_id for offer in offers)
        for offer in offers:
            if offer.url_id not in known or not self._take(offer, idle=idle and not self.taken):
                self.releases.append((offer.token, True))
        for url_id in known:
            if (row := self._tables.by_id(url_id))["stage"] in PLACED:
                self.moves.append(self._queues.move(row, row["queue"], self._tables.now()))

    def _take(self, offer: Offer, *, idle: bool) -> bool:
        row = self._tables.by_id(offer.url_id)
        stage = row["stage"]
        if self.is_closed or stage not in PLACED or row["queue"] != offer.origin:
            return False
        if seconds_delayed(row, self._tables.now()) > 0 or (stage == "queued" and self._claims.budget <= 0):
            return False
        self.is_closed = row["crashes"] >= CRASHES_TO_RUN_ALONE
        if (self.is_closed and not idle) or not (lease := self._claims.lease(row, offer.gap)):
            return False
        self.taken.append(Held(lease, offer.token, stage == "queued"))
        return True
