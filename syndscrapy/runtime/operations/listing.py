"""The statuses of all crawls. Each is cached with its crawl's stamp, so only those that have changed are opened."""

import asyncio
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from syndscrapy.errors import SyndscrapyError, UnknownCrawlError
from syndscrapy.records import Status, to_json
from syndscrapy.reports.status import read_status
from syndscrapy.store.base import Catalog
from syndscrapy.version import __version__


class _Parsed(NamedTuple):
    status: Status
    json: str


#: By crawl ID, the summaries of a catalog's last listing. Parsing them is most of a listing's cost.
_PARSED = WeakKeyDictionary[Catalog, dict[str, _Parsed]]()


def summary_of(status: Status, stamp: str) -> str:
    """The stamp must be older than the status. Empty if time alone can outdate the status."""
    stats = status.stats
    may_be_stalled = stats.queued + stats.rechecks_queued + stats.sitemaps_queued and len(status.incomplete) > 1
    return "" if status.running or may_be_stalled else f"{__version__} {stamp}\n{to_json(status)}"


def _parse(summary: str, stamp: str, known: _Parsed | None) -> _Parsed | None:
    header, _, text = summary.partition("\n")
    with suppress(ValueError, TypeError, KeyError):
        if header == f"{__version__} {stamp}":
            return known if known and known.json == text else _Parsed(Status.from_dict(json.loads(text)), text)
    return None


def listing_json(catalog: Catalog, listed: Iterable[Status]) -> str:
    """The same as `to_json` gives, without writing again those that came from their summaries."""
    parsed = _PARSED.get(catalog, {})
    texts = (
        known.json if (known := parsed.get(status.crawl_id)) and known.status is status else to_json(status)
        for status in listed
    )
    return f"[{','.join(texts)}]"


def has_tag(status: Status, tag: str | None) -> bool:
    return not tag or tag.casefold() in map(str.casefold, status.tags)


async def statuses(
    catalog: Catalog, unreadable: Callable[[SyndscrapyError], object], tag: str | None = None
) -> list[Status]:
    """Oldest first. One damaged crawl hides no other, but an outage is an error, and never a shorter list."""
    stamps, summaries = await catalog.stamps(), await catalog.summaries()
    found, fresh = [], dict[str, str]()
    earlier, parsed = _PARSED.get(catalog, {}), dict[str, _Parsed]()
    for crawl_id, stamp in stamps.items():
        status: Status | None = None
        if known := _parse(summaries.get(crawl_id, ""), stamp, earlier.get(crawl_id)):
            parsed[crawl_id], status = known, known.status
        else:
            try:
                async with await catalog.open(crawl_id) as store:
                    status = await read_status(store)
            except UnknownCrawlError:
                continue
            except SyndscrapyError as error:
                if catalog.has_workers:  # its crawls share their servers, so the fault may be everyone's
                    await catalog.check()
                    status = await _second_try(catalog, crawl_id)
                if not status:
                    unreadable(error)
                    continue
            fresh[crawl_id] = summary_of(status, stamp)
            await asyncio.sleep(0)
        found.append(status)
    _PARSED[catalog] = parsed
    await catalog.keep_summaries(fresh)
    return sorted((each for each in found if has_tag(each, tag)), key=lambda each: (each.created_at, each.crawl_id))


async def _second_try(catalog: Catalog, crawl_id: str) -> Status | None:
    with suppress(SyndscrapyError):
        async with await catalog.open(crawl_id) as store:
            return await read_status(store)
    return None
