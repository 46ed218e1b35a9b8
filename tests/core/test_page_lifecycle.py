import asyncio
import json

import pytest
from proxies import real_proxy
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from web import answer, linking

from syndscrapy import Addon, Page
from syndscrapy.compat.request_codec import RequestCodec
from syndscrapy.core.attempt import Attempt
from syndscrapy.core.requests import PoolProxy
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.spiders import SiteSpider


def test_a_part_of_an_attempt_is_set_once():
    attempt, first = Attempt(None, key=b"k"), ValueError("first")
    attempt.fail(first)
    attempt.fail(ValueError("second"))
    attempt.spider_error = "one"
    with pytest.raises(AttributeError, match="spider_error is set already"):
        attempt.spider_error = "two"
    assert (attempt.error, attempt.spider_error, attempt.response) == (first, "one", None)


class Seen:
    pages = []

    def process_item(self, item):
        self.pages.append(item)
        return item


class Piped(SiteSpider):
    name = "piped"
    custom_settings = {"ITEM_PIPELINES": {Seen: 100}}


async def test_an_unchanged_page_goes_through_the_pipelines(site):
    def validated(visit):
        return answer(status=304) if "if-none-match" in visit.headers else linking("tagged", ETag='"1"')

    web, crawler = site({"/": linking("home", "/tagged"), "/tagged": validated}), ResumableCrawler()
    await crawler.start([web / ""], crawl_id="t", spider=Piped)
    Seen.pages.clear()
    counts = (await crawler.recrawl("t", force=True)).counts
    assert (counts["unchanged"], counts["not_modified"]) == (1, 1)
    assert sorted((type(page), page.title, page.status) for page in Seen.pages) == [
        (Page, "home", 200),
        (Page, "tagged", 200),
    ]


def test_the_route_that_the_crawl_chose_is_in_meta(site, tmp_path):
    class Routed(Spider):
        name, routes = "routed", []

        def parse(self, response):
            self.routes.append(response.meta["proxy"])

    with real_proxy("tinyproxy", tmp_path) as address:
        proxy = f"http://ann:sesame@{address}"
        settings = {"SYNDSCRAPY_PROXY": proxy, "SYNDSCRAPY_PROXY_MODE": "required", "TWISTED_REACTOR_ENABLED": False}
        crawler = Crawler(Routed, settings | {"ADDONS": {Addon: 100}})
        asyncio.run(crawler.crawl_async(start_urls=[site({"/": linking("home")}) / ""]))
    assert Routed.routes == [proxy]


@pytest.mark.parametrize(("kind", "stored"), [(PoolProxy, {"n": 1}), (str, {"n": 1, "proxy": "http://a:b@p.test"})])
def test_only_a_spiders_own_proxy_is_stored_with_its_request(kind, stored):
    request = Request("http://a.test/", meta={"n": 1, "proxy": kind("http://a:b@p.test")})
    assert json.loads(RequestCodec(Spider("s")).encode(request))["meta"] == stored
