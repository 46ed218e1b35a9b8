"""What scheduling/engine.py assumes of Scrapy. If this fails after an upgrade, leases may be settled too early."""

import asyncio

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from web import linking, moved

from syndscrapy import Addon
from syndscrapy.scheduling import engine


async def test_a_request_is_in_progress_until_its_output_is_handled(site):
    web, seen = site({"/": moved("/new"), "/new": linking("new")}), []

    class Probe(Spider):
        name, latest = "probe", None

        async def start(self):
            yield Request(web / "")

        async def parse(self, response):
            await asyncio.sleep(0.05)
            yield {}

    def look(moment):
        if request := crawler.spider.latest:
            running = crawler.engine
            seen.append((moment, request in engine.in_progress(running), engine.is_between_stages(running, request)))

    def downloading(request):
        if request.url in (web / "", web / "new"):
            crawler.spider.latest = request
            look("downloading")

    crawler = Crawler(Probe, {"ADDONS": {Addon: 1}, "TWISTED_REACTOR_ENABLED": False})
    crawler.signals.connect(downloading, signals.request_reached_downloader)
    moments = {"replaced": signals.request_scheduled, "item": signals.item_scraped, "idle": signals.spider_idle}
    receivers = {signal: lambda moment=moment: look(moment) for moment, signal in moments.items()}
    for signal, receiver in receivers.items():
        crawler.signals.connect(receiver, signal)
    await crawler.crawl_async()
    assert seen == [
        ("downloading", True, False),
        ("replaced", True, True),
        ("downloading", True, False),
        ("item", True, False),
        ("idle", False, False),
    ]
