import asyncio
import json
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from web import OTHER, answer, linking, until

from syndscrapy.change.schedule import fixed_time
from syndscrapy.errors import OptionError, UnknownCrawlError
from syndscrapy.records import timestamp
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.runtime.daemon import loop
from syndscrapy.runtime.daemon.watching import Watch
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store import open_catalog

NOTICE = "<p>All our lamps are turned from solid brass, and are sent out within {} working days.</p>"


def lamp(name, days="two"):
    return linking(name, "/elsewhere", extra=NOTICE.format(days))


async def make_due(*crawl_ids):
    for crawl_id in crawl_ids:
        async with await open_catalog().open(crawl_id) as store:
            await store.reschedule(1)


async def watching_until(condition):
    running = asyncio.create_task(ResumableCrawler().watch())
    try:
        await asyncio.to_thread(until, condition)
    finally:
        running.cancel()
        await asyncio.wait([running])


async def test_overdue_watches_are_checked_once_and_their_changes_listed_together(site):
    web, crawler, seen = site({"/a": lamp("A"), "/b": lamp("B")}), ResumableCrawler(), []
    await crawler.add(web / "a", crawl_id="a", every="1h", tags=["Home"])
    await crawler.add(web / "b", crawl_id="b", schedule="0 0 1 1 *", title="Mine")
    assert web.visits == []
    await crawler.watch(once=True)
    web.pages |= {"/a": lamp("A", "nine"), "/b": lamp("B", "nine")}
    await make_due("a", "b")
    await crawler.watch(once=True, on_change=seen.append)
    asked = list(web.asked)
    await crawler.watch(once=True, on_change=seen.append)
    assert web.asked == asked and "/elsewhere" not in asked
    assert sorted(change.crawl_id for change in seen) == ["a", "b"]
    a, b = await crawler.statuses()
    assert (a.title, a.incomplete, a.stats.skipped, sum(a.stats.checks.values())) == ("A", [], 0, 1)
    assert a.last_change_at and a.next_check_at > timestamp(time.time() + 3000)
    assert b.title == "Mine" and b.next_check_at.endswith("01-01T00:00:00Z")
    assert [change.crawl_id for change in await crawler.changes(tag="home")] == ["a"]
    (row,) = await crawler.changes(grouped=True)
    assert {row.url, *row.also} == {web / "a", web / "b"}


async def test_a_single_round_ends_with_its_last_run_and_not_at_the_next_check(site, monkeypatch):
    monkeypatch.setattr(loop, "POLL_SECONDS", 1000)
    web, crawler = site({"/": lamp("Lamp")}), ResumableCrawler()
    await crawler.add(web.origin, crawl_id="t", every="1h")
    await asyncio.wait_for(crawler.watch(once=True), 60)
    await make_due("t")
    await asyncio.wait_for(crawler.watch(once=True), 60)
    assert web.asked.count("/") == 2


async def test_a_single_round_ends_though_its_checks_outlast_their_interval(site):
    webs, crawler = [site({"/": lamp("Lamp")}) for _ in range(2)], ResumableCrawler()
    for name, web in zip("ab", webs, strict=True):
        await crawler.add(web.origin, crawl_id=name, every="1s")
    await crawler.watch(once=True)
    webs[0].pages["/"] = lambda _: time.sleep(2.5) or lamp("Lamp")
    await make_due("a", "b")
    await crawler.watch(once=True)
    assert [web.asked.count("/") for web in webs] == [2, 2]


async def test_other_tasks_run_while_the_daemon_reads_its_crawls(site):
    web, crawler, left = site({"*": lamp("Lamp")}), ResumableCrawler(), set()
    for name in "abc":
        await crawler.add(web / name, crawl_id=name)
    await crawler.watch(once=True)
    running = asyncio.create_task((daemon := Watch(open_catalog(), None, id)).run(once=True))
    while not running.done():
        left.add(len(daemon.unread()))
        await asyncio.sleep(0)
    assert left == {0, 1, 2}


