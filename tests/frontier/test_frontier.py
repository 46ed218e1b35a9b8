import pytest
from leasing import entries, fetched, names, records, redirected, take, url

from syndscrapy.frontier.base import HostOrder, Item, Postponement, Settlement
from syndscrapy.policy.urls import url_key
from syndscrapy.records import Skip
from syndscrapy.store.base import LEASE_SECONDS

DENIED = Skip("robots_denied", "robots.txt forbids it")


async def test_a_key_enters_once(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1", "a/1", "a/2"))
    one, two = await take(frontier)
    await frontier.settle([fetched(one, "a/1", "a/2", "a/3"), fetched(two, "a/3")])
    assert names(await take(frontier)) == ["a/3"]
    assert (await store.stats()).repeated_links == 3


async def test_known_keys_are_found_in_a_long_batch(backend):
    store, first = await backend.join()
    await first.add(entries(*(f"a/{number}" for number in range(0, 600, 7))))
    _, second = await backend.join()
    await second.add(entries(*(f"a/{number % 600}" for number in range(650))))
    assert (await store.stats()).queued == 600


async def test_higher_priorities_come_first_and_then_older_entries(backend):
    _, frontier = await backend.join()
    await frontier.add([*entries("a/low", priority=-1), *entries("a/1", "a/2"), *entries("a/high", priority=5)])
    assert names(await take(frontier)) == ["a/high", "a/1", "a/2", "a/low"]


async def test_hosts_take_turns(backend):
    _, frontier = await backend.join()
    await frontier.add(entries("a/1", "a/2", "a/3", "b/1", "b/2", "c/1"))
    assert names([(await take(frontier, 1))[0] for _ in range(4)]) == ["a/1", "b/1", "c/1", "a/2"]
    assert names(await take(frontier)) == ["b/2", "a/3"]


async def test_a_hosts_concurrency_is_shared_by_workers(backend):
    _, first = await backend.join(per_host_concurrency=2)
    _, second = await backend.join(per_host_concurrency=2)
    await first.add(entries("a/1", "a/2", "a/3"))
    one, _ = await take(first)
    grant = await second.lease(10)
    assert (grant.leases, grant.wait, grant.shared) == ([], None, True)
    await first.settle([fetched(one)])
    assert names(await take(second)) == ["a/3"]


@pytest.mark.parametrize(("own", "asked"), [(2, 0), (0.5, 2)])
async def test_the_longer_of_two_delays_applies(backend, own, asked):
    _, frontier = await backend.join(delay=own)
    await frontier.adjust([HostOrder("http://a", delay=asked)])
    await frontier.add(entries("a/1", "a/2"))
    grant = await frontier.lease(10)
    assert (names(grant.leases), grant.wait) == (["a/1"], pytest.approx(2, abs=0.2))
    await backend.advance(1)
    assert await take(frontier) == []
    await backend.advance(1)
    assert names(await take(frontier)) == ["a/2"]


async def test_a_skipped_url_gives_back_its_turn_and_its_budget(backend):
    store, frontier = await backend.join(delay=100, max_pages=1)
    await frontier.add(entries("a/private", "a/open"))
    (private,) = await take(frontier)
    await frontier.settle([Settlement(private, DENIED, requested=False)])
    assert names(await take(frontier)) == ["a/open"]
    assert (await store.stats()).skipped_by_reason == {"robots_denied": 1}


async def test_a_retry_waits_without_a_slot_and_costs_no_budget(backend):
    store, frontier = await backend.join(per_host_concurrency=1, max_pages=2)
    await frontier.add(entries("a/1", "a/2", "a/3"))
    await frontier.settle([Settlement((await take(frontier))[0], Postponement(1, retry=True))])
    (two,) = await take(frontier)
    await frontier.settle([fetched(two)])
    assert (await take(frontier), await frontier.finish()) == ([], "active")
    await backend.advance(1)
    (again,) = await take(frontier)
    await frontier.settle([fetched(again)])
    assert (names([again]), again.retries, await frontier.finish()) == (["a/1"], 1, "completed")
    stats = await store.stats()
    assert (stats.done, stats.queued, stats.retries) == (2, 1, 1)


async def test_a_rest_ends_by_itself_and_a_hold_with_the_next_worker(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1", "b/1"))
    await frontier.adjust([HostOrder("http://a", rest=1), HostOrder("http://b", hold=True, reason="down")])
    assert await take(frontier) == []
    await backend.advance(1)
    assert names(await take(frontier)) == ["a/1"]
    assert [(stall.origin, stall.reason) for stall in await store.stalls(300)] == [("http://b", "down")]
    assert names(await take((await backend.join())[1])) == ["b/1"]


async def test_a_dead_workers_urls_come_back_first(backend):
    store, doomed = await backend.join()
    await doomed.add(entries("a/1"))
    await take(doomed)
    await doomed.add(entries("a/urgent", priority=9))
    await backend.kill(store, doomed)
    store, heir = await backend.join()
    stats = await store.stats()
    assert (stats.queued, stats.in_flight) == (2, 0)
    assert [(lease.url, lease.crashes) for lease in await take(heir)] == [(url("a/1"), 1), (url("a/urgent"), 0)]


async def test_leaving_in_good_order_is_no_crash(backend):
    _, leaver = await backend.join()
    await leaver.add(entries("a/1"))
    await take(leaver)
    await leaver.close()
    assert [lease.crashes for lease in await take((await backend.join())[1])] == [0]


async def test_a_url_that_was_there_at_two_deaths_runs_alone(backend):
    for _ in range(2):
        store, frontier = await backend.join()
        await frontier.add(entries("a/1", "a/2"))
        assert len(await take(frontier)) == 2
        await backend.kill(store, frontier)
    _, frontier = await backend.join()
    await frontier.add(entries("a/3", "a/4"))
    for expected in (["a/1"], ["a/2"], ["a/3", "a/4"]):
        leases = await take(frontier)
        assert (names(leases), await take(frontier)) == (expected, [])
        await frontier.settle([fetched(lease) for lease in leases])


async def test_a_renewed_lease_is_kept_and_a_stale_token_changes_nothing(backend):
    store, sleeper = await backend.join()
    _, other = await backend.join()
    await sleeper.add(entries("a/1"))
    (stale,) = await take(sleeper)
    await backend.advance(LEASE_SECONDS * 0.75)
    await sleeper.renew()
    await backend.advance(LEASE_SECONDS * 0.75)
    assert await take(other) == []
    await backend.advance(LEASE_SECONDS)
    (fresh,) = await take(other)
    assert await sleeper.settle([fetched(stale, "a/stale", items=[Item("1")])]) == [None]
    await other.settle([fetched(fresh, "a/fresh", items=[Item("2")])])
    assert await other.settle([fetched(fresh, "a/twice")]) == [None]
    assert (names(await take(other)), [row.json for row in await store.items()]) == (["a/fresh"], ["2"])


async def test_a_settlement_that_fails_stores_nothing(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1"))
    (lease,) = await take(frontier)
    with pytest.raises(ValueError, match="unpack"):
        await frontier.settle([fetched(lease, "a/2", items=["not an item"])])
    assert (await records(store), await store.lookup(url_key(url("a/2")))) == ({}, None)
    await frontier.settle([fetched(lease, "a/2")])
    assert names(await take(frontier)) == ["a/2"]


async def test_a_redirect_waits_for_its_targets_own_entry(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/old", "a/other", "a/new"))
    await frontier.settle([redirected((await take(frontier, 1))[0], "a/new")])
    (new,) = await take(frontier, 1)
    await frontier.settle([fetched(new)])
    old, _ = await take(frontier)
    assert (new.url, old.url, old.duplicate_status) == (url("a/new"), url("a/old"), 200)
    assert (await store.stats()).done == 1


async def test_a_page_reached_through_a_redirect_is_not_fetched_for_a_later_link(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/old"))
    await frontier.settle([redirected((await take(frontier))[0], "b/new")])
    await frontier.settle([fetched((await take(frontier))[0], "b/new")])
    assert await take(frontier) == []
    assert (await store.stats()).skipped_by_reason == {"already_reached": 1}
    assert (await store.lookup(url_key(url("b/new")))).page.url == url("a/old")


async def test_a_new_scope_applies_to_urls_already_known(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/"))
    (seed,) = await take(frontier)
    found = [*entries("a/keep", "a/drop"), *entries("b/gain", skip=Skip("out_of_scope", "outside"))]
    await frontier.settle([Settlement(seed, fetched(seed).result, found)])
    await frontier.reconsider(lambda link: Skip("excluded", "it matches") if "drop" in link else None)
    assert sorted(names(await take(frontier))) == ["a/keep", "b/gain"]
    assert (await store.stats()).skipped_by_reason == {"excluded": 1}


async def test_failed_pages_can_be_retried_within_a_spent_budget(backend):
    store, frontier = await backend.join(max_pages=1)
    await frontier.add(entries("a/1", "a/2"))
    await frontier.settle([redirected((await take(frontier))[0], "b/1")])
    await frontier.settle([fetched((await take(frontier))[0], outcome="http_error", status=500, items=[Item("0")])])
    assert await frontier.finish() == "failed"
    await store.set_state("active", ["failed"])
    assert await frontier.retry_failed() == 1
    (lease,) = await take(frontier)
    await frontier.settle([fetched(lease)])
    stats = await store.stats()
    assert (lease.target, stats.done, stats.failed, stats.items) == (url("a/1"), 1, 0, 0)


async def test_pausing_stops_leases_and_cancelling_drops_the_queue(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1", "a/2"))
    (lease,) = await take(frontier, 1)
    await store.set_state("paused", ["active"])
    grant = await frontier.lease(10)
    assert (grant.state, grant.leases, await frontier.finish()) == ("paused", [], "paused")
    await store.set_state("cancelled", ["paused"])
    await frontier.settle([fetched(lease, "a/3")])
    stats = await store.stats()
    assert (stats.done, stats.queued, stats.skipped_by_reason) == (1, 0, {"cancelled": 2})
