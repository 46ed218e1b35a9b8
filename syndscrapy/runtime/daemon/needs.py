"""What a stored crawl needs of the daemon, and when."""

import math
import time
from collections.abc import Hashable
from dataclasses import dataclass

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
    is_exclusive: bool = False
    #: What was left to do when a run last ended with work undone, and when that was.
    left: Hashable = None
    stalled_at: float = 0


async def read_need(
    store: Store, manifest: Manifest, config: CrawlConfig, last: Need, *, is_scheduled: bool, has_just_run: bool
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
        check_at = await next_check(store, config)
        due = min(math.inf if check_at is None else check_at, retry_at if is_held else math.inf)
    else:
        due = retry_at if manifest.state == "active" or stats.rechecks_queued else math.inf
    return Need(due, is_scheduled, is_scheduled and bool(config.budget), left, stalled_at)
