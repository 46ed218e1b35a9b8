"""Turning each page into what monitoring stores with it."""

import logging
from dataclasses import replace
from hashlib import sha256
from typing import Any

from scrapy.http import Response

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.change.trust import Validators
from syndscrapy.core.attempt import Attempt, Check
from syndscrapy.core.note_cache import NoteCache
from syndscrapy.core.page_lifecycle import failed_check
from syndscrapy.core.services import Services
from syndscrapy.frontier.base import NoRecord, Observation
from syndscrapy.monitoring.alerting import AlertRules
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.monitoring.resources import Memory, Planner, validators_of, was_conditional
from syndscrapy.monitoring.verdicts import Judge, Verdict
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import DONE, NOTABLE, Change, Page
from syndscrapy.store.notes import Trust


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
    """Concludes each check of a page: its class, its entry in the log, and when the next is due."""

    def __init__(
        self, services: Services, planner: Planner, trust: NoteCache[Trust], meanings: Meanings, judge: Judge
    ) -> None:
        self._services = services
        self._planner = planner
        self._trust = trust
        self._meanings = meanings
        self._judge = judge
        self._alert_rules = AlertRules(services, meanings)

    async def check(self, attempt: Attempt, page: Page) -> tuple[Page, Check | None]:
        """The page as it is to be stored, and its check. An adapter's own requests are not monitored."""
        response = attempt.response
        if response and attempt.is_as_before:
            return page, await self._confirm(attempt, response)
        if response and attempt.analysis and page.raw_sha256:
            page = self._meanings.fingerprinted(page, response, attempt.analysis)
        if attempt.lease.request is not None:
            return page, None
        if attempt.lease.resource:
            page, check = await self._recheck(attempt, page)
        else:
            check = self._first_sight(attempt, page)
        return page, await self._alert_rules.apply(attempt, page, check)

    def _first_sight(self, attempt: Attempt, page: Page) -> Check:
        facts = _copy(page) if page.outcome in DONE else {"standing": "absent", "failing": True}
        if page.soft_404:
            facts = {"standing": "absent"}
        resource = self._planner.first(attempt, **facts)
        if attempt.lease.late and page.outcome == "ok" and not page.soft_404:
            return Check(Observation(resource, "new", Change(url=page.url, change="new")))
        return Check(Observation(resource))

    def is_as_before(self, attempt: Attempt, response: Response) -> bool:
        """Such an answer need not be parsed."""
        old = attempt.lease.resource
        if not old or old.standing != "present" or old.final_url != response.url:
            return False
        if response.status == 304:
            return was_conditional(attempt)
        is_same = response.status == 200 and sha256(response.body).hexdigest() == old.raw_sha256
        return is_same and not self._planner.is_outdated(attempt)

    async def _confirm(self, attempt: Attempt, response: Response) -> Check:
        if response.status == 304:
            return await self._conclude(attempt, Verdict("not_modified", False), {})
        old = attempt.lease.resource
        facts = validators_of(response)._asdict() if old and (old.etag or old.last_modified) else {}
        return await self._conclude(attempt, Verdict("unchanged", False), facts)

    async def _recheck(self, attempt: Attempt, page: Page) -> tuple[Page, Check]:
        """The page comes back with any fields that had to be relocated."""
        config, crawl = self._services.config, self._services.crawl
        verdict = await self._judge.verdict(attempt, page)
        is_outdated = self._planner.is_outdated(attempt)
        is_good = page.outcome == "ok" and not page.soft_404
        if is_outdated and is_good and verdict.change in ("unchanged", "representation_changed"):
            verdict = replace(verdict, replaces=True)
        if page.fields is not None and verdict.replaces and verdict.change != "gone" and crawl:
            from syndscrapy.monitoring.fields import with_fields

            # For a page that is back, the last good version lies behind the record of its absence.
            old = await crawl.store.version(attempt.lease.key, int(verdict.change == "new"))
            if old:
                page, verdict = with_fields(config, attempt, old, page, verdict, is_outdated=is_outdated)
        if verdict.change == "failed":
            return page, failed_check(attempt.lease, verdict.facts["note"], self._planner.limits.shortest)
        if verdict.change == "representation_changed" and not verdict.replaces:
            return page, await self._conclude(attempt, verdict, {})  # the next check compares with the same version
        was_present = attempt.lease.resource and attempt.lease.resource.standing == "present"
        is_missing = page.soft_404 and (verdict.change == "gone" or not was_present)
        if page.outcome in DONE and not is_missing:
            return page, await self._conclude(attempt, verdict, _copy(page))
        return page, await self._conclude(attempt, verdict, {"standing": "gone"} if verdict.replaces else {})

    async def _conclude(self, attempt: Attempt, verdict: Verdict, facts: dict[str, Any]) -> Check:
        lease, kind = attempt.lease, verdict.change
        changed, full = verdict.replaces and kind in NOTABLE, kind != "not_modified"
        if full and kind in ("unchanged", "representation_changed", "semantic_changed"):
            await self._learn_validators(attempt, changed=changed, same_bytes=kind == "unchanged")
        announced, unannounced = await self._learn_dates(attempt, changed=kind == "semantic_changed")
        resource = await self._planner.next(
            attempt, changed=changed, full=full, announced=announced, unannounced=unannounced, **facts
        )
        is_logged = verdict.replaces and kind != "unchanged"
        change = Change(url=lease.url, change=kind, **verdict.facts) if is_logged else None
        return Check(Observation(resource, kind, change), None if verdict.replaces else NoRecord())

    async def _learn_validators(self, attempt: Attempt, *, changed: bool, same_bytes: bool) -> None:
        old, response = attempt.lease.resource, attempt.response
        if not (old and response and response.status == 200 and old.final_url == response.url):
            return
        trust = await self._trust.get(origin := origin_of(response.url), Trust())
        learned = trust.validators.after_full_answer(
            Validators(old.etag, old.last_modified),
            Memory.of(old).fetched_at,
            validators_of(response),
            conditional=was_conditional(attempt),
            same_bytes=same_bytes,
            changed=changed,
        )
        if learned.lied and not trust.validators.lied:
            message = f"{origin} changed a page but not its validators, which are no longer sent"
            self._services.log(logging.WARNING, message, response.url)
        if learned != trust.validators:
            self._trust.put(origin, trust._replace(validators=learned))

    async def _learn_dates(self, attempt: Attempt, *, changed: bool) -> tuple[bool, bool]:
        """Whether a truthful sitemap covers the page, and whether that still owes the news of this change."""
        lease = attempt.lease
        if not (lease.listed_date and lease.resource):
            return False, False
        trust = await self._trust.get(origin := origin_of(lease.url), Trust())
        moved = lease.listed_date != lease.resource.listed_date
        owed = bool(Memory.of(lease.resource).unannounced)
        dates, owed = trust.dates.after_check(moved=moved, changed=changed, owed=owed)
        if dates != trust.dates:
            self._trust.put(origin, trust._replace(dates=dates))
        return dates.truthful, owed
