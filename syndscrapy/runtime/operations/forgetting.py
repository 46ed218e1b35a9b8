"""Removing pages from a crawl for good."""

from dataclasses import dataclass

from syndscrapy.errors import OptionError
from syndscrapy.frontier import open_frontier
from syndscrapy.policy.scope import forgotten_skip
from syndscrapy.reports.exports.selection import url_pattern
from syndscrapy.reports.walk import pages_of
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Catalog


@dataclass(frozen=True)
class Forgotten:
    """What `forget` did, or with `dry_run` would do."""

    crawl_id: str
    match: str
    #: The records that were removed, each with its body, versions, items and log entries.
    pages: int
    #: Seeds stay, though they match.
    seeds_kept: int


async def forget(catalog: Catalog, crawl_id: str, match: str, *, dry_run: bool = False) -> Forgotten:
    """The pattern is stored first, so that a running crawl stops finding such pages, and a kill loses nothing."""
    if not match or url_pattern(match).search(""):
        raise OptionError("match", f"matches every URL; 'syndscrapy delete {crawl_id}' removes a whole crawl")
    pattern = url_pattern(match)
    async with await catalog.open(crawl_id) as store:
        seeds = sum(bool(pattern.search(seed)) for seed in await store.seeds())
        if dry_run:
            matching = [page.url async for _, page in pages_of(store) if page.depth and pattern.search(page.url)]
            return Forgotten(crawl_id, match, len(matching), seeds)
        options = dict((await store.manifest()).options)
        options["forgotten"] = [*dict.fromkeys([*options.get("forgotten", ()), match])]
        config = CrawlConfig(**options)
        await store.revise(config.given())
        frontier = await open_frontier(store, config)
        try:
            pages = await frontier.forget(lambda url: forgotten_skip(match) if pattern.search(url) else None)
        finally:
            await frontier.close()
    return Forgotten(crawl_id, match, pages, seeds)
