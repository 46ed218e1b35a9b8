"""Workers beside the commands that monitor the same crawl."""

import asyncio
import json

from web import OTHER, answer, ladder, linking, slow, until

from syndscrapy.runtime import ServerRuntime
from syndscrapy.runtime.operations.alerting import send_changes
from syndscrapy.runtime.operations.recheck import check_due, open_rechecks, recrawl
from syndscrapy.store import open_catalog


async def crawled(fleet, web, **options):
    await fleet.submit(web.origin, crawl_id="t", sitemap_discovery=False, **options)
    await fleet.work(once=True)
    return len(web.visits)


async def test_runs_that_share_a_daily_budget_keep_to_it_together(daemons, site):
    web = site(ladder(12))
    async with await ServerRuntime.from_urls() as fleet:
        before = await crawled(fleet, web, budget=300)  # three at once, then one in five minutes
    jobs = [await open_rechecks(open_catalog(), "t", {"concurrency": 1}) for _ in range(2)]
    await jobs[0].crawl.frontier.recheck(force=True)
    running = asyncio.gather(*map(check_due, jobs))
    await asyncio.to_thread(until, lambda: len(web.visits) >= before + 3)
    await asyncio.sleep(1)
    for job in jobs:
        job.stop()
    await running
    for job in jobs:
        await job.crawl.close()
    assert len(web.visits) == before + 3


async def test_a_worker_that_has_spent_the_budget_does_not_hold_up_a_recrawl(daemons, site):
    web = site(ladder(6))
    async with await ServerRuntime.from_urls() as fleet:
        before = await crawled(fleet, web, budget=100)
        async with await open_rechecks(open_catalog(), "t", {}) as job:
            await job.crawl.frontier.recheck(force=True)
        working = asyncio.ensure_future(fleet.work())
        await asyncio.to_thread(until, lambda: len(web.visits) > before)
        rechecking = asyncio.ensure_future(recrawl(open_catalog(), "t", {}))
        _, waiting = await asyncio.wait([rechecking], timeout=30)
        working.cancel()
        await asyncio.wait([working, rechecking])
    assert not waiting and len(web.visits) == before + 6


async def test_a_worker_and_a_command_do_not_both_post_a_change(daemons, site):
    web, hook = site(ladder(3)), site({"*": lambda _: slow(0.5, answer())}, OTHER)
    async with await ServerRuntime.from_urls() as fleet:
        await crawled(fleet, web, webhook=hook / "in")
        web.pages["/2"] = linking("/2", extra="<p>Sold out</p>")
        await recrawl(open_catalog(), "t", {}, force=True)
        working = asyncio.ensure_future(fleet.work(once=True))
        await asyncio.to_thread(until, lambda: hook.visits)
        assert await send_changes(open_catalog(), "t", None, at_once=True)
        await working
    assert [change["url"] for visit in hook.visits for change in json.loads(visit.body)["changes"]] == [web / "2"]
