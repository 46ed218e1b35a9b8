"""Spiders under the add-on, fed through scrapy-redis's key."""

import asyncio
import json
import threading

import pytest
from daemons import HOST, Alias, Redis
from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy_redis.spiders import RedisSpider
from web import linking, until

from syndscrapy.compat.redis_feed import request_from
from syndscrapy.compat.redis_settings import fleet_of
from syndscrapy.spiders import SiteSpider
from syndscrapy.store import open_catalog


class Plain(Spider):
    name = "fed"

    def parse(self, response):
        yield {"title": response.css("title::text").get(), "job": response.meta.get("job")}


class Theirs(Plain, RedisSpider):
    max_idle_time = 1


async def run(spider, settings=(), **arguments):
    base = {"ADDONS": {"syndscrapy.Addon": 100}, "SYNDSCRAPY_CRAWL_ID": "t", "TWISTED_REACTOR_ENABLED": False}
    await asyncio.wait_for(Crawler(spider, base | dict(settings)).crawl_async(**arguments), 100)
    async with await open_catalog().open("t") as store:
        return sorted((json.loads(row.json) for row in await store.items()), key=lambda item: item["title"])


@pytest.mark.parametrize("spider", [Plain, Theirs])
async def test_pushed_urls_are_fetched_and_bad_messages_are_kept(daemons, site, spider):
    web, redis = site({"*": lambda visit: linking(visit.path)}), daemons[0]
    described = json.dumps({"url": web / "b", "method": "post", "q": "1", "meta": {"job": 7}})
    redis.client.rpush("fed:start_urls", web / "a", b"\xff", described, "file:///notes.txt", web / "a")
    redis.client.hset("fed:start_urls:taken", "a crash left this", web / "c")
    items = await run(spider, {"REDIS_URL": redis.url})
    assert [(item["title"], item["job"]) for item in items] == [("/a", None), ("/a", None), ("/b", 7), ("/c", None)]
    assert [(visit.method, visit.body) for visit in web.visits if visit.path == "/b"] == [("POST", b"q=1")]
    assert redis.client.keys("fed:*") == [b"fed:start_urls:rejected"]
    assert redis.client.lrange("fed:start_urls:rejected", 0, -1) == [b"\xff", b"file:///notes.txt"]


async def test_a_redis_spider_starts_again_after_it_has_finished(daemons, site):
    web, redis = site({"*": lambda visit: linking(visit.path)}), daemons[0]
    for path in ("a", "b"):
        redis.client.rpush("fed:start_urls", web / path)
        items = await run(Theirs, {"REDIS_HOST": "127.0.0.1", "REDIS_PORT": redis.port})
    assert [item["title"] for item in items] == ["/a", "/b"]


async def test_the_feed_follows_a_failover(daemons, site, caplog):
    """The old primary stays up as a replica, and answers READONLY on the connections that it has."""
    gate, new = threading.Event(), daemons[0]
    web = site({"/a": lambda _: gate.wait(100) and linking("/a"), "/b": linking("/b")})
    with Redis() as old, (alias := Alias(old)).listener:
        old.client.rpush("fed:start_urls", web / "a")
        running = asyncio.create_task(run(Plain, {"REDIS_URL": alias.url}))
        try:
            await asyncio.to_thread(until, lambda: web.asked and not old.client.keys("fed:*"))
            new.client.rpush("fed:start_urls", web / "b")
            alias.target = new
            old.client.replicaof(HOST, new.port)
            await asyncio.to_thread(until, lambda: "/b" in web.asked)
        finally:
            gate.set()
        assert [item["title"] for item in await running] == ["/a", "/b"]
    assert "Cannot read fed:start_urls" in caplog.text and new.client.keys("fed:*") == []


async def test_a_mended_callback_is_run_again_on_a_fleet(daemons, site):
    class Broken(Plain):
        def parse(self, response):
            raise KeyError("a bug")

    urls = [site({"/": linking("home")}) / ""]
    assert await run(Broken, start_urls=urls) == []
    assert await run(Plain, {"SYNDSCRAPY_RETRY_FAILED": True}, start_urls=urls) == [{"title": "home", "job": None}]


async def test_a_url_pushed_to_the_site_spider_is_a_further_seed(daemons, site):
    first, second = site({"/": linking("first")}), site({"/": linking("second", "/more"), "/more": linking("more")})
    daemons[0].client.zadd("site:start_urls", {second.origin: 1})
    await run(SiteSpider, seed=first.origin)
    assert (first.asked, second.asked) == (["/"], ["/", "/more"])


def test_a_message_carries_data_but_no_orders():
    meta = {"job": 1, "proxy": "http://127.0.0.2:9", "dont_obey_robotstxt": True, "download_maxsize": 0}
    request = request_from(json.dumps({"url": "http://a/?old", "page": "2", "meta": meta}))
    assert (request.url, request.meta) == ("http://a/?page=2", {"job": 1})


def test_the_settings_of_scrapy_redis_name_the_fleets_redis():
    theirs = {"REDIS_HOST": "queue", "REDIS_DB": 3, "REDIS_PARAMS": {"password": "a b&c"}}
    assert fleet_of(Settings(theirs)) is None
    address = fleet_of(Settings(theirs | {"SYNDSCRAPY_POSTGRES_DSN": "dbname=x"}))
    assert address.redis_url == "redis://queue:6379?password=a%20b%26c&db=3"
