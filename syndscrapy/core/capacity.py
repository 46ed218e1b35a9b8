"""Sharing a worker's `concurrency` among the crawls that it serves."""

import asyncio
import math


class Capacity:
    """A worker's slots for requests, shared among its crawls.

    Those that have work get equal shares, and what one leaves goes to the others. Each is known by the event that wakes
    its lease manager.
    """

    def __init__(self, total: int) -> None:
        self.total = total
        self._held: dict[asyncio.Event, int] = {}
        self._hungry: set[asyncio.Event] = set()

    def reserve(self, crawl: asyncio.Event, held: int, wanted: int) -> int:
        """How many more leases a crawl may take. It must `report` what it then has."""
        others = sum(self._held.values()) - self._held.get(crawl, 0)
        share = math.ceil(self.total / len(self._hungry | {crawl}))
        if any(not self._held.get(other) for other in self._hungry - {crawl}):
            others += 1  # a slot is left for one that has none, or the first to ask would always win
        room = max(min(wanted, share - held, self.total - others - held), 0)
        room = room or int(not held and bool(wanted) and self._is_next(crawl))
        self._set(crawl, held + room)
        return room

    def _is_next(self, crawl: asyncio.Event) -> bool:
        return crawl in self._hungry and not self._held.get(crawl) and sum(self._held.values()) < self.total

    def report(self, crawl: asyncio.Event, held: int, *, hungry: bool) -> None:
        (self._hungry.add if hungry else self._hungry.discard)(crawl)
        self._set(crawl, held)

    def _set(self, crawl: asyncio.Event, held: int) -> None:
        if held < self._held.pop(crawl, 0):
            for other in self._hungry - {crawl}:
                other.set()
        if held:
            self._held[crawl] = held
