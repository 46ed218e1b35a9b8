"""What kept seeds from being fetched."""

from collections.abc import AsyncIterator

from syndscrapy.core.crawl import Crawl
from syndscrapy.policy.retry import PATIENCE
from syndscrapy.policy.urls import origin_of
from syndscrapy.records import DONE
from syndscrapy.reports.status import describe_stall


async def seed_problems(crawl: Crawl, *, recorded: bool = True) -> AsyncIterator[str]:
    """One sentence for each seed that was refused, failed, or waits for a host that cannot be asked.

    Without `recorded`, those that have a page record are left out.
    """
    stalls = {stall.origin: describe_stall(stall) for stall in await crawl.store.stalls(PATIENCE)}
    for seed in await crawl.store.seeds():
        if not (known := await crawl.store.lookup(crawl.key(seed))):
            continue
        if page := known.page:
            if recorded and page.outcome not in DONE:
                yield f"{seed}: {page.error.message if page.error else f'it answers HTTP {page.status}'}"
        elif known.skip:
            yield f"{seed}: {known.skip.detail}"
        elif stall := stalls.get(origin_of(known.target or seed)):
            yield stall
