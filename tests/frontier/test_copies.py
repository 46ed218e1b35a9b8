"""Marking copies, and forgetting pages."""

from dataclasses import replace

from leasing import entries, fetched, names, records, take, url

from syndscrapy.frontier.base import ACTION, Observation, Settlement
from syndscrapy.records import Change, Skip
from syndscrapy.store.base import Resource

FORGOTTEN = Skip("forgotten", "it matches")


def showing(lease, content, *links):
    settlement = fetched(lease, *links, raw_sha256=content.encode().hex().zfill(64), body=content.encode())
    capture = replace(settlement.result, page=replace(settlement.result.page, semantic_sha256=content))
    resource = Resource(standing="present", first_seen=0, checked_at=0, interval=1, next_at=0)
    seen = Observation(resource, "semantic_changed", Change(url=lease.url, change="semantic_changed"))
    return replace(settlement, result=capture, observation=seen)


async def copies(store):
    return {name: page.duplicate_of for name, page in (await records(store)).items() if page.duplicate_of}


async def test_the_plainest_url_is_the_original_in_any_order_and_a_copy_succeeds_it(backend):
    store, frontier = await backend.join(per_host_concurrency=9)
    await frontier.add(entries("a/p?x=1&y=2", "a/p?x=1", "a/p", "a/p?z=1", "a/other"))
    await frontier.settle([showing(each, "B" if "other" in each.url else "A") for each in await take(frontier)])
    assert await copies(store) == dict.fromkeys(("a/p?x=1&y=2", "a/p?x=1", "a/p?z=1"), url("a/p"))

    await frontier.recheck(force=True)
    leases = await take(frontier)
    await frontier.settle([showing(each, "B") for each in leases if each.url.endswith(("/p", "z=1"))])
    expected = {"a/p?x=1&y=2": url("a/p?x=1"), "a/p": url("a/other"), "a/p?z=1": url("a/other")}
    assert await copies(store) == expected


async def test_forgetting_removes_all_of_a_page_at_any_stage_and_spares_seeds(backend):
    store, frontier = await backend.join(per_host_concurrency=3)
    await frontier.add(entries("a/x"))
    (seed,) = await take(frontier)
    await frontier.settle([showing(seed, "S", "a/x/done", "a/kept/b/c", "a/x/flying", "a/x/queued")])
    done, kept, flying = await take(frontier)
    await frontier.settle([showing(done, "A"), showing(kept, "A")])
    assert await copies(store) == {"a/kept/b/c": url("a/x/done")}

    assert await frontier.forget(lambda address: FORGOTTEN if "/x" in address else None) == 1
    assert await frontier.settle([showing(flying, "F")]) == [None]
    stats = await store.stats()
    assert (stats.done, stats.queued, stats.in_flight, stats.skipped_by_reason) == (2, 0, 0, {"forgotten": 3})
    assert (sorted(await records(store)), await copies(store)) == (["a/kept/b/c", "a/x"], {})
    assert names(await store.changes()) == ["a/x", "a/kept/b/c"]
    assert (await store.version(kept.key)).body == b"A"
    assert await frontier.recheck(force=True) == 2
    assert sorted(names(await take(frontier))) == ["a/kept/b/c", "a/x"]


async def test_skipped_urls_are_listed_and_a_plain_link_undoes_only_a_doubted_skip(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/"))
    (seed,) = await take(frontier)
    skip = Skip(ACTION, "it acts")
    found = [*entries("a/out", skip=skip), *entries("a/note", skip=skip, doubted=True), *entries("a/next")]
    await frontier.settle([Settlement(seed, fetched(seed).result, found)])
    first, second = await store.pending(only_skipped=True)
    assert (first.url, first.reason, first.detail, first.parent_url) == (url("a/out"), ACTION, "it acts", url("a/"))
    assert await store.pending(first.cursor, reason=ACTION) == [second]
    assert len(await store.pending()) == 3

    await frontier.reconsider(lambda _: None)
    (following,) = await take(frontier)
    await frontier.settle([fetched(following, "a/out", "a/note")])
    assert names(await take(frontier)) == ["a/note"]
