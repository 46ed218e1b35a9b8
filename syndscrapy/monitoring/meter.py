"""The daily budget of requests, kept with the crawl."""

import time

from syndscrapy.change.budget import Budget
from syndscrapy.scheduling.context import Context
from syndscrapy.store.base import Note, Store


async def stored_budget(store: Store, per_day: int) -> Budget:
    return Budget(per_day, (await store.notes("budget")).get("full_at", 0.0))


class Meter:
    """It is off, unless the run was started by a schedule."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.budget: Budget | None = None

    def take(self, *, on_credit: bool = False) -> bool:
        now = time.time()
        if self.budget:
            if not (on_credit or self.budget.allowance(now)):
                return False
            self.budget = self.budget.spend(now)
            self._context.remember(Note("budget", "full_at", self.budget.full_at))
        return True
