"""Whatever befalls the browser costs at most one page."""

import asyncio
import os
import signal
import sys

import pytest
from apps import app, whole
from web import answer, until

from syndscrapy import CrawlConfig
from syndscrapy.errors import BrowserError
from syndscrapy.runtime import LocalCrawler

CALL = "fetch('/api').then(() => show(prose))"


def test_a_page_that_spins_fails_alone(site, crawl, browsers):
    web = site({"/spin": app("for (;;);"), "/app": app("show(prose)")})
    result = crawl(web / "spin", web / "app", render="auto", timeout=6, browser_tabs=1)
    assert (result["/spin"].cause, result["/spin"].title, result["/app"].title) == ("timeout", None, "shown")
    until(lambda: not browsers())


def test_a_crashed_tab_a_killed_browser_and_a_killed_driver_are_survived(site, crawl, browsers):
    victims = [
        lambda line: "--type=renderer" in line,
        lambda line: "--remote-debugging-pipe" in line and "--type=" not in line,
        lambda line: False,
        lambda line: "run-driver" in line,
    ]

    def api(_):
        is_victim = victims.pop(0) if victims else lambda line: False
        for pid in [pid for pid, line in browsers().items() if is_victim(line)]:
            os.kill(pid, signal.SIGKILL)
        return answer()

    web = site({"*": app(CALL), "/api": api, "/robots.txt": answer(status=404)})
    result = crawl(web / "a", web / "b", web / "c", render="auto", concurrency=1)
    assert [(page.error and page.error.code, page.title) for page in result.pages] == [
        ("render_failed", None),
        (None, "shown"),
        (None, "shown"),
    ]
    until(lambda: not browsers())


def test_a_killed_crawler_leaves_no_browser(site, shell, browsers):
    web = site({"/": app("fetch('/api'); setTimeout(() => { for (;;); }, 100)")})
    process = shell.start("scrape", web / "", "--browser")
    until(lambda: "/api" in web.asked)
    assert browsers()
    process.kill()
    until(lambda: not browsers())


def test_a_browser_that_cannot_start_loses_no_page(site, crawl, tmp_path):
    broken = tmp_path / "browser"
    broken.write_text("#!/bin/sh\necho 'No usable sandbox!' >&2; exit 1")
    broken.chmod(0o755)
    web = site({"/": whole("home", "/app"), "/app": app("show(prose)")})
    with pytest.raises(BrowserError, match="--browser-no-sandbox"):
        crawl(web / "", render="auto", browser_path=broken, browser_no_sandbox=False)
    assert crawl.resume(browser_path="chromium", browser_no_sandbox=True).titles == ["home", "shown"]


def test_what_is_missing_is_named_before_any_request(site, crawl, monkeypatch):
    web = site({"/": whole("home")})
    with pytest.raises(BrowserError, match="/nowhere/chromium"):
        crawl(web / "", render="auto", browser_path="/nowhere/chromium")
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(BrowserError, match=r"pip install '\.\[browser\]'"):
        crawl.resume()
    assert web.visits == []


async def test_a_scrape_that_is_cancelled_during_the_launch_leaves_no_browser(site, browsers):
    scrape = asyncio.ensure_future(LocalCrawler(CrawlConfig(render="auto")).scrape(site({"/": app("for (;;);")}) / ""))
    await asyncio.to_thread(until, browsers)
    scrape.cancel()
    await asyncio.wait([scrape])
    await asyncio.to_thread(until, lambda: not browsers())


def test_an_event_loop_that_ends_during_a_render_leaves_no_browser(site, browsers):
    web = site({"/": app("fetch('/api')")})

    async def abandon():
        scrape = asyncio.ensure_future(LocalCrawler(CrawlConfig(render="auto", wait_ms=60_000)).scrape(web / ""))
        await asyncio.to_thread(until, lambda: "/api" in web.asked)
        assert not scrape.done()

    asyncio.run(abandon())
    until(lambda: not browsers())
