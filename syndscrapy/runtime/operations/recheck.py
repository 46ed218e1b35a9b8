"""Rechecking a crawl's pages: once on request, or whenever they fall due."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

from syndscrapy import signals
from syndscrapy.errors import StateError, StoreError
from syndscrapy.monitoring.meter import stored_budget
from syndscrapy.monitoring.monitor import Monitoring
from syndscrapy.monitoring.resources import reading_of
from syndscrapy.policy.retry import PATIENCE
from syndscrapy.records import NOTABLE, Change, ChangeClass, Recrawl, Stats, timestamp
from syndscrapy.reports.fields import field_shortfalls
from syndscrapy.reports.overview import LAST_ROUND
from syndscrapy.reports.patterns import pending_urls
from syndscrapy.reports.status import counted, is_budget_spent, problem_lines, waiting_lines
from syndscrapy.runtime.operations.job import Job, Runner
from syndscrapy.runtime.operations.opening import open_resume
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Catalog, Manifest, Store
from syndscrapy.store.notes import SHORTFALLS, TRUST

#: How many rechecks a schedule keeps queued, so that what falls due later does not wait behind a long backlog.
BACKLOG = 1000
CLAIM_SECONDS = 0.5
#: How long URLs that wait for a host which cannot be asked are left alone.
STALL_SECONDS = 60.0
SHOWN_TEMPLATE_EDITS = 10


async def open_rechecks(
    catalog: Catalog, crawl_id: str, options: Mapping[str, Any], *, installed_only: bool = False
) -> Job:
    """Joins the crawl, and leaves its state as it is."""
    async with await catalog.open(crawl_id) as store:
        manifest = await store.manifest()
    if manifest.state in ("paused", "failed"):
        raise StateError(f"crawl {crawl_id!r} is {manifest.state}; 'syndscrapy resume {crawl_id}' comes first")
    if not manifest.seed_count:
        raise StateError(f"crawl {crawl_id!r} is the spider {manifest.spider!r}'s own; only site crawls are monitored")
    return await open_resume(catalog, crawl_id, options, installed_only=installed_only, reopen=False)


async def adopt_reading(store: Store, config: CrawlConfig, stored: Mapping[str, Any]) -> bool:
    """Whether `config` reads pages otherwise than the `stored` options did, which makes them all due."""
    earlier = CrawlConfig(**stored)
    if earlier.watch_selector != config.watch_selector:
        withdrawn = [name for name in await SHORTFALLS.all(store) if "the watch selector" in name]
        await store.put_notes([SHORTFALLS.note(name, False) for name in withdrawn])
    return reading_of(earlier) != reading_of(config)


async def claim_rechecks(job: Job, limit: int | None, *, force: bool) -> None:
    """`limit` counts pages, which sitemaps and feeds are not."""
    store, frontier = job.crawl.store, job.crawl.frontier
    if limit is None:
        await frontier.recheck(force=force)
        return
    while (room := limit - (await store.stats()).rechecks_queued) > 0 and await frontier.recheck(room, force=force):
        pass


async def _end_round(job: Job, *, has_logged: bool) -> None:
    store, keep = job.crawl.store, job.crawl.config.keep_versions
    if has_logged and keep is not None:
        await store.prune(keep)
    if not job.crawl.is_lone and (await store.stats()).checks:  # a lone page has the time itself
        await LAST_ROUND.put(store, "at", time.time())


async def _kept_out(store: Store, manifest: Manifest, stats: Stats) -> int:
    """How many new pages the page budget has left queued."""
    if not (stats.queued and is_budget_spent(manifest, stats)):
        return 0
    return sum([each.is_new and not each.reason async for each in pending_urls(store)])


def _kept_out_lines(count: int, manifest: Manifest) -> list[str]:
    pages = f"{counted(count, 'new page')} {'was' if count == 1 else 'were'}"
    why = f"as --max-pages {manifest.options.get('max_pages')} is reached; recrawl with a higher one"
    return [f"{pages} not fetched, {why}"] if count else []


async def _believes_dates(store: Store) -> bool:
    return any(trust.dates.truthful for trust in (await TRUST.all(store)).values())


async def recrawl(
    catalog: Catalog,
    crawl_id: str,
    options: Mapping[str, Any],
    *,
    force: bool = False,
    limit: int | None = None,
    run: Runner = Job.run,
) -> Recrawl:
    """Check what is due, and fetch the new pages that this finds. No daily budget applies."""
    edits, logged = Counter[str](), Counter[str]()

    def note(change: Change) -> None:
        edits.update(change.template_edits)
        logged[change.change] += 1

    async with await catalog.open(crawl_id) as store:
        stored = (await store.manifest()).options
    for is_first in (True, False):  # a second round is for the pages that the first one's sitemaps have woken
        async with await open_rechecks(catalog, crawl_id, options) as job:
            store = job.crawl.store
            if is_first:
                before = await store.stats()
                force |= await adopt_reading(store, job.crawl.config, stored)
            job.connect(note, signals.change_found)
            await claim_rechecks(job, limit, force=force and is_first)
            await run(job)
            await _end_round(job, has_logged=bool(logged))
            manifest, stats, outlook = await store.manifest(), await store.stats(), await store.outlook()
            stalls, problems = await store.stalls(PATIENCE), await problem_lines(store)
            kept_out = await _kept_out(store, manifest, stats)
            if force or limit or job.stop_reason or not await _believes_dates(store):
                break
    counts = {name: stats.checks.get(name, 0) - before.checks.get(name, 0) for name in get_args(ChangeClass)}
    waiting = waiting_lines(manifest, replace(stats, queued=stats.queued - kept_out), stalls)
    incomplete = [*_kept_out_lines(kept_out, manifest), *waiting, *problems, *field_shortfalls(stats)]
    if counts["failed"]:
        incomplete.append(f"{counted(counts['failed'], 'page')} could not be checked; the last good records stand")
    return Recrawl(
        crawl_id=crawl_id,
        checked=sum(counts.values()),
        counts=counts,
        changes=sum(logged[name] for name in NOTABLE),
        template_edits={edit: count for edit, count in edits.most_common(SHOWN_TEMPLATE_EDITS) if count > 1},
        next_check_at=None if outlook.next_at is None else timestamp(outlook.next_at),
        incomplete=incomplete,
        stop_reason=job.stop_reason or ("stalled" if stalls else None),
    )


async def next_check(
    store: Store, config: CrawlConfig, manifest: Manifest, stats: Stats, due_by: float = math.inf
) -> float | None:
    """When `check_due` will have something to do, in seconds since the epoch; None for never, as things stand.

    Pages that fall due after `due_by` do not count.
    """
    now = time.time()
    if manifest.state not in ("active", "completed"):
        return None
    next_at = (await store.outlook()).next_at
    moments = [] if next_at is None or next_at > due_by else [next_at]
    has_room = config.max_pages is None or stats.done + stats.failed < config.max_pages
    if stats.rechecks_queued or (has_room and stats.queued + stats.sitemaps_queued):
        stalls = await store.stalls(0)
        moments.append(min((stall.until or now + STALL_SECONDS for stall in stalls), default=now))
    due = min(moments, default=None)
    if due is None or not config.budget:
        return due
    return max(due, (await stored_budget(store, config.budget)).next_at(now))


async def check_due(job: Job, *, keep_claiming: bool = True, run: Runner = Job.run) -> None:
    """One run of a schedule, within the crawl's daily budget. It ends when nothing is due."""
    crawl, meter = job.crawl, Monitoring.of(job.services).meter
    if crawl.config.budget:
        meter.budget = await stored_budget(crawl.store, crawl.config.budget)

    async def claim() -> None:
        most = min(BACKLOG, meter.budget.allowance(time.time())) if meter.budget else BACKLOG
        if (room := most if crawl.is_lone else most - (await crawl.store.stats()).rechecks_queued) > 0:
            await crawl.frontier.recheck(room)

    async def claim_on() -> None:
        with suppress(StoreError):  # the run itself reports that
            while keep_claiming:
                await asyncio.sleep(CLAIM_SECONDS)
                await claim()

    def note(change: Change) -> None:
        logged.add(change.change)

    logged = set[str]()
    job.connect(note, signals.change_found)
    await claim()
    claiming = asyncio.create_task(claim_on())
    try:
        await run(job)
    finally:
        claiming.cancel()
        await asyncio.wait([claiming])
    await _end_round(job, has_logged=bool(logged))
