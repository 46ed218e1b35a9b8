"""Telling people of changes through Apprise: chat, mail and push services."""

import asyncio
from collections.abc import Sequence

from syndscrapy.alerts.webhooks import deliver
from syndscrapy.errors import FetchError, OptionError
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.records import Change
from syndscrapy.reports.monitoring import remarks_on
from syndscrapy.reports.status import counted
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.extras import how_to_install
from syndscrapy.store.base import Store

SHOWN_CHANGES, SHOWN_LINES, LINE_LENGTH = 20, 6, 200
#: The services whose URL names the host that is connected to.
_OWN_HOST = ("json", "jsons", "form", "forms", "xml", "xmls")


def _text(changes: list[Change]) -> str:
    lines = []
    for change in changes[:SHOWN_CHANGES]:
        edits = [line[:LINE_LENGTH] for line in (change.diff or "").splitlines()[2:] if line.startswith(("+", "-"))]
        details = [line[:LINE_LENGTH] for line in remarks_on(change)] + edits
        lines += [f"{change.change}: {change.url}", *details[:SHOWN_LINES]]
    if len(changes) > SHOWN_CHANGES:
        lines.append(f"and {len(changes) - SHOWN_CHANGES} more")
    return "\n".join(lines)


class Notifier:
    """Apprise makes its own connections, so only the person at the command line may name a service."""

    def __init__(self, urls: Sequence[str], config: CrawlConfig) -> None:
        try:
            import apprise
        except ImportError:
            raise OptionError("notify", f"needs Apprise: {how_to_install('notify')}") from None
        self._services = apprise.Apprise()
        for url in urls:
            scheme = url.partition("://")[0][:20].lower()  # the rest is a secret
            if not (service := apprise.Apprise.instantiate(url)):
                raise OptionError("notify", f"Apprise cannot read the URL that starts with {scheme!r}")
            if config.only_network and (scheme not in _OWN_HOST or EgressPolicy(config).refusal(service.host, True)):
                raise OptionError("notify", f"the {scheme} service is not known to lie within --only-network")
            self._services.add(service)

    async def deliver(self, store: Store, *, at_once: bool = False) -> float | None:
        async def send(changes: list[Change]) -> None:
            title = f"{store.crawl_id}: {counted(len(changes), 'change')}"
            if not await asyncio.to_thread(self._services.notify, _text(changes), title, body_format="text"):
                raise FetchError("a service did not accept the message")

        return await deliver(store, "notification", send, at_once=at_once)
