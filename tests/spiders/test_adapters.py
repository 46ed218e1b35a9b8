import asyncio
import json
import sys
from pathlib import Path

import pytest
from scrapy import FormRequest
from scrapy.exceptions import CloseSpider
from web import answer, ladder, linking

from syndscrapy.errors import OptionError, UsageError
from syndscrapy.runtime.operations.opening import open_crawl
from syndscrapy.spiders import SiteSpider
from syndscrapy.spiders.loading import load_adapter
from syndscrapy.store import open_catalog

SHOP = """
from syndscrapy.spiders import SiteSpider

class Base(SiteSpider):
    max_pages = 3

class Shop(Base):
    name, label = "shop", None

    def parse_page(self, response, page):
        yield {"title": page.title, "label": self.label}
"""


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("shop", "store", "store.shop", "store.settings"):
        sys.modules.pop(name, None)


@pytest.fixture
def adapt(crawl):
    def run(spider, *seeds, **options):
        result = asyncio.run(crawl._run(open_crawl(open_catalog(), seeds, options, "t", load_adapter(spider))))
        return result, asyncio.run(items())

    async def items():
        async with await open_catalog().open("t") as store:
            return [json.loads(row.json) for row in await store.items()]

    return run


def plain(self, response, page):
    return {"title": page.title}


def generator(self, response, page):
    yield {"title": page.title}


async def coroutine(self, response, page):
    await asyncio.sleep(0)
    return [{"title": page.title}]


async def async_generator(self, response, page):
    await asyncio.sleep(0)
    yield {"title": page.title}


@pytest.mark.parametrize("hook", [plain, generator, coroutine, async_generator])
def test_any_kind_of_function_is_a_hook(adapt, site, hook):
    web = site({"/": linking("home", "/a", "/missing"), "/a": linking("a")})
    _, items = adapt(type("Shop", (SiteSpider,), {"parse_page": hook}), web / "")
    assert items == [{"title": "home"}, {"title": "a"}]


@pytest.mark.parametrize("hook", ["parse_page", "follow_links"])
def test_an_exception_is_recorded_and_the_links_are_followed(adapt, site, hook):
    def broken(self, response, page):
        if page.title == "/1":
            raise KeyError("price")
        return page.links if hook == "follow_links" else None

    web = site(ladder(7))
    result, _ = adapt(type("Shop", (SiteSpider,), {hook: broken}), web / "")
    assert result.titles == sorted(web.pages)
    assert (result["/1"].error.code, result["/1"].error.message) == ("spider_error", "KeyError: 'price'")
    assert result.status.incomplete == ["the spider raised an exception on 1 page"]


def test_a_link_hook_that_forgets_to_return_is_an_error(adapt, site):
    web = site(ladder(3))
    result, _ = adapt(type("Shop", (SiteSpider,), {"follow_links": lambda self, response, page: None}), web / "")
    assert result.titles == sorted(web.pages)
    assert "return [] to follow no link" in result["/1"].error.message


def test_selecting_in_a_file_that_is_not_html_is_no_error(adapt, site):
    class Shop(SiteSpider):
        def parse_page(self, response, page):
            if page.url.endswith("read.json"):
                yield response.json()
            yield from ({"title": title} for title in response.css("title::text").getall())

    data = answer('{"n": 1}', kind="application/json")
    files = {"/a.pdf": answer(b"%PDF-1.4\0", kind="application/pdf"), "/b.json": data, "/read.json": data}
    result, items = adapt(Shop, site({"/": linking("home", *files), **files}) / "")
    assert (items, result.status.stats.spider_errors) == ([{"title": "home"}, {"n": 1}], 0)


def test_the_link_hook_chooses_within_the_scope(adapt, site):
    class Shop(SiteSpider):
        exclude = ["secret"]

        def follow_links(self, response, page):
            yield from (link for link in page.links if "/b" not in link or page.title == "/a")
            yield from ("hidden#top", "/secret", "mailto:a@shop.example", None)

    web = site({"/": linking("/", "/a", "/b", "/b2"), "/a": linking("/a", "/b"), "*": linking("other")})
    adapt(Shop, web / "")
    assert sorted(web.asked) == ["/", "/a", "/b", "/hidden"]


def test_an_adapter_makes_requests_of_its_own(adapt, site):
    class Shop(SiteSpider):
        def parse_page(self, response, page):
            yield {"page": page.title}
            if page.depth == 0:
                yield response.follow("/a")
                yield response.follow("/stock", self.stock, cb_kwargs={"of": page.title})
                yield FormRequest(response.urljoin("/search"), formdata={"q": "lamp"})

        def stock(self, response, of):
            yield {"stock": of}

    pages = {"/": linking("home", "/a"), "/search": lambda visit: linking(visit.body.decode()), "*": linking("a")}
    web = site(pages)
    _, items = adapt(Shop, web / "")
    assert sorted(items, key=str) == [{"page": "a"}, {"page": "home"}, {"page": "q=lamp"}, {"stock": "home"}]
    assert sorted(web.asked) == ["/", "/a", "/search", "/stock"]


