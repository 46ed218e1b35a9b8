"""What still points to a failed URL that no stored page links to."""

from collections import defaultdict

from syndscrapy.policy.urls import url_key
from syndscrapy.store.base import Store
from syndscrapy.store.notes import LISTED_BYTES, SITEMAP_ENTRIES


async def other_sources(store: Store, parents: dict[str, str], merge: bool) -> dict[str, list[str]]:
    """By URL: the sitemaps and feeds that list it now, or else the page where a spider found it."""
    sources: defaultdict[str, list[str]] = defaultdict(list)
    if not parents:
        return sources
    wanted = {url_key(url, merge)[:LISTED_BYTES]: url for url in parents}
    sitemaps = await SITEMAP_ENTRIES.all(store)
    for sitemap, marks in sitemaps.items():
        listed = (marks[start : start + LISTED_BYTES] for start in range(0, len(marks), LISTED_BYTES))
        for mark in wanted.keys() & listed:
            sources[wanted[mark]].append(sitemap)
    for url, parent in parents.items():
        if url not in sources and parent not in sitemaps and not await _has_dropped_it(store, parent, merge):
            sources[url].append(parent)
    return sources


async def _has_dropped_it(store: Store, parent: str, merge: bool) -> bool:
    """A page that was never rechecked still has the links that it had, so a spider's own code led there."""
    known = await store.lookup(url_key(parent, merge))
    return bool(known and (known.skip or (known.resource and known.resource.checks and known.page)))
