"""What real Scrapy projects bring: batching pipelines, monitors of stats, media pipelines and bugs."""

import asyncio
from pathlib import Path

from scrapy import Spider
from scrapy.crawler import Crawler
from web import answer, ladder, linking, until

from syndscrapy import Addon
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.store import open_catalog
from syndscrapy.store.notes import unclosed_runs

SETTINGS = {"ADDONS": {Addon: 100}, "SYNDSCRAPY_CRAWL_ID": "t", "TWISTED_REACTOR_ENABLED": False}


class Titles(Spider):
    name, broken = "titles", None

    def parse(self, response):
        yield from response.follow_all(css="a")
        if (title := response.css("title::text").get()) == self.broken:
            raise KeyError("a bug")
        yield {"title": title, "file_urls": [response.urljoin(url) for url in response.css("img::attr(src)").getall()]}


def run(url, settings=(), **arguments):
    crawler = Crawler(Titles, SETTINGS | dict(settings))
    asyncio.run(asyncio.wait_for(crawler.crawl_async(start_urls=[url], **arguments), 100))
    return crawler.stats.get_stats()


def stored():
    return asyncio.run(ResumableCrawler().get("t"))


def test_a_mended_callback_repeats_only_its_page_and_the_stats_cover_both_runs(site):
    web = site(ladder(6))
    first = run(web / "1", broken="/4")
    assert first["spider_exceptions/KeyError"] == 1
    web.visits.clear()
    second = run(web / "1", {"SYNDSCRAPY_RETRY_FAILED": "1"})
    assert web.asked == ["/4"] and stored().stats.spider_errors == 0
    assert second["item_scraped_count"] == stored().stats.items == first["item_scraped_count"] + 1
    assert second["syndscrapy/pages/ok"] == first["syndscrapy/pages/ok"] + 1
    assert "spider_exceptions/KeyError" not in second


def test_another_scheduler_is_warned_of(site, caplog):
    run(site(ladder(1)) / "", {"SCHEDULER": "scrapy.core.scheduler.Scheduler"})
    assert "SCHEDULER is scrapy.core.scheduler.Scheduler, so syndscrapy stores nothing" in caplog.text


def test_a_file_that_is_too_large_is_in_the_summary(site, shell):
    web = site({"/": linking("home", extra="<img src=/big.png>"), "/big.png": answer("x" * 2000, kind="image/png")})
    pipelines = {"scrapy.pipelines.files.FilesPipeline": 1}
    run(web / "", {"ITEM_PIPELINES": pipelines, "FILES_STORE": "files", "DOWNLOAD_MAXSIZE": 1000})
    (line,) = shell.json("status", "t")["incomplete"]
    assert f"{web / 'big.png'}: the body is over 1,000 bytes" in line and "DOWNLOAD_MAXSIZE" in line


BATCHING = """
import scrapy

class Batches:
    rows = []

    def process_item(self, item):
        self.rows.append(item["title"])
        return item

    replay_item = process_item

    def close_spider(self):
        with open("written.txt", "a") as file:
            print(*self.rows, file=file)

class Titles(scrapy.Spider):
    name = "titles"
    custom_settings = {"ITEM_PIPELINES": {Batches: 1}, "ADDONS": {"syndscrapy.Addon": 100}, "SYNDSCRAPY_CRAWL_ID": "t"}

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"title": response.css("title::text").get()}
        yield from response.follow_all(css="a")
"""


def test_a_pipeline_that_writes_in_batches_loses_no_row_to_a_kill(site, shell):
    web = site(ladder(30, 0.1))
    Path("titles.py").write_text(BATCHING)
    command = ("runspider", "titles.py", "-a", f"url={web / ''}", "-s", "CONCURRENT_REQUESTS=2")
    process = shell.start(*command, module="scrapy")
    until(lambda: len(web.asked) >= 8)
    process.kill()
    process.wait()
    shell(*command, module="scrapy")
    assert sorted(Path("written.txt").read_text().split()) == sorted(web.pages)
    shell(*command, "-s", "SYNDSCRAPY_RETRY_FAILED=1", module="scrapy")  # a run that closed is not replayed
    assert len(Path("written.txt").read_text().split()) == len(web.pages)
    assert list(Path(".syndscrapy").glob("*-lock+replay*")) == []


class Buffer:
    def __init__(self):
        self.rows, self.written = [], []

    def process_item(self, item):
        self.rows.append(item["title"])
        return item

    replay_item = process_item

    def close_spider(self):
        if self.written is None:
            raise OSError("its database is down")
        self.written += self.rows


def buffering(written):
    (pipeline := Buffer()).written = written
    return SETTINGS | {"ITEM_PIPELINES": {lambda: pipeline: 1}}


def test_a_last_batch_that_fails_is_reported_and_replayed(site):
    web, written = site(ladder(5)), []
    run(web / "", buffering(None))
    assert ["did not close" in line for line in stored().incomplete] == [True]
    run(web / "", buffering(written))
    assert set(written) == set(web.pages) and stored().incomplete == []


async def test_a_run_waits_for_the_lock_that_outlives_a_killed_one(site):
    web, written = site(ladder(5)), []
    await Crawler(Titles, buffering(None)).crawl_async(start_urls=[web / ""])
    async with await open_catalog().open("t") as store:
        (killed,) = await unclosed_runs(store)
        async with store.lock(f"replay {killed}", is_temporary=True):
            running = asyncio.ensure_future(Crawler(Titles, buffering(written)).crawl_async(start_urls=[web / ""]))
            await asyncio.wait([running], timeout=2)
        await running
        assert set(written) == set(web.pages) and await unclosed_runs(store) == {}