async def test_watches_that_were_checked_in_a_bunch_are_spread_once(site, monkeypatch):
    async def next_times():
        stores = [await open_catalog().open(name) for name in names]
        times = [(await store.outlook()).next_at for store in stores]
        await asyncio.gather(*(store.close() for store in stores))
        return times

    monkeypatch.setattr(loop, "BUNCH", 1)
    monkeypatch.setattr(loop, "SPREAD_SECONDS", 1000)
    web, crawler, names = site({"*": lamp("Lamp")}), ResumableCrawler(), "abcdefghij"
    for name in names:
        await crawler.add(web / name, crawl_id=name, every="1h")
    for _ in ("first checks", "overdue checks"):
        started = time.time()
        await crawler.watch(once=True)
        times = await next_times()
        assert started + 1800 < min(times) < max(times) - 200 and max(times) < time.time() + 3600
        await make_due(*names)
    assert fixed_time(CrawlConfig(every=60), 1005, 1000, early=20) == 1060  # a check that is on time keeps its times


async def test_any_crawl_is_edited_without_fetching(site):
    web, crawler = site({"/": lamp("Shop")}), ResumableCrawler()
    await crawler.start(web.origin, crawl_id="t", header=["Authorization: secret"], schedule="0 0 1 1 *")
    visits = len(web.visits)
    status = await crawler.edit("t", every="1m", title="Lamps")
    assert status.title == "Lamps" and status.next_check_at <= timestamp(time.time() + 60)
    with pytest.raises(OptionError, match="when"):
        await crawler.edit("t", when=["prize < 5"], title="Lost")
    options = await crawler.options("t")
    assert (options["every"], options["title"]) == (60, "Lamps") and not {"schedule", "header"} & options.keys()
    assert (await crawler.edit("t", title=None)).title == "Shop" and len(web.visits) == visits


async def test_a_watch_that_fails_at_first_stays_on_schedule(site):
    web, crawler = site({"/": answer(status=403)}), ResumableCrawler()
    await crawler.add(web.origin, crawl_id="t", schedule="0 0 1 1 *")
    for page in (answer(status=403), answer(status=403), lamp("Back")):
        web.pages["/"] = page
        await make_due("t")
        await crawler.watch(once=True)
        (status,) = await crawler.statuses()
        assert status.next_check_at.endswith("01-01T00:00:00Z")
    assert status.title == "Back"


async def test_the_list_sees_every_write_and_survives_a_damaged_cache(site):
    web, crawler = site(), ResumableCrawler()
    first = await crawler.add(web / "a")
    assert (await crawler.add(web / "a")).crawl_id == first.crawl_id
    await asyncio.sleep(0.1)
    assert await crawler.statuses() == await crawler.statuses() == [first]
    await crawler.edit(first.crawl_id, title="Edited")
    assert [each.title for each in await crawler.statuses()] == ["Edited"]
    Path(".syndscrapy/summaries.cache").write_bytes(b"damaged" * 1000)
    assert [each.title for each in await crawler.statuses()] == ["Edited"]
    await crawler.delete(first.crawl_id)
    assert await crawler.statuses() == [] and await open_catalog().summaries() == {}


@pytest.mark.parametrize("seeds_only", [True, False])
async def test_crawls_that_rest_after_a_429_starve_no_other(site, monkeypatch, seeds_only):
    monkeypatch.setattr(loop, "CRAWLS_AT_ONCE", 2)
    monkeypatch.setattr(loop, "TURN_SECONDS", 1000)
    crawler, healthy = ResumableCrawler(), site({"/": lamp("Fine")}, OTHER)
    resting = [site({"/": lamp("Busy")}) for _ in range(2)]
    for name, web in zip("abz", [*resting, healthy], strict=True):
        await crawler.add(web.origin, crawl_id=name, seeds_only=seeds_only, sitemap_discovery=False)
    await crawler.watch(once=True)
    for web in resting:
        web.pages["/"] = answer(status=429, Retry_After="200")
    await make_due("a", "b", "z")
    await watching_until(lambda: healthy.asked.count("/") == 2)
    assert [web.asked.count("/") for web in resting] == [2, 2]


async def test_watches_whose_hosts_hang_leave_their_places_to_others(site, monkeypatch):
    monkeypatch.setattr(loop, "CRAWLS_AT_ONCE", 2)
    monkeypatch.setattr(loop, "SLOW_SECONDS", 0.1)
    crawler, gate, webs = ResumableCrawler(), threading.Event(), [site({"/": lamp("Lamp")}) for _ in range(4)]
    for name, web in zip("abcz", webs, strict=True):
        await crawler.add(web.origin, crawl_id=name, timeout=300)
    await crawler.watch(once=True)
    for web in webs[:-1]:
        web.pages["/"] = lambda _: gate.wait() and lamp("Lamp")
    await make_due(*"abcz")
    running = asyncio.create_task(crawler.watch(once=True))
    try:
        await asyncio.to_thread(until, lambda: [web.asked.count("/") for web in webs] == [2] * 4)
    finally:
        gate.set()
        await running


