"""The times at which the daemon must look at crawls."""

import heapq
import math
import time
from collections.abc import Iterator

#: With this many alarms set, those within this time ring together, as checks in a batch take a tenth less CPU.
BATCH_ALARMS, BATCH_SECONDS = 1000, 1.0


class Alarms:
    """At most one time for each crawl, in seconds since the epoch."""

    def __init__(self) -> None:
        self._moments: dict[str, float] = {}
        #: It also holds those that an earlier one has replaced.
        self._heap: list[tuple[float, str]] = []
        self._rang_at = 0.0

    def set(self, crawl_id: str, moment: float) -> None:
        """Of two, the earlier stays."""
        if moment < self._moments.get(crawl_id, math.inf):
            self._moments[crawl_id] = moment
            heapq.heappush(self._heap, (moment, crawl_id))

    def seconds_left(self) -> float:
        """Until `ring` has something to give."""
        if not self._heap:
            return math.inf
        now, gap = time.time(), BATCH_SECONDS * min(len(self._moments) / BATCH_ALARMS, 1)
        return max(self._heap[0][0] - now, gap - abs(now - self._rang_at))

    def ring(self) -> Iterator[tuple[str, float]]:
        """Those that are due, with their times. Each is then cleared."""
        if self.seconds_left() > 0:
            return
        self._rang_at = time.time()
        while self._heap and self._heap[0][0] <= self._rang_at:
            moment, crawl_id = heapq.heappop(self._heap)
            if self._moments.get(crawl_id) == moment:
                del self._moments[crawl_id]
                yield crawl_id, moment
