"""Sitemaps and feeds, doubt, and back-off in the frontier."""

import pytest
from leasing import entries, fetched, names, records, take, url

from syndscrapy.frontier.base import LAST, LISTED, TRAP, Entry, HostOrder, NoRecord, Postponement, Settlement
from syndscrapy.policy.urls import digest, url_key
from syndscrapy.records import Skip

SITEMAP = Entry(digest("sitemap"), url("a/sitemap"), sitemap_level=1)


async def test_a_listing_has_no_record_and_costs_no_budget(backend):
    store, frontier = await backend.join(max_pages=1)
    await frontier.add([SITEMAP])
    assert ((stats := await store.stats()).queued, stats.sitemaps_queued) == (0, 1)
    (lease,) = await take(frontier)
    await frontier.add_listed(lease, entries("a/1", "a/2", priority=LISTED, listed_date="2026-01-02"))
    await frontier.settle([Settlement(lease, NoRecord("it is cut off"))])
    (page,) = await take(frontier)
    assert (lease.sitemap_level, page.depth, page.parent_url, page.listed_date) == (1, 1, SITEMAP.url, "2026-01-02")
    await frontier.settle([fetched(page)])
    assert list(await records(store)) == ["a/1"]
    assert ((stats := await store.stats()).done, stats.queued, stats.sitemaps) == (1, 1, 1)
    assert await store.sitemap_problems(5) == {SITEMAP.url: "it is cut off"}
    assert await frontier.retry_failed() == 1
    assert await store.sitemap_problems(5) == {}


async def test_the_crawl_is_not_complete_while_a_listing_waits(backend):
    _, frontier = await backend.join()
    await frontier.add([*entries("a/"), SITEMAP])
    await frontier.settle([fetched(lease) for lease in await take(frontier, 1)])
    assert await frontier.finish() == "active"


async def test_a_link_lifts_a_listed_page_and_a_budget_waits_for_links(backend):
    _, frontier = await backend.join(max_pages=10)
    await frontier.add([*entries("a/1", "a/2", priority=LISTED), *entries("a/")])
    (home,) = await take(frontier)
    await frontier.settle([fetched(home, "a/2")])
    assert names(await take(frontier, 1)) == ["a/2"]


async def test_a_sound_link_ends_the_doubt_about_a_url(backend):
    store, frontier = await backend.join()
    await frontier.add([*entries("a/1", "a/2", "a/3", doubted=True), *entries("a/4")])
    one, two = await take(frontier, 2)
    assert one.doubted
    await frontier.settle([Settlement(one, Skip(TRAP, "a trap")), Settlement(two, Postponement(priority=LAST))])
    assert (await store.lookup(url_key(url("a/1")))).stage == "skipped"
    three, four = await take(frontier, 2)
    assert names([three, four]) == ["a/3", "a/4"]
    await frontier.settle([fetched(four, "a/1")])
    leases = await take(frontier)
    assert [(*names([lease]), lease.doubted, lease.priority) for lease in leases] == [
        ("a/1", False, 0),
        ("a/2", True, LAST),
    ]


async def test_a_slowed_origin_recovers_lease_by_lease(backend):
    _, frontier = await backend.join()
    await frontier.add(entries("a/1", "a/2", "a/3"))
    await frontier.adjust([HostOrder(url("a"), pace=10), HostOrder(url("a"), pace=4)])
    assert await take(frontier) == []
    gaps = []
    for _ in range(3):
        await backend.advance(10.1)
        (lease,) = await take(frontier)
        gaps.append(lease.gap)
    assert gaps == pytest.approx([10, 9.8, 9.604])


async def test_new_options_lift_a_delay_but_not_a_rest(backend):
    _, frontier = await backend.join()
    await frontier.add(entries("a/1", "a/2", "b/1", "b/2"))
    await frontier.adjust([HostOrder(url("a"), delay=500), HostOrder(url("b"), rest=500)])
    await frontier.settle([fetched(lease) for lease in await take(frontier)])
    await frontier.close()
    _, frontier = await backend.join(ignore_robots=True)
    assert names(await take(frontier)) == ["a/2"]
