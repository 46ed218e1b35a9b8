"""Noting which watched pages are failing, in the transaction of each check. Statuses and alerts read the notes."""

from syndscrapy.core.attempt import Attempt, Check
from syndscrapy.store.alert_notes import FAILURES, Failure
from syndscrapy.store.base import Note


def failure_notes(attempt: Attempt, check: Check) -> list[Note]:
    """Seeds and pages that were good count. A link that has always been broken is no failure of the watch."""
    lease, now = attempt.lease, check.observation.resource
    was_well = not lease.resource or (lease.resource.standing == "present" and not lease.resource.failing)
    is_well = now.standing == "present" and not now.failing
    if (is_well and was_well) or lease.sitemap_level:
        return []
    if is_well or (lease.depth and now.standing != "present"):
        was_noted = lease.resource and (not lease.depth or (lease.resource.standing == "present" and not was_well))
        return [FAILURES.note(lease.url, None)] if was_noted else []
    page = attempt.capture.page if attempt.capture else None
    status = page.status if page else None
    cause = check.cause or (page.error.message if page and page.error else f"it answers HTTP {status}")
    checks = now.checks + 1 if now.standing == "absent" else now.failures
    if now.standing == "gone" and not now.failing:
        return [FAILURES.note(lease.url, Failure("gone", cause, checks, now.last_seen))]
    is_blocked = (page and page.outcome == "blocked") or status in (401, 403)
    return [FAILURES.note(lease.url, Failure("blocked" if is_blocked else "failing", cause, checks, now.last_seen))]
