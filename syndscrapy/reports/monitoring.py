"""A page's standing in monitoring, in words."""

import time

from syndscrapy.change.schedule import History, Limits, Share, describe, describe_fixed
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import Change, ChangeGroup, timestamp, to_json
from syndscrapy.reports.status import counted
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import KnownUrl, Store
from syndscrapy.store.notes import TRUST, VOLATILE, Trust

SHOWN_URLS = 3


def remarks_on(change: Change) -> list[str]:
    """Its note and its fields, which for some changes are all that there is to say."""
    fields = [f"{name}: {to_json(value['old'])} -> {to_json(value['new'])}" for name, value in change.fields.items()]
    return [change.note, *fields] if change.note else fields


def group_remarks(change: Change) -> list[str]:
    """For a row of the grouped view: where the page was, and which others show the edit."""
    if not isinstance(change, ChangeGroup):
        return []
    remarks = [f"it was at {change.moved_from}"] if change.moved_from else []
    if change.also:
        more = f" and {len(change.also) - SHOWN_URLS:,} more" if len(change.also) > SHOWN_URLS else ""
        remarks.append(f"also on {', '.join(change.also[:SHOWN_URLS])}{more}")
    return remarks


async def monitoring_lines(store: Store, config: CrawlConfig, known: KnownUrl) -> list[str]:
    if not (resource := known.resource):
        return []
    lines, origin = [], origin_of(known.url)
    if resource.checks:
        changed = f"last on {timestamp(resource.last_change)}" if resource.last_change else ""
        seen = f"changed {counted(resource.changes, 'time')}, {changed}" if changed else "never changed"
        lines.append(f"rechecked {counted(resource.checks, 'time')} since {timestamp(resource.first_seen)}; {seen}")
    if resource.failing and resource.standing == "present":
        lines.append(f"its check at {timestamp(resource.checked_at)} failed, so its last good record stands")
    if known.versions:
        lines.append(f"{counted(known.versions, 'earlier version')} kept; 'syndscrapy diff' compares them")
    sightings = await VOLATILE.get(store, known.url) or []
    if learned := sum(sighting.is_learned(time.time()) for sighting in sightings):
        lines.append(f"volatile parts, which differ on every visit and are passed over: {learned}")
    validators, dates = await TRUST.get(store, origin) or Trust()
    if validators.lied:
        lines.append("its host has changed a page without changing its validators, so each check fetches it whole")
    share = Share(config.budget, (await store.outlook()).total_weight) if config.budget else None
    announced = bool(known.listed_date) and dates.truthful
    why = describe_fixed(config) or describe(
        History(*resource.history[:2]), Limits.of(config), budget=share, announced=announced
    )
    lines.append(f"next check {f'at {timestamp(resource.next_at)}' if resource.next_at else 'is under way'}; {why}")
    return lines
