"""Doing one thing to many crawls."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from syndscrapy.errors import OptionError, SyndscrapyError
from syndscrapy.records import timestamp
from syndscrapy.runtime.inbox import mark_read_until
from syndscrapy.runtime.operations import lifecycle
from syndscrapy.runtime.service import Service

Action = Literal["check", "pause", "resume", "delete", "read", "tag", "untag"]


async def _act(service: Service, crawl_id: str, action: Action, tag: str) -> None:
    if action == "delete":
        await service.delete(crawl_id, hard=True)
        return
    status = await service.status(crawl_id)
    if action == "read":
        await mark_read_until(service.catalog, timestamp(), crawl_id)
    elif action == "pause":
        await lifecycle.pause(service.catalog, crawl_id)
    elif action in ("tag", "untag"):
        others = [each for each in status.tags if each.casefold() != tag.casefold()]
        await service.edit(crawl_id, {"tags": [*others, tag] if action == "tag" else others})
    elif status.state == "failed":
        await service.resume(crawl_id, {}, retry_failed=True)
    elif action == "check":
        await service.recrawl(crawl_id, {}, force=True)
    elif status.state in ("paused", "cancelled"):
        await service.resume(crawl_id, {})


async def act_on_each(
    service: Service, crawl_ids: Sequence[str], action: Action, tag: str = ""
) -> dict[str, SyndscrapyError | None]:
    """By crawl: why it was refused, or None. One refusal holds up no other crawl."""
    if action in ("tag", "untag") and not tag.strip():
        raise OptionError("tag", "is required")
    results = dict[str, SyndscrapyError | None].fromkeys(crawl_ids)
    for crawl_id in results:
        try:
            await _act(service, crawl_id, action, tag.strip())
        except SyndscrapyError as error:
            results[crawl_id] = error
        await asyncio.sleep(0)
    return results
