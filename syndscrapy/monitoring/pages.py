"""Turning each page into what monitoring stores with it."""

import logging
from dataclasses import replace
from hashlib import sha256
from typing import Any

from scrapy.http import Response

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.change.trust import Validators
from syndscrapy.frontier.base import NoRecord, Observation
from syndscrapy.monitoring.origins import Origins
from syndscrapy.monitoring.resources import Memory, Planner, validators_of, was_conditional
from syndscrapy.monitoring.verdicts import Judge, Verdict
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import DONE, NOTABLE, Change, Page
from syndscrapy.scheduling.context import Context
from syndscrapy.scheduling.ticket import Ticket


def _copy(page: Page) -> dict[str, Any]:
    """A shell's validators say nothing of what its scripts show, so a rendered page keeps none."""
    is_plain = page.engine == "http"
    return {
        "standing": "present",
        "final_url": page.final_url,
        "etag": page.etag if is_plain else None,
        "last_modified": page.last_modified if is_plain else None,
        "raw_sha256": page.raw_sha256,
        "semantic_sha256": page.semantic_sha256,
        "fingerprint_version": FINGERPRINT_VERSION,
    }


class PageMonitor:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._planner = context.service(Planner)
        self._origins = context.service(Origins)

    def first_sight(self, ticket: Ticket, page: Page) -> None:
        facts = _copy(page) if page.outcome in DONE else {"standing": "absent", "failing": True}
        resource = self._planner.first(ticket, **facts)
        if ticket.lease.late and page.outcome == "ok":
            ticket.observation = Observation(resource, "new", Change(url=page.url, change="new"))
        else:
            ticket.observation = Observation(resource)

    def is_as_before(self, ticket: Ticket, response: Response) -> bool:
        """Such an answer need not be parsed."""
        old = ticket.lease.resource
        if not old or old.standing != "present" or old.final_url != response.url:
            return False
        if response.status == 304:
            return was_conditional(ticket)
        is_same = response.status == 200 and sha256(response.body).hexdigest() == old.raw_sha256
        return is_same and not self._planner.is_outdated(ticket)

    async def confirm(self, ticket: Ticket, response: Response) -> None:
        if response.status == 304:
            await self._conclude(ticket, Verdict("not_modified", False), {})
            return
        old = ticket.lease.resource
        facts = validators_of(response)._asdict() if old and (old.etag or old.last_modified) else {}
        await self._conclude(ticket, Verdict("unchanged", False), facts)

    async def recheck(self, ticket: Ticket, page: Page) -> Page:
        """Returns the page, with any fields that had to be relocated."""
        config, crawl = self._context.config, self._context.crawl
        verdict = await self._context.service(Judge).verdict(ticket, page)
        is_outdated = self._planner.is_outdated(ticket)
        if is_outdated and verdict.change == "unchanged" and page.outcome == "ok":
            verdict = replace(verdict, replaces=True)
        if page.fields is not None and verdict.replaces and crawl:
            from syndscrapy.monitoring.fields import with_fields

            # For a page that is back, the last good version lies behind the record of its absence.
            old = await crawl.store.version(ticket.lease.key, int(verdict.change == "new"))
            if old:
                page, verdict = with_fields(config, ticket, old, page, verdict, is_outdated=is_outdated)
        if verdict.change == "failed":
            ticket.fail_check(verdict.facts["note"], self._planner.limits.shortest)
        elif page.outcome in DONE:
            await self._conclude(ticket, verdict, _copy(page))
        else:
            await self._conclude(ticket, verdict, {"standing": "gone"} if verdict.replaces else {})
        return page

    async def _conclude(self, ticket: Ticket, verdict: Verdict, facts: dict[str, Any]) -> None:
        lease, kind = ticket.lease, verdict.change
        changed, full = verdict.replaces and kind in NOTABLE, kind != "not_modified"
        if full and kind in ("unchanged", "representation_changed", "semantic_changed"):
            await self._learn_validators(ticket, changed=changed, same_bytes=kind == "unchanged")
        announced, unannounced = await self._learn_dates(ticket, changed=kind == "semantic_changed")
        resource = await self._planner.next(
            ticket, changed=changed, full=full, announced=announced, unannounced=unannounced, **facts
        )
        is_logged = verdict.replaces and kind != "unchanged"
        change = Change(url=lease.url, change=kind, **verdict.facts) if is_logged else None
        ticket.observation = Observation(resource, kind, change)
        ticket.kept = None if verdict.replaces else NoRecord()

    async def _learn_validators(self, ticket: Ticket, *, changed: bool, same_bytes: bool) -> None:
        old, response = ticket.lease.resource, ticket.response
        if not (old and response and response.status == 200 and old.final_url == response.url):
            return
        trust = await self._origins.trust(response.url)
        learned = trust.validators.after_full_answer(
            Validators(old.etag, old.last_modified),
            Memory.of(old).fetched_at,
            validators_of(response),
            conditional=was_conditional(ticket),
            same_bytes=same_bytes,
            changed=changed,
        )
        if learned.lied and not trust.validators.lied:
            message = f"{origin_of(response.url)} changed a page but not its validators, which are no longer sent"
            self._context.log(logging.WARNING, message, response.url)
        self._origins.revise(response.url, trust._replace(validators=learned))

    async def _learn_dates(self, ticket: Ticket, *, changed: bool) -> tuple[bool, bool]:
        """Whether a truthful listing covers the page, and whether that still owes the news of this change.

        The listing may have been read just before the change, so it has until the page's next check to catch up.
        """
        lease = ticket.lease
        if not (lease.listed_date and lease.resource):
            return False, False
        trust, moved = await self._origins.trust(lease.url), lease.listed_date != lease.resource.listed_date
        owed = bool(Memory.of(lease.resource).unannounced)
        dates = trust.dates.observe(announced=moved, changed=owed or (changed and moved))
        self._origins.revise(lease.url, trust._replace(dates=dates))
        return dates.truthful, changed and not moved
