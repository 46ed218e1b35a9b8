"""Reading stored values that a bad disk, a bad copy or an edit by hand may have damaged."""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from syndscrapy.errors import StoreError
from syndscrapy.extract.codings import zstd
from syndscrapy.records import Change
from syndscrapy.store.base import Row

logger = logging.getLogger("syndscrapy")

FETCH_AGAIN = "'syndscrapy resume CRAWL --retry-failed' fetches the page again"
RESTORE = "restore the crawl from a backup, or remove it with 'syndscrapy delete CRAWL' and crawl again"

Value = TypeVar("Value")


def damaged(what: str, crawl_id: str, fix: str = RESTORE) -> StoreError:
    return StoreError(f"{what} of crawl {crawl_id!r} is damaged; {fix.replace('CRAWL', crawl_id)}")


def if_sound(read: Callable[..., Value], *stored: object) -> Value | None:
    try:
        return read(*stored)
    except (ValueError, TypeError, KeyError, AttributeError, zstd.ZstdError, StoreError):
        return None


def stored_json(text: str, what: str, crawl_id: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise damaged(what, crawl_id) from None


async def sound_changes(read: Callable[[int, int], Awaitable[list[Row]]], after: int, limit: int) -> list[Change]:
    """A damaged entry is passed over, as it would otherwise keep every later one from the log's readers."""
    changes: list[Change] = []
    while True:
        rows = await read(after, wanted := limit - len(changes))
        for after, text in rows:
            if change := if_sound(Change.from_json, text, after):
                changes.append(change)
            else:
                logger.warning("Passing over entry %d of a change log, which is damaged", after)
        if len(rows) < wanted or len(changes) >= limit:
            return changes
