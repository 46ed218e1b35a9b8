"""Which of the crawls that are due may run now."""

import time
from collections import Counter
from collections.abc import Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)


class Lane(Generic[Key]):
    """A queue of runs, and those that have started. Origins take turns, so one with many watches holds up no other.

    The origin None stands for crawls of many pages, which only the lane's own limit holds back.
    """

    def __init__(self, rests: dict[str, float]) -> None:
        #: By origin, in seconds since the epoch: when it may be asked again.
        self._rests = rests
        #: By origin, the crawls that wait, each with the most runs at once that it allows there.
        self._waiting: dict[str | None, dict[Key, int]] = {}
        self._origins: dict[Key, str | None] = {}
        #: With their origins, oldest first.
        self.running: dict[Key, str | None] = {}

    def add(self, key: Key, origin: str | None, slots: int) -> None:
        """One that is already waiting keeps its place."""
        if self._origins.get(key, origin) != origin:
            self.discard(key)
        self._origins[key] = origin
        self._waiting.setdefault(origin, {})[key] = slots

    def discard(self, key: Key) -> None:
        if key in self._origins:
            del self._waiting[origin := self._origins.pop(key)][key]
            if not self._waiting[origin]:
                del self._waiting[origin]

    def _next(self) -> Key | None:
        now, busy = time.time(), Counter(self.running.values())
        for origin, waiting in self._waiting.items():
            key, slots = next(iter(waiting.items()))
            if origin is None or (busy[origin] < slots and self._rests.get(origin, 0) <= now):
                return key
        return None

    def start(self) -> Key | None:
        """The next that may start, which from now on counts as running."""
        if (key := self._next()) is not None:
            self.running[key] = origin = self._origins[key]
            self.discard(key)
            if origin in self._waiting:
                self._waiting[origin] = self._waiting.pop(origin)
        return key

    def size(self) -> int:
        """How many wait or run."""
        return len(self._origins) + len(self.running)

    def is_crowded(self) -> bool:
        """Whether a crawl could start if there were room."""
        return self._next() is not None
