"""Resources, rechecks, earlier versions and the change log."""

from dataclasses import replace
from hashlib import sha256

from leasing import entries, fetched, names, records, redirected, take, url

from syndscrapy.frontier.base import Entry, Item, NoRecord, Observation, Settlement
from syndscrapy.policy.urls import digest, url_key
from syndscrapy.records import NOTABLE, Change
from syndscrapy.store.base import Resource

NEVER = 2.0**40
KEY = url_key(url("a/1"))


def resource(next_at=0):
    return Resource(standing="present", first_seen=1, checked_at=1, interval=1, next_at=next_at, weight=0.5)


def seen(lease, *links, body=None, verdict=None, next_at=0, **facts):
    """With no `body`, a recheck leaves the record standing."""
    settlement = Settlement(lease, NoRecord())
    if body is not None:
        settlement = fetched(lease, *links, body=body, raw_sha256=sha256(body).hexdigest(), **facts)
    change = Change(url=lease.url, change=verdict) if verdict not in (None, "unchanged") else None
    return replace(settlement, observation=Observation(resource(next_at), verdict, change))


async def monitored(backend, *pages, **options):
    store, frontier = await backend.join(**options)
    await frontier.add(entries(*pages))
    await frontier.settle([seen(lease, body=b"first", items=[Item("1")]) for lease in await take(frontier)])
    assert await frontier.finish() == "completed"
    return store, frontier


async def check(frontier, *links, **how):
    assert await frontier.recheck(force=True) == 1
    (lease,) = await take(frontier)
    await frontier.settle([seen(lease, *links, **how)])
    return lease


async def test_settling_gives_a_changes_cursor_unless_the_lease_is_stale(backend):
    store, frontier = await monitored(backend, "a/1")
    await check(frontier, verdict="failed")
    await frontier.recheck(force=True)
    (lease,) = await take(frontier)
    first, stale = seen(lease, verdict="gone"), seen(lease, verdict="gone")
    for settlement in (first, stale):
        await frontier.settle([settlement])
    assert (first.observation.cursor, stale.observation.cursor) == ((await store.changes(0))[1].cursor, None)


async def test_only_what_is_due_is_rechecked_and_its_record_stands_meanwhile(backend):
    store, frontier = await monitored(backend, "a/1", "a/2", max_pages=2)
    assert await store.outlook() == (0, 1.0)
    assert await frontier.recheck(1) == 1
    assert ((stats := await store.stats()).done, stats.queued, stats.rechecks_queued) == (2, 0, 1)
    (lease,) = await take(frontier)
    assert lease.resource == resource()
    await frontier.settle([seen(lease, verdict="unchanged", next_at=NEVER)])
    assert [await frontier.recheck(), await frontier.recheck()] == [1, 0]
    assert await frontier.recheck(force=True) == 1
    assert (await store.stats()).checks == {"unchanged": 1}
    assert len(await records(store)) == 2 and await store.changes() == []


async def test_a_change_replaces_the_record_and_its_items_and_keeps_the_old_version(backend):
    store, frontier = await monitored(backend, "a/1")
    await check(frontier, body=b"second", verdict="semantic_changed")
    await check(frontier, body=b"second, restyled", verdict="representation_changed", items=[Item("2")])
    await check(frontier, verdict="failed")
    assert [(await store.version(KEY, back)).body for back in (0, 1)] == [b"second, restyled", b"first"]
    assert await store.version(KEY, 2) is None
    assert ((known := await store.lookup(KEY)).versions, known.resource) == (1, resource())
    assert [row.json for row in await store.items()] == ["2"]
    first, *rest = await store.changes()
    assert [change.change for change in rest] == ["representation_changed", "failed"]
    assert await store.changes(first.cursor) == rest and await store.changes(classes=NOTABLE) == [first]
    assert (await store.stats()).done == 1


async def test_pruning_keeps_the_latest_versions_and_every_notable_change(backend):
    store, frontier = await monitored(backend, "a/1")
    for body in (b"2", b"3", b"4"):
        await check(frontier, body=body, verdict="semantic_changed")
        await check(frontier, verdict="failed")
    assert await store.prune(1) == 2
    assert (await store.version(KEY, 1)).body == b"3" and await store.version(KEY, 2) is None
    assert [change.change for change in await store.changes()] == [*["semantic_changed"] * 3, "failed"]


async def test_what_a_recheck_finds_is_late_and_so_is_what_that_finds(backend):
    _, frontier = await monitored(backend, "a/1")
    assert not (await check(frontier, "a/2", body=b"second", verdict="semantic_changed")).late
    (child,) = await take(frontier)
    await frontier.settle([fetched(child, "a/3")])
    (grandchild,) = await take(frontier)
    assert (child.late, child.resource, grandchild.late) == (True, None, True)


async def test_a_recheck_outlives_its_worker_and_is_logged_once(backend):
    store, frontier = await monitored(backend, "a/1")
    await frontier.recheck()
    await take(frontier)
    await backend.kill(store, frontier)
    store, frontier = await backend.join()
    (lease,) = await take(frontier)
    for _ in range(2):
        await frontier.settle([seen(lease, body=b"second", verdict="semantic_changed")])
    assert len(await store.changes()) == 1


async def test_a_page_that_stops_redirecting_frees_its_linked_target(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1"))
    await frontier.settle([redirected(lease, "a/2") for lease in await take(frontier)])
    await frontier.settle([seen(lease, "a/2", body=b"two") for lease in await take(frontier)])
    assert await take(frontier) == []
    lease = await check(frontier, verdict="failed")
    assert (lease.target, lease.redirects, await take(frontier)) == (url("a/1"), [], [])
    assert (await store.lookup(url_key(url("a/2")))).url == url("a/1")
    await check(frontier, body=b"one", verdict="semantic_changed")
    assert names(await take(frontier)) == ["a/2"]


async def test_a_new_date_in_a_listing_wakes_its_page(backend):
    _, frontier = await backend.join()
    await frontier.add(
        [*entries("a/1", "a/2", listed_date="2026-01-01"), Entry(digest("map"), url("a/map"), sitemap_level=1)]
    )
    *pages, listing = await take(frontier)
    await frontier.settle([seen(lease, body=b"first", next_at=NEVER) for lease in pages])
    await frontier.add_listed(listing, entries("a/1", listed_date="2026-01-02"))
    assert await frontier.recheck() == 0
    dated = [*entries("a/1", listed_date="2026-01-03"), *entries("a/2", listed_date="2026-01-01")]
    await frontier.add_listed(listing, dated, wake=True)
    assert await frontier.recheck() == 1
    assert [lease.listed_date for lease in await take(frontier)] == ["2026-01-03"]


async def test_cancelling_drops_rechecks_and_keeps_their_records(backend):
    store, frontier = await monitored(backend, "a/1")
    await frontier.recheck()
    await store.set_state("cancelled", only_from=("completed",))
    assert ((stats := await store.stats()).done, stats.skipped, stats.rechecks_queued) == (1, 0, 0)
