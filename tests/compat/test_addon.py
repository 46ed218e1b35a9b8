"""Spiders that know nothing of syndscrapy, run under the add-on."""

import asyncio
import gzip
import json
import logging
from datetime import date
from pathlib import Path

import pytest
from scrapy import FormRequest, Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.dupefilters import BaseDupeFilter
from scrapy.exceptions import CloseSpider
from scrapy.settings import Settings
from scrapy.spiders import CrawlSpider, Rule, SitemapSpider
from web import FORBIDDEN, OTHER, answer, ladder, linking, moved, robots, sequence, until

import syndscrapy.signals
from syndscrapy import Addon, Page
from syndscrapy.errors import UsageError
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.spiders import SiteSpider

STOCK_HANDLER = "scrapy.core.downloader.handlers._aiohttp.AiohttpDownloadHandler"
WITH_ADDON = {"ADDONS": {Addon: 100}, "SYNDSCRAPY_CRAWL_ID": "t"}


def run(spider, *urls, base=WITH_ADDON, arguments=(), **settings):
    """Returns the spider, with the items of this run as `scraped`."""
    quiet = {"TWISTED_REACTOR_ENABLED": False, "REMOTE_CONTROL_ENABLED": False, "HTTPPROXY_ENABLED": False}
    crawler, scraped = Crawler(spider, quiet | base | settings), []

    def keep(item):
        scraped.append(item)

    crawler.signals.connect(keep, signals.item_scraped)
    asyncio.run(asyncio.wait_for(crawler.crawl_async(start_urls=list(urls), **dict(arguments)), 100))
    crawler.spider.scraped = scraped
    return crawler.spider


def stored(crawl_id="t"):
    return asyncio.run(ResumableCrawler().get(crawl_id))


def titles(items):
    return sorted(item["title"] for item in items)


class Titles(Spider):
    name = "titles"

    async def start(self):
        for url in self.start_urls:
            yield Request(url, errback=self.failed)

    def parse(self, response):
        yield {"title": response.css("title::text").get()}
        yield from response.follow_all(css="a", errback=self.failed)

    def failed(self, failure):
        yield {"title": type(failure.value).__name__}


def test_a_crawl_spider_resumes_with_its_rules(site, caplog):
    class Rules(CrawlSpider):
        name, rules = "rules", [Rule(callback="page", follow=True, cb_kwargs={"rule": "all"})]

        def page(self, response, rule):
            yield {"title": response.css("title::text").get(), "by": [rule, response.meta["link_text"]]}

    web = site(ladder(30))
    assert len(run(Rules, web / "", CLOSESPIDER_ITEMCOUNT=5).scraped) < 30
    run(Rules, web / "")
    assert titles(stored().items) == sorted(web.pages) and stored().completed
    assert all(item["by"] == ["all", "link"] for item in stored().items) and "cannot be stored" not in caplog.text


def test_a_sitemap_spider_reads_a_packed_sitemap(site):
    class Listed(SitemapSpider):
        name, parse = "listed", lambda self, response: [{"title": response.css("title::text").get()}]

    web = site(ladder(3))
    urls = "".join(f"<url><loc>{web.origin}{path}</loc></url>" for path in web.pages)
    web.pages["/map.xml.gz"] = answer(gzip.compress(f"<urlset>{urls}</urlset>".encode()), kind="application/gzip")
    web.pages["/robots.txt"] = robots(f"Sitemap: {web / 'map.xml.gz'}")
    run(Listed, arguments={"sitemap_urls": [web / "robots.txt"]})
    assert titles(stored().items) == ["/", "/1", "/2"]


def test_priorities_forms_and_repeats_keep_their_meaning_over_a_resume(site):
    class Forms(Spider):
        name = "forms"

        def parse(self, response):
            yield Request(response.urljoin("/low"), self.echo, priority=-1)
            yield FormRequest(response.urljoin("/form"), self.echo, formdata={"q": "é"}, priority=5)
            for _ in range(2):
                yield Request(response.urljoin("/once"), self.echo, priority=2)
                yield Request(response.urljoin("/twice"), self.echo, priority=1, dont_filter=True)
            raise CloseSpider

        def echo(self, response):
            yield {"body": response.text}

    web = site({"*": lambda visit: answer(visit.body)})
    for _ in range(2):
        run(Forms, web / "", CONCURRENT_REQUESTS=1)
    assert web.asked == ["/", "/form", "/once", "/twice", "/twice", "/low"]
    assert next(iter(stored().items)) == {"body": "q=%C3%A9"}


