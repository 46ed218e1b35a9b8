"""Traps and challenge pages, in whole crawls."""

import asyncio

import pytest
from web import linking

from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.store import open_catalog


def empty_pager(visit):
    if not visit.path.startswith("/list?page="):
        return linking("missing", status=404)
    return linking("List", f"/list?page={int(visit.path.partition('=')[2]) + 1}", extra="<p>No results</p>")


@pytest.fixture
def web(site):
    story = {f"/{'x' * n}": linking("story", f"/x{'x' * n}", extra="y" * n) for n in range(1, 20)}
    return site({"/": linking("home", "/list?page=1", "/x"), "*": empty_pager} | story)


def listed(web):
    return sum(path.startswith("/list") for path in web.asked)


def test_a_trap_is_put_last_then_skipped_and_the_flag_overrides_that(crawl, web):
    status = crawl(web / "", per_host_concurrency=1).status
    assert web.asked.index("/" + "x" * 19) < 28
    assert 50 <= (before := listed(web)) < 60
    assert (status.state, status.stats.skipped_by_reason) == ("completed", {"trap": 1})
    pattern = web.origin.removeprefix("http://") + "/list?page=N (an endless pager)"
    assert f"1 URL skipped as traps, which --follow-traps overrides: {pattern}" in status.incomplete
    assert pattern in crawl.explain(web / f"list?page={before + 1}").reasons[0]

    status = crawl.resume(follow_traps=True, max_pages=150).status
    assert listed(web) > 120
    assert not any("trap" in line for line in status.incomplete)


def test_what_is_known_of_a_trap_survives_resume(crawl, web):
    crawl(web / "", max_pages=65)
    assert crawl.resume(max_pages=1000).status.stats.skipped_by_reason == {"trap": 1}
    assert listed(web) < 60


def test_pages_stored_before_a_trap_closed_are_rechecked(crawl, web):
    crawl(web / "")
    stored = len(web.asked)
    counts = asyncio.run(recrawl(open_catalog(), "t", {}, force=True)).counts
    assert (counts["unchanged"], counts["failed"]) == (stored, 0)


@pytest.mark.parametrize("status", [200, 403, 429, 503])
def test_a_challenge_is_blocked_asked_for_once_and_not_followed(crawl, site, status):
    wall = linking("Just a moment...", "/beyond", extra="<p>Checking your browser</p>", status=status)
    web = site({"/": linking("home", "/wall"), "/wall": wall})
    result = crawl(web / "")
    page = result["/wall"]
    assert (page.outcome, page.status, page.error.code, page.links) == ("blocked", status, "challenge", [])
    assert web.asked == ["/", "/wall"]
    assert any(line.startswith("1 page blocked by a test for bots") for line in result.status.incomplete)
