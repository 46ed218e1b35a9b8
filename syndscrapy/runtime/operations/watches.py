"""Adding a watch, which is a crawl of one page, and editing any crawl's options. Neither fetches anything."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from syndscrapy.alerts.notifications import check_receivers
from syndscrapy.alerts.outbox import start_at_end
from syndscrapy.change.schedule import Limits, fixed_time
from syndscrapy.core.crawl import Plan, revise_options, start_crawl
from syndscrapy.errors import StateError, UnknownCrawlError
from syndscrapy.policy.seeds import parse_seeds
from syndscrapy.policy.urls import digest, hostname_of
from syndscrapy.records import Status, to_json
from syndscrapy.reports.status import read_status
from syndscrapy.runtime.operations.recheck import adopt_reading
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.groups import SCHEDULE_OPTIONS
from syndscrapy.settings.receivers import by_name
from syndscrapy.settings.sources import from_environment
from syndscrapy.settings.steps import read_steps
from syndscrapy.spiders import SiteSpider
from syndscrapy.store.base import Catalog, Manifest, Store

WATCH_DEFAULTS: dict[str, Any] = {"seeds_only": True, "offers": True, "webhook_failures": True, "keep_versions": 20}
#: Unless the user says when to check: after an hour, and then as often as the page changes, but at least daily.
_TIMING = {"recrawl_interval": 3600, "max_recrawl_interval": 86_400}
#: Options that may hold a password or a token, and so are never shown.
_SECRET = ("header", "proxy", "webhook", "notify", "allow_notify", "login", "steps")


def watch_id(url: str, options: Mapping[str, Any]) -> str:
    """The same for the same page and options, so that a list of URLs can be added again after an interruption."""
    (seed,) = parse_seeds([url]).urls
    host = re.sub(r"[^A-Za-z0-9.]+", "-", hostname_of(seed).removeprefix("www."))[:60].strip(".-") or "watch"
    return f"{host}-{digest(to_json([seed, sorted(options.items())])).hex()[:10]}"


def watch_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    is_timed = any(given.get(name) for name in SCHEDULE_OPTIONS if name != "timezone")
    return WATCH_DEFAULTS | ({} if is_timed else _TIMING)


async def add_watch(
    catalog: Catalog,
    url: str,
    options: Mapping[str, Any],
    crawl_id: str | None = None,
    *,
    paused: bool = False,
    checks_receivers: bool = True,
) -> Status:
    """A `crawl_id` that exists with the same URL gets the options."""
    given = {**from_environment(), **options}
    if checks_receivers and given.get("notify"):
        check_receivers((config := CrawlConfig(**given)).notify, config)
    name = watch_id(url, options) if crawl_id is None else crawl_id
    seeds, defaults = parse_seeds([url]), watch_defaults(given)
    with suppress(UnknownCrawlError):
        async with await catalog.open(name) as store:
            is_same = (await store.manifest()).seeds == seeds.urls
        if is_same:  # it may be the crawl of a whole site, which must stay one
            await edit(catalog, name, given)
            defaults = {}
    crawl = await start_crawl(catalog, Plan(SiteSpider.name, seeds, name, given, defaults))
    try:
        if paused:
            await crawl.store.set_state("paused", only_from=["active"])
        await crawl.frontier.close()
        return await read_status(crawl.store)
    finally:
        await crawl.close()


async def outlive_first_failure(store: Store, manifest: Manifest) -> Manifest:
    """A watch whose page failed at the first try is checked on schedule all the same."""
    if manifest.state == "failed" and manifest.options.get("seeds_only") and (await store.outlook()).next_at:
        await store.set_state("completed", only_from=["failed"])
        return await store.manifest()
    return manifest


async def edit(catalog: Catalog, crawl_id: str, options: Mapping[str, Any]) -> Status:
    """An option that is None goes back to its default. New fields or selectors make every page due."""
    given = {name: value for name, value in options.items() if value is not None}
    async with await catalog.open(crawl_id) as store:
        manifest = await store.manifest()
        if manifest.state == "cancelled":
            raise StateError(f"crawl {crawl_id!r} was cancelled, which is final")
        earlier = CrawlConfig(**manifest.options)
        if "notify" in given:
            given["notify"] = by_name(given["notify"], earlier.notify)
            untimed: dict[str, Any] = {"every": None, "schedule": None}  # a new one replaces the other
            wanted = CrawlConfig(**from_environment() | manifest.options | untimed | given)
            check_receivers(added := [url for url in wanted.notify if url not in earlier.notify], wanted)
            await start_at_end(store, added)
        config = await revise_options(store, manifest, Plan(manifest.spider, given=given), unset=options.keys() - given)
        if await adopt_reading(store, config, manifest.options):
            await store.reschedule(time.time())
        elif any(getattr(earlier, name) != getattr(config, name) for name in SCHEDULE_OPTIONS):
            await store.reschedule(fixed_time(config, time.time()) or time.time() + Limits.of(config).first)
        return await read_status(store)


async def stored_options(catalog: Catalog, crawl_id: str) -> dict[str, Any]:
    """Those that were given, without the ones that may hold a secret."""
    async with await catalog.open(crawl_id) as store:
        options = (await store.manifest()).options
    fields = CrawlConfig.model_fields
    return {name: value for name, value in options.items() if name not in _SECRET and fields[name].repr}


async def outline_secrets(catalog: Catalog, crawl_id: str) -> dict[str, list[str]]:
    """What the stored steps do, and the names of the sign-in's fields and of the headers. No value is given."""
    async with await catalog.open(crawl_id) as store:
        options = (await store.manifest()).options
    return {
        "steps": [str(step) for step in read_steps(options.get("steps"))],
        "login": [pair.partition("=")[0] for pair in options.get("login", ())],
        "header": [line.partition(":")[0] for line in options.get("header", ())],
    }