def test_redirects_retries_and_refusals_reach_the_spider(site):
    inner = site(address=FORBIDDEN)
    links = ("/old", "/flaky", "/missing", "/private", "/out", "/home", "data:,x", "ftp://127.0.0.1/")
    pages = {"/": linking("home", *links), "/old": moved("/new"), "/new": linking("new"), "/out": moved(inner / "")}
    pages |= {"/flaky": sequence(answer(status=500), linking("flaky")), "/home": moved("/")}
    run(Titles, site(pages | {"/robots.txt": robots("User-agent: *\nDisallow: /private")}) / "")
    refusals = ["EgressDeniedError"] * 3 + ["HttpError", "RobotsDeniedError"]
    assert titles(stored().items) == [*refusals, "flaky", "home", "new"] and inner.sockets == []


def test_a_request_that_cannot_be_stored_runs_with_one_warning(site, caplog):
    class Holding(Titles):
        def parse(self, response):
            yield {"title": response.css("title::text").get()}
            yield from response.follow_all(css="a", meta={"session": object()})

    web = site(ladder(7))
    run(Holding, web / "")
    assert titles(stored().items) == sorted(web.asked) == sorted(web.pages)
    (warning,) = [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]
    assert "'titles'" in warning and "meta['session']" in warning and "use text, numbers" in warning


def test_a_nightly_spider_gets_a_crawl_for_each_day(site, tmp_path):
    web, today = site(ladder(1)), f"titles-{date.today()}"
    settings = {"SYNDSCRAPY_CRAWL_ID": "{spider}-{date}", "FEEDS": {"out.json": {"format": "json", "overwrite": True}}}
    run(Titles, web / "", **settings)
    with pytest.raises(UsageError, match=r"is complete.*\{date\}"):
        run(Titles, web / "", **settings)
    assert json.loads(Path("out.json").read_text()) == list(stored(today).items) == [{"title": "/"}]
    with pytest.raises(UsageError, match=r"belongs to the spider 'titles'; put \{spider\}"):
        run(type("Other", (Titles,), {"name": "other"}), web / "", SYNDSCRAPY_CRAWL_ID=today)


class Shouting:
    def process_item(self, item):
        if isinstance(item, Page):
            return {"title": "a page, transformed"}
        if item["title"] == "/1":
            raise ValueError("a bug")
        return {"title": item["title"] + "!"}


class Adapted(SiteSpider):
    def parse_page(self, response, page):
        yield {"title": page.title}


@pytest.mark.parametrize("spider", [Titles, Adapted])
def test_items_are_stored_as_the_pipelines_leave_them(site, spider):
    run(spider, site(ladder(3)) / "", ITEM_PIPELINES={Shouting: 100})
    assert titles(stored().items) == ["/!", "/2!"]
    assert [page.error.message for page in stored().pages if page.error] == ["ValueError: a bug"]


def test_the_users_own_retry_middleware_and_filter_are_used(site):
    class Stubborn(RetryMiddleware):
        pass

    class Twice(Titles):
        def parse(self, response):
            yield from [] if response.url.endswith("a") else response.follow_all(css="a")

    web = site({"/": linking("home", "/a", "/a"), "/a": sequence(answer(status=404), linking("a"))})
    middlewares = {"scrapy.downloadermiddlewares.retry.RetryMiddleware": None, Stubborn: 550}
    run(Twice, web / "", DOWNLOADER_MIDDLEWARES=middlewares, RETRY_HTTP_CODES=[404], DUPEFILTER_CLASS=BaseDupeFilter)
    assert web.asked == ["/", "/a", "/a", "/a"] and stored().stats.done == 3


def test_a_request_made_by_a_signal_handler_replaces_nothing(site):
    class Eager(Titles):
        async def start(self):
            self.crawler.signals.connect(self.received, signals.response_received)
            yield Request(self.start_urls[0])

        def received(self, response):
            if response.url.endswith("/"):
                self.crawler.engine.crawl(response.follow("/extra"))

    run(Eager, site({"/": linking("home"), "/extra": linking("extra")}) / "")
    assert (titles(stored().items), stored().stats.done) == (["extra", "home"], 2)


