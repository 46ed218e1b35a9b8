"""What only a fleet can suffer: a Redis that forgets, a reply that is lost, and crawls that share hosts."""

import asyncio

import pytest
from leasing import entries, fetched, names, records, take, url

from syndscrapy.errors import StoreError
from syndscrapy.frontier import open_frontier
from syndscrapy.frontier.base import HostOrder, Item, Settlement
from syndscrapy.frontier.host_limiter import host_limiter_for
from syndscrapy.frontier.redis import queues as redis_queues
from syndscrapy.records import Skip
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Note
from syndscrapy.store.postgres.outages import OutageError


@pytest.fixture
def backend(fleet_backend, monkeypatch):
    monkeypatch.setattr(redis_queues, "LAG_SECONDS", -1)
    return fleet_backend


def snapshot(client):
    """Returns a function that puts Redis back as it is now."""
    dumps = {key: client.dump(key) for key in client.keys()}  # noqa: SIM118

    def restore():
        client.flushall()
        for key, value in dumps.items():
            client.restore(key, 0, value)

    return restore


def fail_once(monkeypatch, target, name, *, after):
    real = getattr(target, name)

    def failing(*args, **kwargs):
        monkeypatch.setattr(target, name, real)
        if after:
            real(*args, **kwargs)
        raise OutageError("a server", "the connection broke", "X")

    monkeypatch.setattr(target, name, failing)


async def test_an_emptied_redis_is_refilled_in_steps_with_priorities_and_rests(backend, monkeypatch):
    monkeypatch.setattr(redis_queues, "PER_REFILL", 2)
    monkeypatch.setattr(redis_queues, "PER_SCRIPT", 2)
    _, frontier = await backend.join()
    for batch in (entries("a/1", "a/2", "a/3"), entries("a/high", priority=1), entries("b/1", "c/1")):
        await frontier.add(batch)
    await frontier.adjust([HostOrder(url("b"), rest=100), HostOrder(url("c"), hold=True)])
    backend.redis.flushall()
    for _ in range(4):
        await frontier.lease(0)
    assert names(await take(frontier) + await take(frontier)) == ["a/high", "a/1", "a/2", "a/3"]
    await backend.advance(101)
    await frontier.renew()
    assert names(await take(frontier)) == ["b/1"]


async def test_an_old_snapshot_repeats_nothing_hides_nothing_and_keeps_no_slot(backend):
    _, frontier = await backend.join(per_host_concurrency=1)
    await frontier.add(entries("a/1", "a/2"))
    (one,) = await take(frontier)
    restore = snapshot(backend.redis)
    await frontier.settle([fetched(one)])
    await frontier.settle([fetched(lease, "a/3") for lease in await take(frontier)])
    restore()
    await frontier.renew()
    assert names(await take(frontier) + await take(frontier)) == ["a/3"]


async def test_links_that_never_reached_redis_are_found_by_another_worker(backend, monkeypatch):
    _, first = await backend.join()
    _, second = await backend.join()
    await first.add(entries("a/1"))
    (lease,) = await take(first)
    fail_once(monkeypatch, first._queues, "apply", after=False)
    assert (await first.settle([fetched(lease, "a/2")]))[0].url == url("a/1")
    assert names(await take(second)) == ["a/2"]


async def test_an_evicted_queue_is_noticed(backend):
    _, frontier = await backend.join()
    await frontier.add(entries("a/1"))
    backend.redis.delete(*backend.redis.keys("*:queued:*"))
    assert (await frontier.lease(1)).wait is not None
    assert names(await take(frontier)) == ["a/1"]


@pytest.mark.parametrize("step", ["take", "claim"])
async def test_a_lease_whose_reply_was_lost_comes_back_as_no_crash(backend, monkeypatch, step):
    store, frontier = await backend.join(per_host_concurrency=1, max_pages=1)
    await frontier.add(entries("a/1"))
    if step == "take":
        fail_once(monkeypatch, frontier._queues, "take", after=True)
    else:
        monkeypatch.setattr(frontier._session, "held", Forgetful())
    (lease,) = await take(frontier)
    await frontier.settle([fetched(lease)])
    assert (lease.crashes, list(await records(store)), await frontier.finish()) == (0, ["a/1"], "completed")