async def test_a_watch_that_is_deleted_as_it_is_opened_is_unknown(site, monkeypatch):
    await ResumableCrawler().add(site().origin, crawl_id="a")
    catalog = open_catalog()
    path = catalog._existing("a")
    await catalog.delete("a")
    monkeypatch.setattr(catalog, "_existing", lambda _: path)
    with pytest.raises(UnknownCrawlError, match="'a' has been deleted"):
        await catalog.open("a")


async def test_a_429_rests_the_other_watches_of_its_site(site):
    crawler, web, other = ResumableCrawler(), site({"*": lamp("Lamp")}), site({"/": lamp("Fine")}, OTHER)
    for name in "abcdefgh":
        await crawler.add(web / name, crawl_id=name, per_host_concurrency=1)
    await crawler.add(other.origin, crawl_id="z", every=0.5)
    await crawler.watch(once=True)
    web.pages["*"], before, checks = answer(status=429, Retry_After="200"), len(web.asked), len(other.asked)
    await make_due(*"abcdefgh")
    await watching_until(lambda: len(other.asked) >= checks + 4)
    assert 1 <= len(web.asked) - before <= 2


async def test_a_watch_shows_what_the_last_one_logged_and_never_showed(site):
    web, crawler, seen = site({"/": lamp("A")}), ResumableCrawler(), []
    await crawler.add(web.origin, crawl_id="t")
    await crawler.watch(once=True)
    web.pages["/"] = lamp("A", "nine")
    await make_due("t")
    with pytest.raises(ZeroDivisionError):
        await crawler.watch(once=True, on_change=lambda _: 1 / 0)
    await crawler.watch(once=True, on_change=seen.append)
    assert [change.change for change in seen] == ["semantic_changed"]


def test_a_killed_watch_prints_its_logged_change_when_it_starts_again(shell, site):
    web, crawler = site({"/": lamp("A")}), ResumableCrawler()
    asyncio.run(crawler.add(web.origin, crawl_id="t"))
    asyncio.run(crawler.watch(once=True))
    web.pages["/"] = lamp("A", "nine")
    asyncio.run(make_due("t"))
    unread, full = os.pipe()  # the first watch can print nothing, so the kill falls between its logging and printing
    os.set_blocking(full, False)
    with suppress(BlockingIOError):
        while True:
            os.write(full, b"x")
    os.set_blocking(full, True)
    process = shell.start("watch", stdout=full)
    until(lambda: asyncio.run(crawler.changes()))
    process.kill()
    process.wait()
    os.close(unread)
    os.close(full)
    asked = web.asked
    (printed,) = shell.rows("watch", "--once")
    assert "nine working days" in printed["diff"] and web.asked == asked
    seen = []
    asyncio.run(crawler.watch(once=True, on_change=seen.append))
    assert seen == []


def test_the_commands(shell, site):
    offer = json.dumps({"@type": "Product", "name": "Lamp", "offers": {"price": 89.5, "priceCurrency": "GBP"}})
    web = site({"/a": linking("Lamp", extra=f'<script type="application/ld+json">{offer}</script>')})
    good, _ = shell("add", web / "a", web / "missing", "--tags", "shop", status=1).stdout.split()
    shell("edit", good, "--title", "Desk lamp", "--unset", "tags")
    (line,) = (line for line in shell("list").stdout.splitlines() if good in line)
    assert "Desk lamp" in line and "89.50 GBP" in line and "shop" not in line
    assert "--every" in shell("watch", "--every", "1h", status=2).stderr


async def test_adding_over_a_stored_crawl_edits_it(site):
    web, crawler = site({"/": lamp("Shop")}), ResumableCrawler()
    await crawler.start(web.origin, crawl_id="t")
    assert (await crawler.add(web.origin, crawl_id="t", every="1m")).stats.done == 1
    await crawler.watch(once=True)
    assert "seeds_only" not in await crawler.options("t")
    assert (await crawler.statuses())[0].next_check_at <= timestamp(time.time() + 60)