def test_an_adapter_may_close_the_crawl(adapt, site):
    class Shop(SiteSpider):
        def parse_page(self, response, page):
            raise CloseSpider("enough")

    result, _ = adapt(Shop, site(ladder(7)) / "")
    assert (result.titles, result.status.stats.queued, result.status.state) == (["/"], 2, "active")


def test_an_export_of_no_items_says_why(shell, site):
    shell("crawl", site(ladder(1)) / "", "--crawl-id", "t")
    done = shell("export", "t", "--items")
    assert done.stdout == "" and "has no items" in done.stderr


def test_resume_finds_the_adapter_and_its_arguments_again(shell, site):
    web = site(ladder(7))
    Path("shop.py").write_text(SHOP)
    shell("crawl", web / "", "--spider", "shop.py", "-a", "label=x=1", "--crawl-id", "t")
    assert len(web.asked) == 3
    Path("elsewhere").mkdir()
    shell("resume", "t", "--max-pages", 9, "--state-dir", "../.syndscrapy", cwd="elsewhere")
    items = shell.rows("export", "t", "--items")
    assert sorted(items, key=str) == [{"title": path, "label": "x=1"} for path in web.pages]


@pytest.mark.parametrize("source", ["shop.py", "shop.py:Shop", "shop.py:shop", "shop", "shop.Shop", "shop:Shop"])
def test_the_ways_to_name_an_adapter(source):
    Path("shop.py").write_text(SHOP)
    adapter = load_adapter(source)
    assert adapter.spider.__name__ == load_adapter(adapter.source).spider.__name__ == "Shop"
    with pytest.raises(OptionError, match="is not an installed adapter"):
        load_adapter(source, installed_only=True)


def test_a_file_may_have_any_name_and_be_saved_on_windows():
    Path("My Shop.PY").write_text(SHOP, encoding="utf-8-sig", newline="\r\n")
    assert load_adapter("My Shop.PY").spider.name == "shop"


def test_a_package_registers_an_adapter(monkeypatch, tmp_path):
    Path("shop.py").write_text(SHOP)
    Path("shop-1.dist-info").mkdir()
    Path("shop-1.dist-info/METADATA").write_text("Name: shop\nVersion: 1\n")
    Path("shop-1.dist-info/entry_points.txt").write_text("[syndscrapy.spiders]\nlamps = shop:Shop\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert load_adapter("lamps", installed_only=True).spider.name == "shop"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "defines no subclass"),
        ("def (", "SyntaxError"),
        ("\nimport nothing_such", r"nothing_such.*shop.py:2"),
        ("import scrapy\nclass Old(scrapy.Spider): pass", "ADDONS"),
        (SHOP + "class Other(Base): pass", "choose one of .*shop.py:Other"),
    ],
)
def test_a_file_that_holds_no_one_adapter_is_explained(text, problem):
    Path("shop.py").write_text(text)
    with pytest.raises(OptionError, match=problem):
        load_adapter("shop.py")


def test_own_arguments_are_allowed_unless_they_misspell_an_option():
    shop = type("Shop", (SiteSpider,), {"max_page": None})
    assert shop(category="lamps", max_page="2").category == "lamps"
    with pytest.raises(OptionError, match="did you mean max_depth"):
        shop(max_dept="2")
    with pytest.raises(UsageError, match="as an option"):
        load_adapter(shop).with_arguments({"insecure": "1"})


def test_a_bad_default_names_its_class(adapt):
    with pytest.raises(UsageError, match=r"Shop\.max_pages: must"):
        adapt(type("Shop", (SiteSpider,), {"max_pages": 0}), "http://127.0.0.1:9/")


def test_an_adapter_needs_no_settings_under_scrapy(shell, site):
    web = site(ladder(7))
    Path("shop.py").write_text(SHOP)
    shell("runspider", "shop.py", "-a", f"seed={web / ''}", "-a", "crawl_id=t", "-a", "label=y", module="scrapy")
    assert [item["label"] for item in shell.rows("export", "t", "--items")] == ["y"] * 3


@pytest.mark.parametrize(("method", "fix"), [("parse", "parse_page"), ("start_requests", "async def start")])
def test_an_adapter_with_a_method_that_would_never_run_is_refused(adapt, site, method, fix):
    web = site(ladder(1))
    with pytest.raises(UsageError, match=f"Habit.{method} would never be called: .*{fix}"):
        adapt(type("Habit", (SiteSpider,), {method: lambda *_: []}), web / "")
    assert not web.visits