class Forgetful(dict):
    """Fails the first time that it is told of a claim."""

    told = False

    def __ior__(self, claimed):
        if not self.told:
            self.told = True
            raise OutageError("PostgreSQL", "the connection broke", "X")
        return super().__ior__(claimed)


async def test_a_rest_binds_every_crawl(backend):
    _, one = await backend.join()
    other = await open_frontier(await backend.catalog.create("u", "site", [], {}), CrawlConfig())
    await other.add(entries("a/1"))
    await one.adjust([HostOrder(url("a"), rest=30)])
    grant = await other.lease(1)
    assert (grant.leases, grant.wait) == ([], pytest.approx(30, abs=0.1))


async def test_the_strictest_limit_holds_at_the_gates_of_two_workers(backend):
    store, _ = await backend.join()
    strict, lax, no_gaps = host_limiter_for(store), host_limiter_for(store), {"gap_before": 0, "gap_after": 0}
    await strict.enter("a", slots=1, **no_gaps)
    waiting = asyncio.ensure_future(lax.enter("a", slots=5, **no_gaps))
    await lax.enter("b", slots=5, **no_gaps)
    await asyncio.sleep(0.1)
    assert not waiting.done()
    strict.leave("a", 1)
    await asyncio.wait_for(waiting, 60)


async def test_a_reader_that_follows_a_cursor_misses_nothing(backend):
    async def work(host):
        _, frontier = await backend.join()
        await frontier.add(entries(*(f"{host}/{n}" for n in range(15))))
        while leases := await take(frontier, 1):
            await frontier.settle([fetched(lease) for lease in leases])

    store, _ = await backend.join()
    workers, seen, is_last_look = asyncio.gather(*map(work, "abcd")), [0], False
    while not is_last_look:
        is_last_look = workers.done()
        seen += [row.cursor for row in await store.pages(seen[-1])]
    await workers
    assert len(seen) - 1 == len(await records(store)) == 60


async def test_text_that_postgresql_rejects_is_stored(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1"), [Item('"\\u0000"')], [Note("k", "\0\ud800" + "x" * 9000, 1)])
    await frontier.settle([Settlement(lease, Skip("odd", "a \0 and a \ud800")) for lease in await take(frontier)])
    assert (await store.lookup(b"none", url("a/1"))).skip.detail == "a \ufffd and a \ufffd"
    assert await store.lookup(b"none", "\0") is None
    assert ([row.json for row in await store.items()], len(await store.notes("k"))) == (['"\\u0000"'], 1)


async def test_deleting_a_crawl_leaves_nothing_of_it_and_all_of_another(backend):
    kept = await backend.catalog.create("kept", "site", ["http://k/"], {})
    _, frontier = await backend.join()
    await frontier.add(entries("a/1"))
    await frontier.settle([fetched(lease, "a/2") for lease in await take(frontier)])
    await backend.catalog.delete("t")
    assert (backend.redis.keys("syndscrapy:crawl:*"), kept.location.query("SELECT * FROM urls")) == ([], [])
    assert await kept.seeds() == ["http://k/"]


async def test_a_newer_format_in_redis_is_refused(backend):
    store, frontier = await backend.join()
    await frontier.lease(1)
    assert backend.redis.incr("syndscrapy:format") == 2
    try:
        for step in (store.location.servers.check, lambda: frontier.lease(1)):
            with pytest.raises(StoreError, match=r"Redis holds format 2.*upgrade"):
                await step()
    finally:
        backend.redis.delete("syndscrapy:format")


async def test_a_newer_format_is_refused(backend):
    store, _ = await backend.join()
    store.location.query("UPDATE format SET version = version + 1")
    try:
        with pytest.raises(StoreError, match="upgrade"):
            await type(backend)(*backend.daemons).catalog.ids()
    finally:
        store.location.query("UPDATE format SET version = version - 1")
