"""robots.txt, pace, retries, and hosts that go away."""

import asyncio
import time

import pytest
from web import HANG_UP, OTHER, answer, ladder, linking, robots, sequence

from syndscrapy.runtime.operations.opening import open_crawl
from syndscrapy.store import open_catalog


def test_robots_is_fetched_once_across_runs_and_again_after_a_day(crawl, site, monkeypatch):
    web = site(ladder(5) | {"/robots.txt": sequence(robots(""), robots("User-agent: *\nDisallow: /4"))})
    crawl(web / "", max_pages=1)
    crawl.resume(max_pages=2)
    assert [visit.path for visit in web.visits].count("/robots.txt") == 1
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 86_401)
    assert crawl.resume(max_pages=9).titles == ["/", "/1", "/2", "/3"]
    assert "robots.txt line 2: Disallow: /4" in crawl.explain(web / "4").reasons


@pytest.mark.parametrize("status", [429, 500])
def test_a_host_whose_robots_fails_waits_for_the_next_resume(crawl, site, status):
    down, up = site(ladder(3) | {"/robots.txt": answer(status=status)}), site(ladder(3), OTHER)
    result = crawl(down / "", up / "", retries=0, max_pages=6)
    assert (result.status.state, result.status.stats.done, result.status.stats.queued, down.asked) == (
        "active",
        3,
        1,
        [],
    )
    assert f"{down.origin} cannot be asked now: its robots.txt answers HTTP {status}" in result.status.incomplete
    del down.pages["/robots.txt"]
    assert crawl.resume().status.stats.done == 6


def test_robots_is_retried_within_a_run(crawl, site):
    web = site(ladder(2) | {"/robots.txt": sequence(answer(status=503), robots("User-agent: *\nDisallow: /1"))})
    assert crawl(web / "").titles == ["/"]


def test_ignoring_robots_later_fetches_what_it_forbade(crawl, site):
    web = site(ladder(3) | {"/robots.txt": robots("User-agent: *\nDisallow: /")})
    assert crawl(web / "").status.state == "failed"
    assert crawl.resume(ignore_robots=True).titles == ["/", "/1", "/2"]


def test_a_host_that_never_answered_fails_and_a_resume_tries_its_seed_again(crawl, site):
    web = site(ladder(3))
    web.stop()
    result = crawl(web / "", retries=0)
    assert (result.status.state, result["/"].error.code) == ("failed", "connection")
    web.start()
    assert crawl.resume().titles == ["/", "/1", "/2"]


@pytest.mark.parametrize("ignore_robots", [False, True])
def test_a_host_that_dies_keeps_its_urls_and_is_not_asked_for_each(crawl, site, ignore_robots):
    pages = {f"/{n}": linking(n) for n in range(40)}

    def last_words(_):
        web.pages = {"*": HANG_UP}
        return linking("home", *pages)

    web = site({"/": last_words})
    status = crawl(web / "", retries=1, ignore_robots=ignore_robots).status
    assert (status.state, status.stats.failed, status.stats.queued) == ("active", 0, 40)
    assert len(set(web.asked)) < 10
    assert crawl.resume(retries=0).status.stats.queued == 40
    web.pages = pages
    assert crawl.resume().status.stats.done == 41


def test_a_page_that_never_answers_on_a_live_host_fails_alone(crawl, site):
    result = crawl(site({"/": linking("home", "/mute"), "/mute": HANG_UP}) / "", retries=0)
    assert (result.status.state, result["/mute"].error.code) == ("completed", "connection")


def test_retries_are_counted_and_failed_pages_can_be_fetched_later(crawl, site):
    web = site(
        {"/": linking("home", "/a", "/b"), "/a": sequence(answer(status=408), linking("a")), "/b": answer(status=500)}
    )
    result = crawl(web / "", retries=1)
    assert (result.titles, result.status.stats.retries, web.asked.count("/b")) == (["a", "home"], 2, 2)
    web.pages["/b"] = linking("b")
    assert crawl.resume().titles == ["a", "home"]
    result = crawl.resume(retry_failed=True)
    assert (result.titles, len(result.pages), result.status.incomplete) == (["a", "b", "home"], 3, [])


