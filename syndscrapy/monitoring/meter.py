"""The daily budget of requests, kept with the crawl."""

import time

from syndscrapy.change.budget import Budget
from syndscrapy.core.services import Services
from syndscrapy.store.base import Store
from syndscrapy.store.notes import NoteKind

#: When the budget will be whole again.
_BUDGET = NoteKind[float]("budget")


async def stored_budget(store: Store, per_day: int) -> Budget:
    """What a clock that was ahead has left is put right in the store, or the wait would start anew at each reading."""

    def rewound(full_at: float | None) -> float:
        return Budget(per_day, full_at or 0.0).rewound(time.time()).full_at

    full_at = await _BUDGET.get(store, "full_at") or 0.0
    if rewound(full_at) != full_at:
        _, full_at = await store.change_note(_BUDGET.kind, "full_at", rewound)
    return Budget(per_day, full_at)


class Meter:
    """Counts requests against the daily budget. It is off, unless the run was started by a schedule."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.budget: Budget | None = None

    def allowance(self) -> int:
        """As far as this process knows: others may have spent it since."""
        assert self.budget
        self.budget = self.budget.rewound(now := time.time())
        return self.budget.allowance(now)

    async def take(self, *, on_credit: bool = False) -> bool:
        """A request is paid for in the store before it is sent, so neither a crash nor a second process adds any."""
        assert self.budget and self._services.crawl
        if not (on_credit or self.allowance()):
            return False
        per_day, is_paid = self.budget.per_day, False

        def spend(full_at: float | None) -> float:
            nonlocal is_paid
            budget = Budget(per_day, full_at or 0.0).rewound(now := time.time())
            is_paid = on_credit or budget.allowance(now) > 0
            return (budget.spend(now) if is_paid else budget).full_at

        _, after = await self._services.crawl.store.change_note(_BUDGET.kind, "full_at", spend)
        self.budget = Budget(per_day, max(after, self.budget.full_at))
        return is_paid
