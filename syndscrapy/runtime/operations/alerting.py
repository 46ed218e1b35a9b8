"""Sending a crawl's alerts to its receivers, and trying receivers out."""

import asyncio
from collections.abc import Mapping
from typing import Any

from syndscrapy.alerts.delivery import Delivery, deliver_alerts, name_and_url, receivers_of, send_message
from syndscrapy.alerts.messages import trial_message
from syndscrapy.alerts.notifications import Notifier, check_receivers
from syndscrapy.alerts.outbox import accepted
from syndscrapy.errors import FetchError, OptionError
from syndscrapy.records import ReceiverStatus
from syndscrapy.reports.health import receiver_status
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.receivers import by_name
from syndscrapy.settings.sources import from_environment
from syndscrapy.store.alert_notes import Outbox
from syndscrapy.store.base import Catalog, Store


async def send_alerts(
    store: Store, config: CrawlConfig, notifier: Notifier | None, *, at_once: bool, catalog: Catalog | None = None
) -> Delivery:
    """To the crawl's own receivers, and the notifier's."""
    urls = notifier.urls if notifier else ()
    return await deliver_alerts(store, config, catalog=catalog, extra_urls=urls, at_once=at_once)


async def send_changes(catalog: Catalog, crawl_id: str, notifier: Notifier | None, *, at_once: bool) -> bool:
    """Whether every receiver has taken what is due to it."""
    async with await catalog.open(crawl_id) as store:
        config = CrawlConfig(**from_environment() | (await store.manifest()).options)
        return not (await send_alerts(store, config, notifier, at_once=at_once, catalog=catalog)).has_failed


async def send_test_alert(catalog: Catalog, crawl_id: str | None, options: Mapping[str, Any]) -> list[ReceiverStatus]:
    """Send a test to the receivers in `options`, or else to the crawl's. It stores nothing, and moves no cursor."""
    stored: dict[str, Any] = {}
    name, url = "syndscrapy", ""
    if crawl_id is not None:
        async with await catalog.open(crawl_id) as store:
            stored, (name, url) = (await store.manifest()).options, await name_and_url(store)
    given = dict(options)
    if given.get("notify") or given.get("webhook"):
        given = {"webhook": None, **given, "notify": by_name(given.get("notify", ()), stored.get("notify", ()))}
    config = CrawlConfig(**from_environment() | stored | given)
    if not (receivers := receivers_of(config)):
        raise OptionError("notify", "there is no receiver to test; give one, or a webhook")
    check_receivers(config.notify, config)

    async def test(receiver: str, address: str) -> ReceiverStatus:
        try:
            await send_message(receiver, address, config, crawl_id, trial_message(name, url))
        except FetchError as error:
            return receiver_status(receiver, address, Outbox(problem=str(error)))
        return receiver_status(receiver, address, accepted(Outbox()))

    return await asyncio.gather(*(test(*receiver) for receiver in receivers.items()))
