"""One slow host, frozen process or wrong clock must not hold up the rest."""

import asyncio
import os
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest
from leasing import entries, fetched, names, take

from syndscrapy.change.budget import Budget
from syndscrapy.errors import StoreError
from syndscrapy.frontier import open_frontier
from syndscrapy.frontier.base import HostOrder, Observation, Postponement, Settlement
from syndscrapy.frontier.host_limiter import host_limiter_for
from syndscrapy.monitoring.meter import stored_budget
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store import local_catalog
from syndscrapy.store.base import Note, Resource
from syndscrapy.store.sqlite import file

DAY = 86_400


@pytest.mark.parametrize(("slow_hosts", "delay", "taken"), [(20, 0, 30), (20, 0.1, 30), (40, 0, 31)])
async def test_slow_hosts_leave_slots_for_a_quick_one(backend, slow_hosts, delay, taken):
    _, frontier = await backend.join(per_host_concurrency=2, delay=delay)
    await frontier.add(entries(*(f"a/{n}" for n in range(10))))
    await frontier.add(entries(*(f"slow{host}/{n}" for host in range(slow_hosts) for n in range(3))))
    stuck, done = [], 0
    for _ in range(20):
        leases = await take(frontier, 32 - len(stuck))
        quick = [lease for lease in leases if lease.url.startswith("http://a/")]
        stuck += [lease for lease in leases if lease not in quick]
        done += len(await frontier.settle([fetched(lease) for lease in quick]))
        await backend.advance(0.11)
    assert (done, len(stuck)) == (10, taken)
    await backend.advance(31)
    assert len(await take(frontier, 2)) == 2, "the reserve is given up"


def checked(lease, now):
    resource = Resource(standing="present", first_seen=now, checked_at=now, interval=60, next_at=now + 60)
    return replace(fetched(lease), observation=Observation(resource))


async def test_a_clock_that_was_ahead_locks_no_host_out(backend):
    await backend.advance(DAY)
    _, frontier = await backend.join(delay=1)
    await frontier.add(entries("a/1", "a/2"))
    await frontier.settle([fetched(lease) for lease in await take(frontier)])
    await frontier.adjust([HostOrder("http://a", rest=30)])
    await frontier.close()
    await backend.advance(-DAY)
    _, frontier = await backend.join(delay=1)
    assert await take(frontier) == [], "the rest keeps its length"
    await backend.advance(31)
    assert names(await take(frontier)) == ["a/2"]


async def test_the_fleets_limiter_forgets_a_clock_that_was_ahead(fleet_backend):
    store, _ = await fleet_backend.join()
    limiter = host_limiter_for(store)
    for jump in (DAY, -DAY):
        await fleet_backend.advance(jump)
        await asyncio.wait_for(limiter.enter("a", slots=1, gap_before=0, gap_after=0), 30)
    await limiter.close()


async def test_a_check_by_a_clock_that_was_ahead_keeps_its_interval(backend):
    """In a fleet only the worker's clock is wrong, as the servers keep their own."""
    now, skew = backend._now, DAY * (backend.catalog.label == "local")
    await backend.advance(skew)
    _, frontier = await backend.join()
    await frontier.add(entries("a/1"))
    await frontier.settle([checked(lease, now + DAY) for lease in await take(frontier)])
    await backend.advance(-skew)
    assert (await (await backend.catalog.open("t")).outlook()).next_at == pytest.approx(now + 60, abs=1)


@pytest.mark.parametrize("asks_first", [True, False])
async def test_pages_are_due_again_after_the_whole_machines_clock_was_ahead(backend, asks_first):
    now = backend._now
    _, frontier = await backend.join()
    for name, skew in (("a/before", 0), ("a/1", 365 * DAY), ("a/2", 0)):
        await backend.advance(skew + 1)
        await frontier.add(entries(name))
        (lease,) = await take(frontier)
        assert await frontier.settle([checked(lease, backend._now)])
    await frontier.close()
    backend._now = now + 10
    store = await backend.catalog.open("t")
    frontier = await open_frontier(store, CrawlConfig())
    if asks_first:
        assert (await store.outlook()).next_at == pytest.approx(now + 61, abs=1), "the page that was checked before"
    else:
        assert await frontier.recheck() == 0
    await backend.advance(61)
    assert await frontier.recheck() == 3


@pytest.mark.parametrize("loses_redis", [False, True])
async def test_a_fleet_whose_clock_was_ahead_takes_up_what_was_left(fleet_backend, loses_redis):
    backend = fleet_backend
    await backend.advance(365 * DAY)
    store, dead = await backend.join(per_host_concurrency=1)
    await dead.add(entries("leased/1", "delayed/1"))
    (delayed,) = (lease for lease in await take(dead) if "delayed" in lease.url)
    await dead.settle([Settlement(delayed, Postponement(10))])
    await dead.adjust([HostOrder("http://resting", rest=30)])
    await dead.add(entries("resting/1"))
    await backend.advance(-365 * DAY)
    if loses_redis:
        backend.redis.delete(*set(backend.redis.keys()) - {b"syndscrapy:format"})
    assert (await store.is_running(), await store.stalls(0)) == (False, [])
    _, frontier = await backend.join(per_host_concurrency=1)
    await backend.advance(31)
    taken = [*await take(frontier), *await take(frontier)]
    assert sorted(names(taken)) == ["delayed/1", "leased/1", "resting/1"]


async def test_a_budget_that_was_spent_by_a_clock_that_was_ahead_is_only_empty(backend):
    store, _ = await backend.join()
    honest = Budget(1000).spend(time.time(), 500)
    await store.put_notes([Note("budget", "full_at", honest.full_at)])
    assert await stored_budget(store, 1000) == honest
    await store.put_notes([Note("budget", "full_at", honest.full_at + 365 * DAY)])
    budget = await stored_budget(store, 1000)
    assert budget.allowance(time.time() + DAY / 900) >= 1
    assert await stored_budget(store, 1000) == budget, "the wait does not start anew"


async def test_a_frozen_writer_holds_up_only_writes_to_its_crawl(tmp_path, monkeypatch):
    catalog = local_catalog(tmp_path)
    store, other = [await catalog.create(name, "site", [], {}) for name in ("t", "other")]
    with closing(sqlite3.connect(tmp_path / "t.sqlite3")) as frozen:
        frozen.execute("BEGIN IMMEDIATE")
        waiting = asyncio.create_task(store.revise())
        await asyncio.sleep(0.01)
        assert (await other.revise(), (await store.manifest()).revision, waiting.done()) == (1, 0, False)
        monkeypatch.setattr(file, "BUSY_SECONDS", 0)
        with pytest.raises(StoreError, match="frozen"):
            await store.revise()
    assert await waiting == 1


async def test_a_frozen_process_stops_counting_as_the_runner_and_loses_its_locks(tmp_path):
    frozen, other = [await local_catalog(tmp_path).create("t", "site", [], {}) for _ in range(2)]
    frontier = await open_frontier(frozen, CrawlConfig())
    async with frozen.lock("webhook"):
        assert await other.is_running()
        for sign_of_life in tmp_path.rglob("*+*"):
            os.utime(sign_of_life, (0, 0))
        async with other.lock("webhook") as is_ours:
            assert (is_ours, await other.is_running()) == (True, False)
    await frontier.renew()
    assert await other.is_running()