def test_a_long_rest_ends_the_run_and_outlasts_a_resume(crawl, site):
    web = site(ladder(3) | {"/1": answer(status=429, Retry_After=7200)})
    for result in (crawl(web / "", per_host_concurrency=1, retries=0), crawl.resume()):
        assert (result.status.state, result.status.stats.queued, web.asked) == ("active", 2, ["/", "/1"])
        assert any("a rest of 7200 seconds" in line for line in result.status.incomplete)


def test_forbidden_links_use_none_of_the_hosts_turns(crawl, site):
    """With a turn each, this crawl would outlast the test's limit."""
    links = [f"/no/{n}" for n in range(600)]
    web = site({"/": linking("home", *links), "/robots.txt": robots("User-agent: *\nDisallow: /no")})
    assert crawl(web / "", delay=0.25).status.stats.skipped_by_reason == {"robots_denied": 600}


async def test_two_crawls_in_one_process_share_a_hosts_limits(site):
    web = site(ladder(4, 0.15))

    async def run(name, **options):
        async with await open_crawl(open_catalog(), [web / ""], options, name) as job:
            await job.run()

    started = time.monotonic()
    await asyncio.gather(run("one", delay=0.2), run("two", delay=0.2))
    assert web.visits[-1].time - started >= 0.2 * (len(web.visits) - 1)
    web.most_at_once = 0
    await asyncio.gather(run("three", per_host_concurrency=1), run("four", per_host_concurrency=1))
    assert web.most_at_once == 1


@pytest.mark.parametrize("robots_too", [False, True])
def test_a_site_that_goes_down_behind_a_gateway_keeps_its_urls(crawl, site, robots_too):
    pages = {f"/{n}": linking(n) for n in range(40)}

    def last_words(_):
        web.pages = {"*": answer(status=502)} | ({} if robots_too else {"/robots.txt": robots("")})
        return linking("home", *pages)

    web = site({"/": last_words})
    status = crawl(web / "", retries=0).status
    assert (status.state, status.stats.failed <= (0 if robots_too else 10)) == ("active", True)
    assert any("answers HTTP 502, even for" in line for line in status.incomplete)
    web.pages = pages
    assert crawl.resume(retry_failed=True).status.stats.done == 41


def test_a_host_that_drops_robots_and_one_page_is_not_dead_when_robots_is_ignored(crawl, site):
    web = site({"/": linking("home", "/mute", "/a"), "/a": linking("a"), "*": HANG_UP})
    result = crawl(web / "", retries=0, ignore_robots=True, per_host_concurrency=1)
    assert (result.status.state, result.titles, result["/mute"].outcome) == ("completed", ["a", "home"], "failed")


def test_a_host_that_never_answers_is_not_asked_for_each_seed(crawl, site):
    web = site({"*": HANG_UP})
    result = crawl(*(web / n for n in range(30)), retries=0, ignore_robots=True)
    assert result.status.stats.failed == 30 and len(set(web.asked)) < 6


def test_a_failure_of_robots_names_it(crawl, site):
    result = crawl(site(ladder(1) | {"/robots.txt": HANG_UP}) / "", retries=0)
    assert result["/"].error.message.startswith("its robots.txt cannot be read: ")


def test_resuming_a_failed_crawl_reads_robots_again(crawl, site):
    web = site(ladder(1) | {"/robots.txt": sequence(robots("User-agent: *\nDisallow: /"), robots(""))})
    assert (crawl(web / "").titles, crawl.resume().titles) == ([], ["/"])


@pytest.mark.parametrize("status", [429, 503])
def test_a_refusal_halves_the_rate(crawl, site, status):
    web = site(ladder(7) | {"/1": sequence(answer(status=status), linking("/1", "/3", "/4"))})
    assert len(crawl(web / "", delay=0.15, per_host_concurrency=1).titles) == 7
    later = web.visits[[visit.path for visit in web.visits].index("/1") :]
    assert later[-1].time - later[0].time >= 0.25 * (len(later) - 1)
