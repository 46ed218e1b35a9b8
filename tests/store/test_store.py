import asyncio
from hashlib import sha256

import pytest
from leasing import entries, fetched, take, url

from syndscrapy.errors import OptionError, UnknownCrawlError
from syndscrapy.frontier.base import Item
from syndscrapy.policy.urls import url_key
from syndscrapy.store.base import Note


async def test_creating_an_existing_crawl_changes_nothing(backend):
    seeds = [f"http://a/{n}" for n in range(30)]
    await backend.catalog.create("t", "site", seeds, {"delay": 1})
    store = await backend.catalog.create("t", "other", ["http://b/"], {})
    manifest = await store.manifest()
    assert (manifest.spider, manifest.options, manifest.state) == ("site", {"delay": 1}, "active")
    assert (manifest.seeds, manifest.seed_count, await store.seeds()) == (seeds[:10], 30, seeds)


async def test_crawls_are_listed_and_deleted(backend):
    for name in ("one", "two"):
        await (await backend.catalog.create(name, "site", [], {})).close()
    await backend.catalog.delete("one")
    assert await backend.catalog.ids() == ["two"]
    for operation in (backend.catalog.open, backend.catalog.delete):
        with pytest.raises(UnknownCrawlError, match="one"):
            await operation("one")


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "a b", "x" * 121, "a\n"])
async def test_an_id_cannot_be_a_path(backend, name):
    with pytest.raises(OptionError):
        await backend.catalog.create(name, "site", [], {})


async def test_a_revision_reaches_workers(backend):
    store, frontier = await backend.join()
    revision = await store.revise({"max_pages": 5})
    assert await store.revise() == revision + 1 == (await frontier.lease(0)).revision
    assert (await store.manifest()).options == {"max_pages": 5}


async def test_a_state_changes_only_from_those_named(backend):
    store, frontier = await backend.join()
    assert await store.set_state("paused", ["completed"]) == "active"
    assert await store.set_state("paused", ["active"]) == "paused"
    assert await store.is_running()
    await frontier.close()
    assert not await store.is_running()


async def test_pages_come_back_in_order_of_commit_with_their_evidence(backend):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1", "a/2"))
    one, two = await take(frontier)
    body, headers = b"\xff\x00 body" * 100, [("Etag", '"\xff"'), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    evidence = {"raw_sha256": sha256(body).hexdigest(), "body": body, "headers": headers, "encoding": "cp1252"}
    await frontier.settle([fetched(two, **evidence)])
    await frontier.settle([fetched(one, **evidence)])
    (first,) = await store.pages(limit=1)
    (second,) = await store.pages(after=first.cursor)
    capture = await store.capture(second.cursor)
    assert (capture.page.url, capture.body, capture.headers, capture.encoding) == (url("a/1"), body, headers, "cp1252")


async def test_a_keyed_item_is_kept_once(backend):
    store, frontier = await backend.join()
    for _ in range(2):
        await frontier.add([], [Item('"keyed"', b"k"), Item('"plain"')])
    assert [row.json for row in await store.items()] == ['"keyed"', '"plain"', '"plain"']


async def test_notes_hold_any_text(backend):
    store, _ = await backend.join()
    await store.put_notes([Note("k", "a", 1), Note("k", "b", {"text": "\0 \ud800 '; --"}), Note("k", "a", 2)])
    assert await store.notes("k") == {"a": 2, "b": {"text": "\0 \ud800 '; --"}}
    assert (await store.notes("k", "a"), await store.notes("other")) == ({"a": 2}, {})


async def test_changes_of_a_note_take_turns(backend):
    store, _ = await backend.join()
    steps = await asyncio.gather(*(store.change_note("k", "n", lambda old: (old or 0) + 1) for _ in range(8)))
    assert set(steps) == {(n or None, n + 1) for n in range(8)} and await store.notes("k") == {"n": 8}


async def test_lookup_follows_a_url_through_its_stages(backend):
    store, frontier = await backend.join()
    key = url_key(url("a/1"))
    assert await store.lookup(key) is None
    await frontier.add(entries("a/1"))
    assert (await store.lookup(key)).stage == "queued"
    (lease,) = await take(frontier)
    assert (await store.lookup(key)).stage == "in_flight"
    await frontier.settle([fetched(lease, "a/2")])
    assert (await store.lookup(key)).page.status == 200
    child = await store.lookup(url_key(url("a/2")))
    assert (child.depth, child.parent_url) == (1, url("a/1"))


async def test_a_lock_has_one_holder_at_a_time(backend):
    one, other = [await backend.catalog.create("t", "site", [], {}) for _ in range(2)]
    async with one.lock("webhook") as first, other.lock("webhook") as second, other.lock("budget") as unrelated:
        assert (first, second, unrelated) == (True, False, True)
    async with other.lock("webhook") as afterwards:
        assert afterwards


async def test_a_stamp_changes_with_each_write(backend):
    store, stamps = await backend.catalog.create("t", "site", [], {}), []
    for write in (store.manifest, store.revise, lambda: store.change_note("kind", "name", lambda _: 1)):
        await write()
        stamps.append((await backend.catalog.stamps())["t"])
    assert len(set(stamps)) == 3
