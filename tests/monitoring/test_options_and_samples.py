"""What the parts of monitoring keep in memory must not go stale, or leave an origin out."""

from scrapy.http import HtmlResponse
from web import OTHER, ladder, linking

from syndscrapy.monitoring import samples
from syndscrapy.monitoring.meanings import Meanings
from syndscrapy.monitoring.resources import Planner
from syndscrapy.records import Page
from syndscrapy.runtime.operations.opening import open_crawl
from syndscrapy.store import open_catalog

URL = "http://127.0.0.1:9/"


async def test_a_change_of_options_reaches_a_running_crawl():
    async with await open_crawl(open_catalog(), [URL], {"recrawl_interval": 7200}, "t") as job:
        crawl, planner, meanings = job.crawl, Planner(job.services), Meanings(job.services)
        page = Page(url=URL, final_url=URL, outcome="ok", content_type="text/html")
        response = HtmlResponse(URL, body="<p>Lamp</p><p class=price>$5</p>", encoding="utf-8")

        def now():
            return planner.limits.first, [block.text for block in meanings.of(page, response).blocks]

        assert now() == (7200, ["Lamp", "$5"])
        await crawl.refresh(await crawl.store.revise({"recrawl_interval": 9000, "watch_selector": [".price"]}))
        assert now() == (9000, ["$5"])


async def test_an_origin_that_is_met_late_has_samples(site, monkeypatch):
    monkeypatch.setattr(samples, "SCANNED_RECORDS", 1)
    late = site(ladder(3), address=OTHER)
    early = site(ladder(210))
    early.pages["/209"] = linking("last", late / "")
    async with await open_crawl(open_catalog(), [early / ""], {"scope": "all", "concurrency": 1}, "t") as job:
        await job.run()
        services = job.services
        found = await samples.Samples(services, Meanings(services)).pages(late.origin)
    assert found == [late / "", late / "1", late / "2"]
