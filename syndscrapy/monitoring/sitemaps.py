"""Polling sitemaps and feeds."""

from hashlib import sha256
from typing import Any

from scrapy.http import Response

from syndscrapy.change.schedule import DAY
from syndscrapy.core.attempt import Attempt, Check
from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.services import Services
from syndscrapy.frontier.base import NoRecord, Observation
from syndscrapy.monitoring.resources import Planner, validators_of, was_conditional
from syndscrapy.policy.urls import origin_of
from syndscrapy.store.notes import Trust

#: A sitemap whose dates are believed is polled this many times in a page's first interval, on at most this much budget.
POLLS, BUDGET_SHARE = 96, 0.1


class SitemapMonitor:
    """Concludes each check of a sitemap or feed, and says when the next is due."""

    def __init__(self, services: Services, planner: Planner, trust: NoteCache[Trust]) -> None:
        self._services = services
        self._planner = planner
        self._trust = trust

    async def is_trusted(self, attempt: Attempt) -> bool:
        lease = attempt.lease
        return bool(lease.resource) and (await self._trust.get(origin_of(lease.url), Trust())).dates.truthful

    async def is_as_before(self, attempt: Attempt, response: Response) -> bool:
        """If so, the lease is ready to be settled."""
        if not (old := attempt.lease.resource) or old.standing != "present":
            return False
        if response.status == 304 and was_conditional(attempt):
            await self._settle(attempt, None, changed=False, full=False)
        elif response.status == 200 and sha256(response.body).hexdigest() == old.raw_sha256:
            await self._settle(attempt, None, changed=False, full=True, **validators_of(response)._asdict())
        return attempt.check is not None

    async def finish(self, attempt: Attempt, response: Response | None, problem: str | None) -> None:
        """One with a problem counts as absent, so that the next poll reads it in full and reports it again."""
        facts: dict[str, Any] = {"standing": "absent"}
        if response and response.status == 200 and not problem:
            facts = {"standing": "present", "final_url": response.url, "raw_sha256": sha256(response.body).hexdigest()}
            facts |= validators_of(response)._asdict()
        if attempt.lease.resource:
            await self._settle(attempt, problem, changed=facts["standing"] == "present", full=True, **facts)
        else:
            attempt.check = Check(Observation(self._planner.first(attempt, **facts)), NoRecord(problem))

    async def _settle(self, attempt: Attempt, problem: str | None, **facts: Any) -> None:
        limits, budget = self._planner.limits, self._services.config.budget
        longest = limits.first  # it may name a new page at any time
        if facts.get("standing") != "absent" and not attempt.lease.listed_date and await self.is_trusted(attempt):
            longest = max(limits.first / POLLS, limits.shortest)
        if budget:
            longest = max(longest, DAY / (budget * BUDGET_SHARE))
        resource = await self._planner.next(attempt, longest=longest, **facts)
        attempt.check = Check(Observation(resource), NoRecord(problem))
