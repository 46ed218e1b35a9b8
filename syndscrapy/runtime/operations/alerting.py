"""Sending a crawl's changes to its receivers."""

from syndscrapy.alerts.notifications import Notifier
from syndscrapy.alerts.webhooks import deliver_webhook
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Catalog, Store


async def send_alerts(store: Store, config: CrawlConfig, notifier: Notifier | None, *, at_once: bool) -> float | None:
    """Returns when to call again, if a receiver still lacks something. The daemon also calls after each write."""
    retries = [await deliver_webhook(store, config, at_once=at_once)]
    if notifier:
        retries.append(await notifier.deliver(store, at_once=at_once))
    return min(filter(None, retries), default=None)


async def send_changes(catalog: Catalog, crawl_id: str, notifier: Notifier | None, *, at_once: bool) -> bool:
    """Whether every receiver has all the changes now."""
    async with await catalog.open(crawl_id) as store:
        config = CrawlConfig(**(await store.manifest()).options)
        return not await send_alerts(store, config, notifier, at_once=at_once)
