"""What a stored crawl needs of the daemon, and when."""

import math
import time
from collections.abc import Hashable
from dataclasses import dataclass

from syndscrapy.core.crawl import is_lone
from syndscrapy.policy.urls import origin_of
from syndscrapy.runtime.operations.recheck import STALL_SECONDS, next_check
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Manifest, Store


@dataclass(frozen=True, slots=True)
class Need:
    """A crawl's next run."""

    #: In seconds since the epoch.
    due: float = math.inf
    #: It is a round of rechecks, and not the first pass.
    is_scheduled: bool = False
    #: More workers would only compete for its daily budget.
    has_budget: bool = False
    #: For a crawl of one page: its origin, and how many such crawls may ask that at once.
    origin: str | None = None
    origin_slots: int = 0
    #: Its origin has asked to be left alone until then.
    origin_rests_until: float = 0
    #: What was left to do when a run last ended with work undone, and when that was.
    left: Hashable = None
    stalled_at: float = 0


async def read_need(
    store: Store,
    manifest: Manifest,
    config: CrawlConfig,
    last: Need,
    *,
    is_scheduled: bool,
    has_just_run: bool,
    due_by: float,
) -> Need:
    """Work that a run has left undone, as a host could not be asked, waits a while unless something else changes."""
    stats, stalls = await store.stats(), await store.stalls(0)
    left = manifest.revision, manifest.state, stats.queued, stats.rechecks_queued, len(stalls)
    stalled_at = last.stalled_at if left == last.left else 0
    if has_just_run and (stalls or manifest.state == "active" or stats.rechecks_queued):
        stalled_at = time.time()
    retry_at = stalled_at + STALL_SECONDS
    if is_scheduled:
        is_held = any(stall.until is None for stall in stalls)  # only a new run lifts a hold
        check_at = await next_check(store, config, manifest, stats, due_by)
        due = min(math.inf if check_at is None else check_at, retry_at if is_held else math.inf)
    else:
        due = retry_at if manifest.state == "active" or stats.rechecks_queued else math.inf
    origin = origin_of(manifest.seeds[0]) if is_lone(manifest, config) else None
    rest = max((stall.until or 0 for stall in stalls if stall.origin == origin), default=0)
    has_budget = is_scheduled and bool(config.budget)
    return Need(due, is_scheduled, has_budget, origin, config.per_host_concurrency + 1, rest, left, stalled_at)
