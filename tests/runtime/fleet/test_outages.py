"""While a fleet's server is down, answers are refusals and not half-truths, and a watch waits."""

import asyncio
from contextlib import contextmanager

import pytest
from serving import Api
from web import linking, until

from syndscrapy.runtime.daemon.watching import Watch
from syndscrapy.runtime.operations import listing
from syndscrapy.store import open_catalog


@contextmanager
def down(server):
    server.kill()
    try:
        yield
    finally:
        server.start()


@pytest.fixture
def api(daemons):
    yield (api := Api(works=False))
    api.stop()


def test_a_resume_that_is_refused_leaves_the_crawl_paused(api, daemons, site):
    api("POST", (crawl := api.submit(site({}))) + "/pause")
    with down(daemons[0]):
        api.refusal("POST", crawl + "/resume", status=503)
        assert api.get(crawl)["state"] == "paused"
    assert api.client.post(crawl + "/resume").json()["state"] == "active"


def test_an_outage_in_the_middle_of_a_list_refuses_it(api, daemons, site, monkeypatch):
    for _ in range(2):
        api.submit(site({}))
    read = listing.read_status

    async def read_then_lose_the_server(store):
        status = await read(store)
        daemons[1].kill()
        return status

    monkeypatch.setattr(listing, "read_status", read_then_lose_the_server)
    try:
        assert "PostgreSQL cannot be reached" in api.refusal("GET", "/v1/crawls", status=503)["message"]
    finally:
        daemons[1].start()


def test_a_watch_outlives_a_restart_of_postgres(daemons, crawl, site, caplog):
    web, seen = site({"/": linking("before")}), []
    crawl(web / "", recrawl_interval=1, min_recrawl_interval=1, max_recrawl_interval=1, sitemap_discovery=False)

    earlier = len(web.visits)

    def restart():
        until(lambda: len(web.visits) > earlier)
        with down(daemons[1]):
            until(lambda: "waiting for it" in caplog.text)
            web.pages["/"] = linking("after")
        until(lambda: seen)

    async def watch():
        running = asyncio.create_task((daemon := Watch(open_catalog(), "t", seen.append)).run())
        try:
            await asyncio.to_thread(restart)
        finally:
            daemon.stop()
            await running

    asyncio.run(watch())
    assert [change.change for change in seen] == ["semantic_changed"]
