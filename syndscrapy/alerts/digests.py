"""The daily digest: one message to a receiver, with the changes of all the crawls whose digests are due."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple
from weakref import WeakKeyDictionary
from zoneinfo import ZoneInfo

from syndscrapy.alerts.messages import Entry, digest_message
from syndscrapy.alerts.notifications import notify
from syndscrapy.alerts.outbox import accepted, entries_of, open_outboxes, read_news, refused, waits_until
from syndscrapy.errors import FetchError, SyndscrapyError
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.receivers import receiver_name
from syndscrapy.store.alert_notes import OUTBOXES, Outbox
from syndscrapy.store.base import Catalog, Store

#: The most crawls in one digest. Each stays open until the message is accepted.
MOST_CRAWLS = 100
LOCK = "alerts"
#: In seconds, on the day that daylight saving ends.
LONGEST_DAY = 25 * 3600

_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, asyncio.Lock]] = WeakKeyDictionary()


class _Part(NamedTuple):
    store: Store
    outbox: Outbox
    entries: list[Entry]
    cursor: int


def digest_time(config: CrawlConfig, observed_at: str) -> float:
    """When the digest that holds a change goes out: the next time that the crawl's clock shows `digest`."""
    hour, minute = map(int, (config.digest or "00:00").split(":"))
    found = datetime.fromisoformat(observed_at)
    local = found.astimezone(ZoneInfo(config.timezone))
    today = local.replace(hour=hour, minute=minute, second=0, fold=0)
    return (today if today.timestamp() > found.timestamp() else today + timedelta(days=1)).timestamp()


def digest_due(config: CrawlConfig, observed_at: str) -> float:
    """As `digest_time`, but a change that a clock dated far ahead is due now, as all later ones wait behind it."""
    due, now = digest_time(config, observed_at), time.time()
    return due if due - now <= 2 * LONGEST_DAY else now


async def _part(held: AsyncExitStack, store: Store, config: CrawlConfig, url: str, *, at_once: bool) -> _Part | None:
    """The crawl's share of the digest, if that is due. `held` then keeps other processes from sending it too."""
    name = receiver_name(url)
    if not await held.enter_async_context(store.lock(f"{LOCK}-{name}")):
        return None
    outbox = (await open_outboxes(store, [url]))[name]
    if waits_until(outbox, url) and not at_once:
        return None
    news, cursor = await read_news(store, config, outbox.cursor)
    if not news or digest_due(config, news[0].observed_at) > time.time():
        return None
    return _Part(store, outbox, await entries_of(store, config, news), cursor)


async def _other_part(held: AsyncExitStack, catalog: Catalog, crawl_id: str, url: str) -> _Part | None:
    with suppress(SyndscrapyError):  # that crawl's own delivery reports it
        async with AsyncExitStack() as opened:
            store = await opened.enter_async_context(await catalog.open(crawl_id))
            options = (await store.manifest()).options
            if not (options.get("digest") and url in options.get("notify", ())):
                return None
            if part := await _part(opened, store, CrawlConfig(**options), url, at_once=True):
                held.push_async_exit(opened.pop_all())
            return part
    return None


async def send_digest(catalog: Catalog | None, store: Store, config: CrawlConfig, url: str, *, at_once: bool) -> None:
    """Crawls that fall due together take turns here, and the first sends for all."""
    name = receiver_name(url)
    turn = _turns.setdefault(asyncio.get_running_loop(), {}).setdefault(name, asyncio.Lock())
    async with turn, AsyncExitStack() as held:
        if not (own := await _part(held, store, config, url, at_once=at_once)):
            return
        parts = [own]
        for crawl_id in await catalog.ids() if catalog else ():
            if catalog and crawl_id != store.crawl_id and len(parts) < MOST_CRAWLS:
                parts += filter(None, [await _other_part(held, catalog, crawl_id, url)])
                await asyncio.sleep(0)
        try:
            await notify(url, config, digest_message([entry for part in parts for entry in part.entries]))
            outboxes = [replace(accepted(part.outbox), cursor=part.cursor) for part in parts]
        except FetchError as error:
            failed = refused(own.outbox, name, url, error)
            outboxes = [replace(failed, cursor=part.outbox.cursor, level=part.outbox.level) for part in parts]
        for part, outbox in zip(parts, outboxes, strict=True):
            await OUTBOXES.put(part.store, name, outbox)
