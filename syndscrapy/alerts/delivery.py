"""Bringing each of a crawl's receivers up to date: with its changes, and with its failures and recoveries."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from syndscrapy.alerts.digests import LOCK, digest_due, send_digest
from syndscrapy.alerts.messages import Message, change_message, failure_message, recovery_message
from syndscrapy.alerts.notifications import notify
from syndscrapy.alerts.outbox import accepted, entries_of, is_alert, open_outboxes, read_news, refused, waits_until
from syndscrapy.alerts.webhooks import CHANGES_AT_ONCE, fitting, post_changes, post_message
from syndscrapy.errors import FetchError
from syndscrapy.reports.health import read_health
from syndscrapy.reports.overview import read_overview
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.receivers import receiver_name
from syndscrapy.store.alert_notes import OUTBOXES, WEBHOOK, Outbox
from syndscrapy.store.base import Catalog, Store

#: How soon to ask again while another process is delivering.
TURN_SECONDS = 1.0
#: While a round of checks is under way, a notification waits up to so long for other pages that show the same edit.
GROUPING_SECONDS = 300.0


class Delivery(NamedTuple):
    """The state of delivery after a try."""

    #: When to try again, if something waits: a retry, a digest, or the end of a round of checks.
    next_at: float | None = None
    has_failed: bool = False


async def name_and_url(store: Store) -> tuple[str, str]:
    """What a message about a whole crawl calls it, and links to."""
    manifest = await store.manifest()
    return (await read_overview(store, manifest))["title"] or store.crawl_id, next(iter(manifest.seeds), "")


class _Receiver:
    """One try at one receiver of one crawl."""

    def __init__(self, store: Store, config: CrawlConfig, name: str, url: str, *, at_once: bool) -> None:
        self._store, self._config, self._name, self._url, self._at_once = store, config, name, url, at_once
        self._outbox = Outbox()
        self._is_digest_due = False

    async def deliver(self, catalog: Catalog | None) -> Delivery:
        while not (delivery := await self._in_turn()):
            if not self._at_once:
                return Delivery(time.time() + TURN_SECONDS)
            await asyncio.sleep(TURN_SECONDS)
        if not self._is_digest_due:
            return delivery
        await send_digest(catalog, self._store, self._config, self._url, at_once=self._at_once)
        outbox = await OUTBOXES.get(self._store, self._name) or self._outbox
        return Delivery(waits_until(outbox, self._url) or time.time() + TURN_SECONDS, bool(outbox.problem))

    async def _in_turn(self) -> Delivery | None:
        """None while another process has the receiver."""
        async with self._store.lock(WEBHOOK if self._name == WEBHOOK else f"{LOCK}-{self._name}") as is_ours:
            if not is_ours:
                return None
            self._outbox = await OUTBOXES.get(self._store, self._name) or Outbox()
            if not self._at_once and (retry_at := waits_until(self._outbox, self._url)):
                return Delivery(retry_at, True)
            try:
                next_at = await (self._post_changes() if self._name == WEBHOOK else self._notify_of_changes())
                await self._tell_health()
            except FetchError as error:
                await self._save(refused(self._outbox, self._name, self._url, error))
                return Delivery(self._outbox.retry_at, True)
            if not self._is_digest_due:  # nothing waits for a retry any more
                await self._save(replace(self._outbox, failures=0, retry_at=None, problem=None, target=None))
            return Delivery(next_at)

    async def _save(self, outbox: Outbox) -> None:
        if outbox != self._outbox:
            self._outbox = outbox
            await OUTBOXES.put(self._store, self._name, outbox)

    async def _post_changes(self) -> float | None:
        """The cursor also passes the entries that are no alerts, so that none is read twice."""
        while entries := await self._store.changes(self._outbox.cursor, CHANGES_AT_ONCE):
            alerts, outbox = list(filter(is_alert, entries)), self._outbox
            if changes := fitting(alerts):
                await post_changes(self._url, self._config, self._store.crawl_id, changes)
                outbox = accepted(outbox)
            await self._save(replace(outbox, cursor=(entries if changes == alerts else changes)[-1].cursor))
        return None

    async def _notify_of_changes(self) -> float | None:
        while True:
            news, cursor = await read_news(self._store, self._config, self._outbox.cursor)
            if not news:
                await self._save(replace(self._outbox, cursor=cursor))
                return None
            await self._save(replace(self._outbox, cursor=news[0].cursor - 1))
            if self._config.digest:
                due = digest_due(self._config, news[0].observed_at)
                self._is_digest_due = due <= time.time()
                return due
            latest = datetime.fromisoformat(news[0].observed_at).timestamp() + GROUPING_SECONDS
            if not self._at_once and 0 < latest - time.time() <= GROUPING_SECONDS and await self._is_checking():
                return min(latest, time.time() + 5 * TURN_SECONDS)
            if entries := await entries_of(self._store, self._config, news):
                await notify(self._url, self._config, change_message(entries))
            await self._save(replace(accepted(self._outbox), cursor=cursor))

    async def _is_checking(self) -> bool:
        stats = await self._store.stats()
        is_busy = stats.done > 1 and (stats.rechecks_queued or stats.in_flight)
        return bool(is_busy) and await self._store.is_running()

    async def _tell_health(self) -> None:
        if not self._config.alert_after or (self._name == WEBHOOK and not self._config.webhook_failures):
            return
        level, troubles, is_in_doubt = await read_health(self._store, self._config, await self._store.stats())
        told = self._outbox.level
        if level == told or (level < told and is_in_doubt) or (not self._at_once and await self._is_checking()):
            return
        name, url = await name_and_url(self._store)
        message = failure_message(name, troubles) if level > told else recovery_message(name, url, troubles)
        await send_message(self._name, self._url, self._config, self._store.crawl_id, message)
        await self._save(replace(accepted(self._outbox), level=level))


async def send_message(name: str, url: str, config: CrawlConfig, crawl_id: str | None, message: Message) -> None:
    await (post_message(url, config, crawl_id, message) if name == WEBHOOK else notify(url, config, message))


def receivers_of(config: CrawlConfig, extra_urls: Sequence[str] = ()) -> dict[str, str]:
    """URLs by name."""
    webhook = {WEBHOOK: config.webhook} if config.webhook else {}
    return webhook | {receiver_name(url): url for url in (*config.notify, *extra_urls)}


async def deliver_alerts(
    store: Store,
    config: CrawlConfig,
    *,
    catalog: Catalog | None = None,
    extra_urls: Sequence[str] = (),
    at_once: bool = False,
) -> Delivery:
    """Try all receivers side by side. `at_once` waits for no retry's time. With `catalog`, a digest spans crawls."""
    if urls := (*config.notify, *extra_urls):
        await open_outboxes(store, urls)
    receivers = [
        _Receiver(store, config, name, url, at_once=at_once) for name, url in receivers_of(config, extra_urls).items()
    ]
    deliveries = []
    for result in await asyncio.gather(*(each.deliver(catalog) for each in receivers), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        deliveries.append(result)
    next_at = min((delivery.next_at for delivery in deliveries if delivery.next_at), default=None)
    return Delivery(next_at, any(delivery.has_failed for delivery in deliveries))