def test_spider_attributes_and_a_request_exempt_from_robots(site):
    class Own(Titles):
        user_agent = "lamps/1.0"

        async def start(self):
            yield Request(self.start_urls[0], meta={"dont_obey_robotstxt": True})

    web = site({"/robots.txt": robots("User-agent: lamps\nDisallow: /"), "/": linking("home", "/a")})
    assert titles(run(Own, web / "").scraped) == ["RobotsDeniedError", "home"]
    assert {visit.headers["user-agent"] for visit in web.visits} == {"lamps/1.0"}


def test_another_download_handler_keeps_compression_and_proxies(site):
    class Proxied(Titles):
        async def start(self):
            yield Request(self.start_urls[0])
            yield Request(self.start_urls[0] + "far", meta={"proxy": proxy.origin.replace("//", "//me:pw@")})

    web = site({"/": answer(gzip.compress(b"<title>packed</title>"), Content_Encoding="gzip")})
    proxy = site({"*": lambda visit: linking(visit.headers["proxy-authorization"])}, address=OTHER)
    run(Proxied, web / "", DOWNLOAD_HANDLERS={"http": STOCK_HANDLER}, HTTPPROXY_ENABLED=True, ROBOTSTXT_OBEY=False)
    assert titles(stored().items) == ["Basic bWU6cHc=", "packed"]
    with pytest.raises(UsageError, match="would not use it"):
        run(Titles, DOWNLOAD_HANDLERS={"http": STOCK_HANDLER}, SYNDSCRAPY_PROXY=proxy.origin, SYNDSCRAPY_CRAWL_ID="u")


def test_a_scheme_with_the_users_own_handler_is_fetched(tmp_path):
    (tmp_path / "a.html").write_text("<title>local</title>")
    handlers = {"file": "scrapy.core.downloader.handlers.file.FileDownloadHandler"}
    assert titles(run(Titles, (tmp_path / "a.html").as_uri(), DOWNLOAD_HANDLERS=handlers).scraped) == ["local"]


def test_counters_and_signals(site):
    class Listening(Titles):
        async def start(self):
            self.crawler.signals.connect(self.on_page, syndscrapy.signals.page_stored)
            yield Request(self.start_urls[0])

        def on_page(self, page):
            heard.append(page.url)

    heard, web = [], site(ladder(3))
    stats = run(Listening, web / "").crawler.stats
    assert sorted(heard) == [web.origin + path for path in web.pages]
    assert [stats.get_value(name) for name in ("syndscrapy/pages/ok", "scheduler/dequeued")] == [3, 3]


def test_explicit_settings_stay_as_they_are():
    mine = {"SCHEDULER": "my.Scheduler", "CONCURRENT_REQUESTS": 3, "TELNETCONSOLE_ENABLED": True, "URLLENGTH_LIMIT": 9}
    mine |= {"DOWNLOADER_MIDDLEWARES": {"my.Middleware": 1}, "ITEM_PIPELINES": {"my.Pipeline": 1}}
    settings = Settings(mine)
    Addon().update_settings(settings)
    assert {name: settings.copy_to_dict()[name] for name in mine} == mine


@pytest.mark.parametrize(
    "alone",
    [
        {"DOWNLOADER_MIDDLEWARES": {"syndscrapy.middlewares.egress.EgressMiddleware": 60}},
        {"DOWNLOAD_HANDLERS": {"http": "syndscrapy.transport.handler.GuardedHandler"}},
    ],
)
def test_the_egress_guard_works_alone(site, alone):
    inner = site(ladder(1))  # on 127.0.0.1, which this test does not allow
    links = (inner / "", f"http://localhost:{inner.port}/name", "/out")
    web = site({"/": linking("home", *links), "/out": moved(f"http://localhost:{inner.port}/hop")}, address=OTHER)
    spider = run(Titles, web / "", base=alone, SYNDSCRAPY_ALLOW_NETWORK=OTHER)
    assert titles(spider.scraped) == ["EgressDeniedError"] * 3 + ["home"]
    assert inner.sockets == [] and list(Path().iterdir()) == []


def test_the_robots_middleware_works_alone(site):
    web = site(ladder(7) | {"/robots.txt": robots("User-agent: *\nDisallow: /2")})
    alone = {"DOWNLOADER_MIDDLEWARES": {"syndscrapy.middlewares.robots.RobotsMiddleware": 100}}
    assert titles(run(Titles, web / "", web / "2?again", base=alone).scraped)[-2:] == ["RobotsDeniedError"] * 2
    assert sorted(web.asked) == ["/", "/1", "/3", "/4"]


