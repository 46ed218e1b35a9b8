"""A receiver's place in the change log. It moves only after the receiver has accepted, so nothing is lost."""

import logging
import random
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from syndscrapy.alerts.messages import Entry, change_entry
from syndscrapy.change.grouping.moves import new_address
from syndscrapy.errors import FetchError
from syndscrapy.records import NOTABLE, Change, ChangeClass
from syndscrapy.reports.groups import BATCH_CHARACTERS, BATCH_ENTRIES, group_entries, recent_entries
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.receivers import receiver_name
from syndscrapy.store.alert_notes import OUTBOXES, WEBHOOK, Outbox
from syndscrapy.store.base import Store

logger = logging.getLogger("syndscrapy")

FIRST_RETRY, LONGEST_RETRY = 2.0, 3600.0


async def open_outboxes(store: Store, urls: Sequence[str]) -> dict[str, Outbox]:
    """All of a crawl's, by name. A service that has none starts where the furthest other one is."""
    outboxes = await OUTBOXES.all(store)
    if new := [name for name in map(receiver_name, urls) if name not in outboxes]:
        start = Outbox(max((outbox.cursor for name, outbox in outboxes.items() if name != WEBHOOK), default=0))
        await store.put_notes([OUTBOXES.note(name, start) for name in new])
        outboxes |= dict.fromkeys(new, start)
    return outboxes


async def start_at_end(store: Store, urls: Sequence[str]) -> None:
    """For services that have just been added to a crawl, and should not be told its whole history."""
    if urls:
        start = Outbox(
            max((change.cursor for change in await store.latest_changes(1, get_args(ChangeClass))), default=0)
        )
        await store.put_notes([OUTBOXES.note(name, start) for name in map(receiver_name, urls)])


def waits_until(outbox: Outbox, url: str) -> float | None:
    """The time of the next try, if that is still to come. A clock that was far ahead does not lock a receiver out."""
    is_waiting = outbox.retry_at and 0 < outbox.retry_at - time.time() <= 2 * LONGEST_RETRY
    return outbox.retry_at if is_waiting and outbox.target in (None, receiver_name(url)) else None


def accepted(outbox: Outbox) -> Outbox:
    return Outbox(outbox.cursor, delivered_at=time.time(), level=outbox.level)


def refused(outbox: Outbox, name: str, url: str, error: FetchError) -> Outbox:
    wait = min(FIRST_RETRY * 2 ** min(outbox.failures, 20), LONGEST_RETRY) * (1 + random.random() / 2)
    logger.warning("Alerts wait for the receiver %s: %s; next try in %.0f s", name, error, wait)
    retry_at, target = time.time() + wait, receiver_name(url)
    return replace(outbox, failures=outbox.failures + 1, retry_at=retry_at, problem=str(error), target=target)


def is_alert(change: Change) -> bool:
    return change.change in NOTABLE and (change.conditions is None or change.conditions.met)


async def read_news(store: Store, config: CrawlConfig, cursor: int) -> tuple[list[Change], int]:
    """What one message to people would tell, and the cursor after it."""
    news: list[Change] = []
    size = 0
    while len(news) < BATCH_ENTRIES and size < BATCH_CHARACTERS and (changes := await store.changes(cursor)):
        cursor = changes[-1].cursor
        for change in changes:
            is_renamed = change.change not in NOTABLE and not config.when and new_address(change)
            if is_renamed or (is_alert(change) and not (change.selector_lost and config.alert_after)):
                news.append(change)
                size += len(change.diff or "")
    return news, cursor


async def entries_of(store: Store, config: CrawlConfig, news: Sequence[Change]) -> list[Entry]:
    """One for each edit. Pages are checked at different times, so some only show an edit that has been told."""
    seeds = (await store.manifest()).seeds
    recent = await recent_entries(store, news[0]) if news and not config.digest else []
    rows = await group_entries(store, news, told=list(filter(is_alert, recent)))
    return [change_entry(row, config.title if [row.url] == seeds else None) for row in rows]
