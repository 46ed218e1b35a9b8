"""Sending changes on. The change log is the outbox: each receiver has a cursor in it, moved after it has accepted."""

import asyncio
import hmac
import logging
import os
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp

from syndscrapy.errors import FetchError
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.policy.urls import host_of, hostname_of
from syndscrapy.records import NOTABLE, Change, to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Note, Store
from syndscrapy.transport.failures import explain_failure
from syndscrapy.transport.guard import guarded_connector

logger = logging.getLogger("syndscrapy")

SECRET = "SYNDSCRAPY_WEBHOOK_SECRET"
CHANGES_AT_ONCE, BYTES_AT_ONCE = 100, 512 * 1024
FIRST_RETRY, LONGEST_RETRY = 2.0, 3600.0
#: How soon to ask again while another process is delivering.
TURN_SECONDS = 1.0

#: Raises `FetchError` unless the receiver has accepted the changes.
Send = Callable[[list[Change]], Awaitable[None]]


def _fitting(changes: list[Change]) -> list[Change]:
    size = 0
    for count, change in enumerate(changes):
        if (size := size + len(change.diff or "")) > BYTES_AT_ONCE and count:
            return changes[:count]
    return changes


async def deliver(store: Store, receiver: str, send: Send, *, at_once: bool = False) -> float | None:
    """Send what `receiver` has not had. After a failure, return the time of the next try. `at_once` ignores it."""
    state: dict[str, Any] = (await store.notes("outbox", receiver)).get(receiver) or {"cursor": 0}
    if not at_once and state.get("retry_at", 0) > time.time():
        return float(state["retry_at"])
    while changes := _fitting(await store.changes(state["cursor"], CHANGES_AT_ONCE, NOTABLE)):
        try:
            await send(changes)
            state = {"cursor": changes[-1].cursor}
        except FetchError as error:
            failures = state.get("failures", 0)
            wait = min(FIRST_RETRY * 2 ** min(failures, 20), LONGEST_RETRY) * (1 + random.random() / 2)
            state |= {"failures": failures + 1, "retry_at": time.time() + wait, "problem": str(error)}
            logger.warning("Changes wait for the %s: %s; next try in %.0f s", receiver, error, wait)
        await store.put_notes([Note("outbox", receiver, state)])
        if "retry_at" in state:
            return float(state["retry_at"])
    return None


async def deliver_webhook(store: Store, config: CrawlConfig, *, at_once: bool = False) -> float | None:
    if not (url := config.webhook):
        return None

    async def send(changes: list[Change]) -> None:
        await _post(url, to_json({"crawl_id": store.crawl_id, "changes": changes}).encode(), config)

    while True:  # processes take turns
        async with store.lock("webhook") as is_ours:
            if is_ours:
                return await deliver(store, "webhook", send, at_once=at_once)
        if not at_once:
            return time.time() + TURN_SECONDS
        await asyncio.sleep(TURN_SECONDS)


async def _post(url: str, body: bytes, config: CrawlConfig) -> None:
    """Messages name only the host, as the rest of a webhook's URL is often its secret."""
    egress, host = EgressPolicy(config), host_of(url)
    if refusal := egress.refusal(hostname_of(url)):
        raise FetchError(refusal)
    headers = {"Content-Type": "application/json", "User-Agent": config.user_agent}
    if secret := os.environ.get(SECRET):
        headers["X-Syndscrapy-Signature"] = "sha256=" + hmac.new(os.fsencode(secret), body, "sha256").hexdigest()
    try:
        async with (
            asyncio.timeout(config.timeout),
            aiohttp.ClientSession(connector=guarded_connector(egress.refusal, verify=not config.insecure)) as session,
            session.post(url, data=body, headers=headers, allow_redirects=False) as reply,
        ):
            status = reply.status
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise explain_failure(error, host, config.timeout, answered=False) from None
    if not 200 <= status < 300:
        raise FetchError(f"{host} answered HTTP {status}")
