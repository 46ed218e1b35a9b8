"""A daily request budget that no 24 hours exceed, wherever they start."""

from typing import NamedTuple, Self

from syndscrapy.change.schedule import DAY

# A request starts a little after it is paid for, so the budget is spread over slightly more than a day.
_WINDOW = DAY + 60


class Budget(NamedTuple):
    """A daily budget of requests.

    A token bucket, stored as a JSON array. What it can save up is taken off its rate, so the sum is the budget.
    """

    per_day: int
    #: When the bucket will be full again.
    full_at: float = 0.0

    @property
    def _size(self) -> int:
        return max(1, self.per_day // 100)

    @property
    def _gap(self) -> float:
        return _WINDOW / (self.per_day - self._size + 1)

    def rewound(self, now: float) -> Self:
        """A debt of more than a day's budget was left by a clock that was ahead. The bucket is then merely empty."""
        if_empty = now + self._size * self._gap
        return self._replace(full_at=if_empty) if self.full_at > if_empty + _WINDOW else self

    def allowance(self, now: float) -> int:
        """How many requests may start now."""
        return max(0, int(self._size - max(0.0, self.full_at - now) / self._gap + 1e-4))

    def next_at(self, now: float) -> float:
        """The earliest time with an allowance."""
        return max(now, self.full_at - (self._size - 1) * self._gap)

    def spend(self, now: float, requests: int = 1) -> Self:
        """Requests beyond the allowance are a debt, which delays the next ones."""
        return self._replace(full_at=max(self.full_at, now) + requests * self._gap)
