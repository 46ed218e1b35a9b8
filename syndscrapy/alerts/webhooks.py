"""Posting to a webhook, signed and under the egress policy."""

import asyncio
import hmac
import os

import aiohttp

from syndscrapy.alerts.messages import Message, body_of
from syndscrapy.errors import FetchError
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.policy.urls import host_of, hostname_of
from syndscrapy.records import Change, to_json
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.transport.failures import explain_failure
from syndscrapy.transport.guard import guarded_connector

SECRET = "SYNDSCRAPY_WEBHOOK_SECRET"
CHANGES_AT_ONCE, BYTES_AT_ONCE = 100, 512 * 1024


def fitting(changes: list[Change]) -> list[Change]:
    """As many of the first as go into one post."""
    size = 0
    for count, change in enumerate(changes):
        if (size := size + len(change.diff or "")) > BYTES_AT_ONCE and count:
            return changes[:count]
    return changes


async def post_changes(url: str, config: CrawlConfig, crawl_id: str, changes: list[Change]) -> None:
    """Raises `FetchError` unless the receiver has accepted them."""
    await _post(url, to_json({"crawl_id": crawl_id, "changes": changes}).encode(), config)


async def post_message(url: str, config: CrawlConfig, crawl_id: str | None, message: Message) -> None:
    """A failure, a recovery or a test, in a body that a reader of changes can pass over."""
    alert = {"kind": message.kind, "title": message.title, "text": body_of(message, lambda text: len(text) < 20_000)}
    await _post(url, to_json({"crawl_id": crawl_id, "changes": [], "alert": alert}).encode(), config)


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
