"""A crawl's change log, and the differences between a page's stored versions."""

from collections.abc import AsyncIterator

from syndscrapy.change.compare import compare
from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.change.template import Template
from syndscrapy.errors import StateError
from syndscrapy.policy.seeds import seed_url
from syndscrapy.policy.urls import origin_of, url_key
from syndscrapy.records import NOTABLE, Change, Difference
from syndscrapy.reports.status import counted
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture, Store


async def read_changes(store: Store, since: int = 0, *, everything: bool = False) -> AsyncIterator[Change]:
    while changes := await store.changes(since, classes=None if everything else NOTABLE):
        since = changes[-1].cursor
        for change in changes:
            yield change


async def url_meant(store: Store, text: str) -> str:
    """A path is on the first seed's site. A URL without a scheme is https, unless only http is known."""
    manifest, text = await store.manifest(), text.strip()
    if manifest.seeds and text.startswith("/") and not text.startswith("//"):
        text = origin_of(manifest.seeds[0]) + text
    url = seed_url(text)
    plain = "http:" + url.partition(":")[2]
    if "://" in text.partition("?")[0]:
        return url
    merge = CrawlConfig(**manifest.options).merge_trailing_slash
    if await store.lookup(url_key(url, merge), url):
        return url
    return plain if origin_of(plain) in map(origin_of, manifest.seeds) else url


async def read_version(store: Store, url: str, back: int = 0) -> Capture:
    """Version 0 is the latest record, 1 the one that the last change replaced, and so on."""
    config = CrawlConfig(**(await store.manifest()).options)
    url = await url_meant(store, url)
    known = await store.lookup(url_key(url, config.merge_trailing_slash), url)
    if not (known and known.page):
        raise StateError(f"{url} has no record; 'syndscrapy explain {store.crawl_id} URL' says why")
    if not (capture := await store.version(url_key(known.url, config.merge_trailing_slash), back)):
        raise StateError(f"{known.url} has {counted(known.versions, 'earlier version')}")
    return capture


async def read_difference(store: Store, url: str, old: int = 1, new: int = 0) -> Difference:
    rules = Rules.of(CrawlConfig(**(await store.manifest()).options))
    versions, meanings = [await read_version(store, url, back) for back in (old, new)], []
    for version in versions:
        page = version.page
        if version.body is None and page.outcome == "ok":
            raise StateError(f"no body was stored for {page.url} as fetched at {page.fetched_at}")
        body = version.body if page.outcome == "ok" else None
        meanings.append(read_meaning(body or b"", page.content_type, page.final_url, version.encoding, rules))
    before, after = (version.page for version in versions)
    diff = compare(meanings[0], meanings[1], Template()).diff
    return Difference(after.url, before.fetched_at, after.fetched_at, diff)
