"""Keeping some of a worker's slots for hosts that answer quickly.

Hosts take turns, but a slow one keeps each slot far longer. So a few slow hosts would soon hold them all.
"""

from collections.abc import Iterable
from typing import NamedTuple

from cachetools import TTLCache

from syndscrapy.frontier.base import Lease, Settlement
from syndscrapy.policy.urls import origin_of

#: A host is quick if its last lease ended within this many seconds, and it stays so for `REMEMBERED_SECONDS`.
QUICK_SECONDS, REMEMBERED_SECONDS = 0.5, 30
#: At most one slot in this many is reserved.
ONE_IN = 4


class Share(NamedTuple):
    """How the free slots of one round of leasing are divided."""

    #: How many any host may have. The rest are only for the `quick` origins.
    for_any: int
    quick: list[str]


class Reserve:
    """The slots that one worker keeps for quick hosts: as many as those can use, up to a quarter of all."""

    def __init__(self) -> None:
        self._now = 0.0
        self._quick = TTLCache[str, None](64, REMEMBERED_SECONDS, lambda: self._now)
        #: The origin and start of each lease that is held.
        self._held: dict[bytes, tuple[str, float]] = {}

    def share(self, free: int, per_host: int, now: float) -> Share:
        self._now, slots = now, free + len(self._held)
        if not (per_host and (quick := set(self._quick))):
            return Share(free, [])
        reserved = min(len(quick) * per_host, max(slots // ONE_IN, slots > 1))
        unused = reserved - sum(origin in quick for origin, _ in self._held.values())
        return Share(max(free - unused, 0), sorted(quick)) if unused > 0 else Share(free, [])

    def leased(self, leases: Iterable[Lease]) -> None:
        # A first request waits a gap for robots.txt, which says nothing of the host's speed.
        self._held.update((lease.key, (origin_of(lease.target), self._now + lease.gap)) for lease in leases)

    def settled(self, settlements: Iterable[Settlement], now: float) -> None:
        self._now, is_quick = now, dict[str, bool]()
        for settlement in settlements:
            if (held := self._held.pop(settlement.lease.key, None)) and settlement.requested:
                origin, start = held
                is_quick[origin] = now - start < QUICK_SECONDS
        for origin in is_quick:
            if is_quick[origin]:
                self._quick[origin] = None
            else:
                self._quick.pop(origin, None)
