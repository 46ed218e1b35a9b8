"""Spiders that were written for scrapy-playwright."""

import json
import os
import signal
from pathlib import Path

from apps import app, whole
from scrapy import Request, Spider
from scrapy.settings import Settings
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod
from web import FORBIDDEN, answer, moved, until

from syndscrapy import Addon
from syndscrapy.compat.request_codec import RequestCodec
from syndscrapy.transport.playwright_handler import PlaywrightHandler

HEAD = """
import scrapy
from playwright.async_api import Error
from scrapy_playwright.page import PageMethod

async def mark(page, text):
    await page.evaluate("text => document.title += text", text)

class Shop(scrapy.Spider):
    name = "shop"
    custom_settings = {
        "ADDONS": {"syndscrapy.Addon": 100},
        "SYNDSCRAPY_CRAWL_ID": "t",
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
    }
"""
CHAIN = """
    async def start(self):
        options = {"playwright_context_kwargs": {"locale": "de-DE"}, "playwright_context": "ann"}
        yield scrapy.Request(self.base + "/0", meta={"playwright": True, "playwright_include_page": True, **options})

    async def parse(self, response):
        page = response.meta["playwright_page"]
        yield {"title": await page.title()}
        await page.close()
        meta = {"playwright": True, "playwright_include_page": True, "playwright_context": "ann"}
        for request in response.follow_all(css="a", meta=meta | {"playwright_page_methods": [PageMethod(mark, "!")]}):
            yield request
"""
GUARDS = """
    async def start(self):
        for path in ("/spin", "/out", "/huge", "/calls"):
            yield scrapy.Request(self.base + path, errback=self.failed, meta={"playwright": True})
        waiting = {"playwright": True, "playwright_page_methods": [PageMethod("click", "#absent", timeout=200)]}
        yield scrapy.Request(self.base + "/absent", errback=self.failed, meta=waiting)
        yield scrapy.Request(self.base + "/plain")

    def parse(self, response):
        yield {"path": response.url.removeprefix(self.base), "got": response.css("title::text").get()}

    def failed(self, failure):
        got = failure.value.code + " of Playwright" * bool(failure.check(Error))
        yield {"path": failure.request.url.removeprefix(self.base), "got": got}
"""


def run(web, source, *more):
    Path("shop.py").write_text(HEAD + source)
    return "runspider", "shop.py", "-a", f"base={web.origin}", *more


def test_requests_and_contexts_outlive_the_browser_and_the_process(site, shell, browsers):
    started = []

    def step(visit):
        n = int(visit.path[1:])
        if n == 1 and web.asked.count("/1") == 1:
            for pid in [pid for pid, line in browsers().items() if "run-driver" in line]:
                os.kill(pid, signal.SIGKILL)
        if n == 2 and web.asked.count("/2") == 1:
            started[0].kill()
        remember = "document.cookie = 'sid=7'; localStorage.token = 'x';" * (n == 0)
        title = f"[{n}, navigator.language, document.cookie, localStorage.token].join()"
        return app(f"{remember} show('<a href=/{min(n + 1, 2)}>on</a>', {title})")

    web = site({f"/{n}": step for n in range(3)})
    started.append(shell.start(*run(web, CHAIN), module="scrapy"))
    started[0].wait(90)
    until(lambda: not browsers())
    assert "cannot be stored" not in shell(*run(web, CHAIN), module="scrapy").stderr
    titles = [item["title"] for item in shell.rows("export", "t", "--items")]
    assert titles == ["0,de-DE,sid=7,x", "1,de-DE,sid=7,x!", "2,de-DE,sid=7,x!"]
    assert web.asked.count("/0") == 1 and not browsers()


def test_the_guards_hold(site, shell, browsers):
    inner = site({"*": whole("secret")}, address=FORBIDDEN)
    calls = f"show(prose); fetch('{inner / ''}'); new WebSocket('ws://{FORBIDDEN}:{inner.port}'); open('{inner / ''}')"
    pages = {"/spin": app("for (;;);"), "/out": moved(inner / ""), "/huge": app("show('x'.repeat(200000))")}
    web = site(pages | {"/calls": app(calls), "/absent": answer(), "/plain": whole("plain")})
    limits = "-s", "DOWNLOAD_TIMEOUT=8", "-s", "DOWNLOAD_MAXSIZE=100000"
    shell(*run(web, GUARDS, *limits, "-O", "items.json"), module="scrapy")
    assert {item["path"]: item["got"] for item in json.loads(Path("items.json").read_text())} == {
        "/spin": "timeout",
        "/out": "egress_denied",
        "/huge": "too_large",
        "/calls": "shown",
        "/absent": "timeout of Playwright",
        "/plain": "plain",
    }
    assert inner.sockets == [] and not browsers()


class Subclass(ScrapyPlaywrightDownloadHandler):
    pass


def test_a_subclass_is_guarded_and_a_remote_browser_is_named(caplog):
    def handler(**more):
        settings = Settings({"DOWNLOAD_HANDLERS": {"https": Subclass}, **more})
        Addon().update_settings(settings)
        assert settings.getint("PLAYWRIGHT_MAX_PAGES_PER_CONTEXT") == 16
        return settings["DOWNLOAD_HANDLERS"]["https"]

    assert handler().__mro__[1:3] == (Subclass, PlaywrightHandler)
    assert handler(PLAYWRIGHT_CDP_URL="ws://127.0.0.1:1") is Subclass and "PLAYWRIGHT_CDP_URL" in caplog.text


class Plain(Spider):
    name = "plain"

    def heard(self, event):
        pass


def test_page_methods_are_stored_or_else_named():
    spider = Plain()
    codec = RequestCodec(spider)

    def again(**meta):
        try:
            return codec.decode(codec.encode(Request("https://shop.example/", meta=meta))).meta
        except Exception as error:
            return error.where

    methods = {"shot": PageMethod("screenshot", full_page=True)}
    meta = again(playwright_page_methods=methods, playwright_page_event_handlers={"dialog": spider.heard})
    assert vars(meta["playwright_page_methods"]["shot"]) == vars(methods["shot"])
    assert meta["playwright_page_event_handlers"] == {"dialog": spider.heard}
    for function in (lambda page: None, os.getcwd, json.dumps):
        assert again(playwright_page_methods=[PageMethod(function)]) == "meta['playwright_page_methods']"
    assert again(playwright=True, playwright_page=object()) == "meta['playwright_page']"
