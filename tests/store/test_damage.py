"""Damaged values are named with their fix, and never given out as sound."""

from dataclasses import replace
from hashlib import sha256

import pytest
from leasing import entries, fetched, records, take

from syndscrapy.errors import StoreError
from syndscrapy.frontier.base import Observation
from syndscrapy.policy.urls import url_key
from syndscrapy.records import Change
from syndscrapy.store.base import Note, Resource

SECOND = "url_id = (SELECT id FROM urls WHERE url = 'http://a/2')"


async def settle_all(frontier):
    resource = Resource(standing="present", first_seen=0, checked_at=0, interval=60, next_at=60)
    for lease in await take(frontier):
        seen = Observation(resource, "new", Change(url=lease.url, change="new"))
        settlement = fetched(lease, body=b"text", raw_sha256=sha256(b"text").hexdigest())
        await frontier.settle([replace(settlement, observation=seen)])


async def crawl_with_damage(backend, update):
    store, frontier = await backend.join()
    await frontier.add(entries("a/1", "a/2", "a/3"), notes=[Note("robots", "a", {})])
    await settle_all(frontier)
    (store.location.query if backend.catalog.has_workers else store.file.execute)("UPDATE " + update)
    return store, frontier


@pytest.mark.parametrize("junk", ["substr(record, 1, 50)", "'{}'"])
async def test_a_damaged_record_is_named_and_fetched_again(backend, junk):
    store, frontier = await crawl_with_damage(backend, f"pages SET record = {junk} WHERE {SECOND}")
    with pytest.raises(StoreError, match=r"record for http://a/2 of crawl 't' is damaged.*resume t --retry-failed"):
        await store.pages()
    with pytest.raises(StoreError, match="record is damaged"):
        await store.lookup(url_key("http://a/2"))
    assert await frontier.retry_failed() == 1
    await settle_all(frontier)
    assert (list(await records(store)), (await store.stats()).done) == (["a/1", "a/3", "a/2"], 3)


async def test_damaged_monitoring_state_is_named_and_replaced(backend):
    _, frontier = await crawl_with_damage(backend, f"resources SET state = '{{' WHERE {SECOND}")
    await frontier.recheck(force=True)
    with pytest.raises(StoreError, match="knows of http://a/2 is damaged"):
        await take(frontier)
    assert await frontier.retry_failed() == 1
    assert {lease.url[-1]: bool(lease.resource) for lease in await take(frontier)} == {"1": True, "2": False, "3": True}


async def test_a_damaged_body_is_left_out(backend, caplog):
    store, _ = await crawl_with_damage(backend, "bodies SET zstd = sha256")
    assert (await store.version(url_key("http://a/2"))).body is None
    assert "damaged body of http://a/2" in caplog.text


async def test_a_damaged_log_entry_hides_no_other(backend, caplog):
    store, _ = await crawl_with_damage(backend, f"changes SET change = '{{' WHERE {SECOND}")
    assert [change.url for change in await store.changes(limit=2)] == ["http://a/1", "http://a/3"]
    assert "entry 2 of a change log" in caplog.text


async def test_a_damaged_note_is_named(backend):
    store, _ = await crawl_with_damage(backend, "notes SET value = '{'")
    with pytest.raises(StoreError, match="note on robots of crawl 't' is damaged; restore"):
        await store.notes("robots")
