"""Polling sitemaps and feeds."""

from hashlib import sha256
from typing import Any

from scrapy.http import Response

from syndscrapy.change.schedule import DAY
from syndscrapy.frontier.base import NoRecord, Observation
from syndscrapy.monitoring.origins import Origins
from syndscrapy.monitoring.resources import Planner, validators_of, was_conditional
from syndscrapy.scheduling.context import Context
from syndscrapy.scheduling.ticket import Ticket

#: A listing whose dates are believed is polled this many times in a page's first interval, on at most this much budget.
POLLS, BUDGET_SHARE = 96, 0.1


class ListingMonitor:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._planner = context.service(Planner)

    async def is_trusted(self, ticket: Ticket) -> bool:
        origins = self._context.service(Origins)
        return bool(ticket.lease.resource) and (await origins.trust(ticket.lease.url)).dates.truthful

    async def is_as_before(self, ticket: Ticket, response: Response) -> bool:
        """If so, the lease is ready to be settled."""
        if not (old := ticket.lease.resource) or old.standing != "present":
            return False
        if response.status == 304 and was_conditional(ticket):
            await self._settle(ticket, None, changed=False, full=False)
        elif response.status == 200 and sha256(response.body).hexdigest() == old.raw_sha256:
            await self._settle(ticket, None, changed=False, full=True, **validators_of(response)._asdict())
        return ticket.observation is not None

    async def finish(self, ticket: Ticket, response: Response | None, problem: str | None) -> None:
        """One with a problem counts as absent, so that the next poll reads it in full and reports it again."""
        facts: dict[str, Any] = {"standing": "absent"}
        if response and response.status == 200 and not problem:
            facts = {"standing": "present", "final_url": response.url, "raw_sha256": sha256(response.body).hexdigest()}
            facts |= validators_of(response)._asdict()
        if ticket.lease.resource:
            await self._settle(ticket, problem, changed=facts["standing"] == "present", full=True, **facts)
        else:
            ticket.kept, ticket.observation = NoRecord(problem), Observation(self._planner.first(ticket, **facts))

    async def _settle(self, ticket: Ticket, problem: str | None, **facts: Any) -> None:
        limits, budget = self._planner.limits, self._context.config.budget
        longest = limits.first  # it may name a new page at any time
        if facts.get("standing") != "absent" and not ticket.lease.listed_date and await self.is_trusted(ticket):
            longest = max(limits.first / POLLS, limits.shortest)
        if budget:
            longest = max(longest, DAY / (budget * BUDGET_SHARE))
        resource = await self._planner.next(ticket, longest=longest, **facts)
        ticket.kept, ticket.observation = NoRecord(problem), Observation(resource)