def test_the_retry_and_pacing_middlewares_work_alone(site):
    web = site({"/": sequence(answer(status=503, Retry_After=1), linking("home"))})
    middlewares = {"syndscrapy.middlewares.retry.RetryMiddleware": 550, RetryMiddleware: None}
    middlewares["syndscrapy.middlewares.pacing.PacingMiddleware"] = 9999
    assert titles(run(Titles, web / "", base={"DOWNLOADER_MIDDLEWARES": middlewares}).scraped) == ["home"]
    assert web.visits[1].time - web.visits[0].time >= 1


def test_the_scheduler_works_alone(site):
    web = site(ladder(3) | {"/2": moved("/missing")})
    run(Titles, web / "", base={"SCHEDULER": "syndscrapy.scheduling.scheduler.Scheduler"}, SYNDSCRAPY_CRAWL_ID="t")
    assert titles(stored().items) == ["/", "/1", "HttpError"]
    assert sorted(page.status for page in stored().pages) == [200, 200, 404]


KILLED = """
import scrapy

class Killed(scrapy.Spider):
    name = "killed"

    async def start(self):
        yield {"title": "start"}
        yield scrapy.Request(self.url, cb_kwargs={"trail": ()})

    def parse(self, response, trail=()):
        yield {"title": response.css("title::text").get(), "depth": len(trail)}
        yield from response.follow_all(css="a", cb_kwargs={"trail": (*trail, response.url)})
"""


def test_each_item_is_stored_once_across_kills(shell, site):
    web = site(ladder(63, 0.02))
    Path("killed.py").write_text(KILLED)
    settings = ("-s", 'ADDONS={"syndscrapy.Addon": 100}', "-s", "SYNDSCRAPY_CRAWL_ID=t")
    command = ("runspider", "killed.py", "-a", f"url={web / ''}", *settings)
    for count in (10, 35):
        process = shell.start(*command, module="scrapy")
        until(lambda count=count: len(web.asked) >= count)
        process.kill()
        process.wait()
    shell(*command, module="scrapy")
    assert titles(stored().items) == [*sorted(web.pages), "start"]
    assert sum(item.get("depth") == 5 for item in stored().items) == 32
    log = shell(*command, module="scrapy", status=1).stderr
    assert "is complete" in log and "Traceback" not in log


@pytest.mark.parametrize("command", [["fetch"], ["shell", "-c", "response.text"]])
def test_trying_a_url_out_leaves_no_crawl(shell, site, command):
    settings = ("-s", 'ADDONS={"syndscrapy.Addon": 100}', "-s", "SYNDSCRAPY_CRAWL_ID=t")
    assert "<title>/</title>" in shell(*command, site(ladder(1)) / "", *settings, module="scrapy").stdout
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(("second", "is_mixed"), [("lamps", False), ("chairs", True)])
def test_a_resume_with_other_arguments_is_warned_of(site, caplog, second, is_mixed):
    web = site(ladder(4))
    run(Titles, web / "", arguments={"category": "lamps", "_job": "1"}, SYNDSCRAPY_MAX_PAGES=1)
    run(Titles, web / "", arguments={"category": second, "_job": "2"}, SYNDSCRAPY_MAX_PAGES=9)
    assert ("began with another value of category," in caplog.text) == is_mixed and "_job" not in caplog.text


def test_a_proxy_in_the_environment_is_not_dropped_in_silence(site, caplog, monkeypatch):
    web, proxy = site(ladder(1)), site()
    monkeypatch.setenv("http_proxy", proxy.origin)
    assert titles(run(Titles, web / "", HTTPPROXY_ENABLED=True).scraped) == ["/"]
    assert "$http_proxy is ignored, so requests go direct" in caplog.text and not proxy.sockets


def test_a_value_that_requests_fill_together_is_warned_of(site, caplog):
    class Parts(Spider):
        name = "parts"

        def parse(self, response):
            together, fixed = [], ["read only"]
            for link in response.css("a"):
                yield response.follow(link, self.part, cb_kwargs={"together": together, "fixed": fixed, "own": []})

        def part(self, response, together, fixed, own):
            together.append(response.url)
            own.append(response.url)

    run(Parts, site(ladder(3)) / "")
    (warning,) = [message for message in caplog.messages if "gave several requests" in message]
    assert "Spider 'parts' gave several requests the same cb_kwargs['together']" in warning
