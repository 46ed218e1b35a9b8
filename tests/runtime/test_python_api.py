import asyncio
import logging
import signal
import threading
from pathlib import Path

import pytest
from web import FORBIDDEN, answer, ladder, linking, robots, until

import syndscrapy
from syndscrapy import CrawlConfig, SyndscrapyError
from syndscrapy.errors import FetchError, OptionError, UnknownCrawlError
from syndscrapy.runtime import LocalCrawler, ResumableCrawler
from syndscrapy.spiders import SiteSpider


class Titles(SiteSpider):
    name, label = "titles", None

    def parse_page(self, response, page):
        yield {self.label: page.title}


async def test_scrapes_run_together_and_store_nothing(site):
    web, crawler = site(ladder(3)), LocalCrawler(CrawlConfig(include_content=True))
    pages = await asyncio.gather(
        crawler.scrape(web / "1"), crawler.scrape(web / "2", include_content=False), crawler.scrape(web / "missing")
    )
    assert [(page.title, page.outcome) for page in pages] == [("/1", "ok"), ("/2", "ok"), (None, "http_error")]
    assert pages[0].content.startswith("<title>/1</title>") and pages[1].content is None
    assert list(Path().iterdir()) == []


async def test_a_url_that_is_never_requested_is_an_error(site):
    inner, web = (
        site(address=FORBIDDEN),
        site({"/robots.txt": robots("User-agent: *\nDisallow: /x"), "/": linking("a")}),
    )
    with pytest.raises(FetchError, match="not a public address") as refusal:
        await LocalCrawler().scrape(inner / "")
    assert refusal.value.code == "egress_denied"
    statuses = []
    with pytest.raises(FetchError, match=r"/x: .*robots\.txt forbids it"):
        async for page in LocalCrawler().stream([web / "missing", web / "x", web / ""]):
            statuses.append(page.status)
    assert sorted(statuses) == [200, 404]
    with pytest.raises(FetchError, match="HTTP 503"):
        await LocalCrawler().scrape(site({"*": answer(status=503)}) / "", retries=0)
    with pytest.raises(FetchError, match=r"fetched no seed.*not a public address"):
        await ResumableCrawler().start(inner / "")


async def test_a_run_gives_its_pages_and_items_and_can_be_extended(site):
    web, crawler = site(ladder(9)), ResumableCrawler(state_dir="state")
    run = await crawler.start(web / "", max_pages=4, spider=Titles, arguments={"label": "is"})
    assert (run.completed, run.stats.done, len(run.incomplete)) == (True, 4, 1)
    run = await crawler.resume(run.crawl_id, max_pages=99, spider=Titles)
    assert sorted([page.title async for page in run.pages]) == sorted(web.asked) == sorted(web.pages)
    assert sorted(item["is"] for item in run.items) == sorted(web.pages)
    assert await crawler.crawl_ids() == [run.crawl_id] and await crawler.get(run.crawl_id) == run


async def test_cancelling_leaves_a_crawl_to_resume(site):
    web, crawler = site(ladder(30, 0.02)), ResumableCrawler()
    task = asyncio.create_task(crawler.start([web / ""], crawl_id="t"))
    await asyncio.to_thread(until, lambda: len(web.asked) > 3)
    for _ in range(2):
        task.cancel()
        await asyncio.sleep(0)
    with pytest.raises(asyncio.CancelledError):
        await task
    stopped = await crawler.get("t")
    assert (stopped.state, stopped.running, stopped.stats.done) == ("active", False, len(web.asked))
    assert (await crawler.resume("t")).completed and sorted(web.asked) == sorted(web.pages)
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_cancelled_scrape_does_not_wait_for_its_answer(site):
    released = threading.Event()
    web = site({"/": lambda _: released.wait(60) and linking("late")})
    task = asyncio.create_task(LocalCrawler().scrape(web / "", timeout=100))
    await asyncio.to_thread(until, lambda: web.asked)
    task.cancel()
    await asyncio.wait([task], timeout=50)
    was_cancelled = task.cancelled()
    released.set()
    assert was_cancelled and web.asked == ["/"]


async def test_a_stream_yields_during_the_crawl_and_ends_with_its_reader(site):
    web, crawler = site(ladder(30, 0.02)), ResumableCrawler()
    pages = crawler.stream(web / "", crawl_id="t")
    assert (await anext(pages)).title == "/"
    await pages.aclose()
    assert len(web.asked) < 30 and not (await crawler.get("t")).running
    titles = [page.title async for page in crawler.stream(web / "", crawl_id="t")]
    assert sorted(titles) == sorted(web.asked) == sorted(web.pages)


async def test_blocking_calls_work_inside_a_running_loop_and_install_nothing(site):
    def handlers():
        return signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), list(logging.root.handlers)

    seen, before = [], handlers()
    web = site({"*": lambda _: seen.append(handlers()) or linking("home")})
    assert syndscrapy.scrape(web / "").title == "home"
    assert [page.title for page in syndscrapy.crawl(web / "", spider=Titles).pages] == ["home"]
    assert seen and all(during == before for during in seen)


def test_blocking_calls_share_a_hosts_pace(site):
    web = site({"*": linking("home")})
    for _ in range(2):
        syndscrapy.scrape(web / "", delay=0.4, ignore_robots=True)
    assert web.visits[1].time - web.visits[0].time > 0.2


async def test_mistakes_are_named():
    with pytest.raises(OptionError, match="did you mean max_pages"):
        await ResumableCrawler().start("http://127.0.0.1:9/", max_page=1)
    with pytest.raises(UnknownCrawlError):
        await ResumableCrawler().resume("nothing")
    for urls in ([], None, [b"x"], "ftp://127.0.0.1/"):
        with pytest.raises(SyndscrapyError):
            await ResumableCrawler().start(urls)


LEAVING = """
import asyncio, sys, syndscrapy
from syndscrapy.runtime import ResumableCrawler

async def leave_a_stream():
    async for page in ResumableCrawler().stream(sys.argv[1], crawl_id="t"):
        if page.depth == 2:
            break

async def leave_a_task():
    main.task = asyncio.create_task(ResumableCrawler().start(sys.argv[1], crawl_id="t"))
    async for page in ResumableCrawler().stream(sys.argv[1] + "29", crawl_id="other", max_depth=0):
        pass

for main in (leave_a_stream, leave_a_task):
    asyncio.run(main())
print(syndscrapy.crawl(sys.argv[1], crawl_id="t").stats.done)
"""


def test_a_program_that_walks_away_from_a_crawl_ends_in_silence(shell, site):
    done = shell("-c", LEAVING, site(ladder(60, 0.02)) / "", module=None)
    assert (done.stdout, done.stderr) == ("60\n", "")


def test_ctrl_c_stops_a_blocking_crawl_cleanly(shell, site):
    web = site(ladder(60, 0.05))
    process = shell.start("-c", f"import syndscrapy; syndscrapy.crawl({web / ''!r}, crawl_id='t')", module=None)
    until(lambda: len(web.asked) > 3)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    assert syndscrapy.crawl(web / "", crawl_id="t", per_host_concurrency=30).completed
    assert sorted(web.asked) == sorted(web.pages)


@pytest.mark.parametrize("config", [{"delay": 1}, "http://127.0.0.1/second"])
def test_a_config_of_the_wrong_type_is_a_usage_error(config):
    with pytest.raises(SyndscrapyError, match=f"config must be a CrawlConfig, not {type(config).__name__}"):
        syndscrapy.crawl("http://127.0.0.1/", config)
