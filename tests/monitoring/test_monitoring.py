"""Rechecks: their classes, validators, outages, history and schedule."""

import asyncio
import hmac
import json
import signal
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from rechecks import counts, log, recheck, stored
from web import FORBIDDEN, HANG_UP, answer, linking, moved, robots, sequence, until

from syndscrapy import signals
from syndscrapy.errors import StateError
from syndscrapy.reports.history import read_difference
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.runtime.daemon.watching import Watch
from syndscrapy.runtime.operations import recheck as monitoring
from syndscrapy.runtime.operations.alerting import send_changes
from syndscrapy.store import open_catalog


def logged(everything=False):
    return sorted(("/" + change.url.split("/", 3)[3], change.change) for change in log(everything))


def lamp(price, name="lamp", **headers):
    return linking(name, extra=f"<main><h1>The {name}</h1><p>It is made by hand.</p><p>${price}</p></main>", **headers)


@pytest.fixture
def shop(site, crawl):
    web = site({"/": linking("home", "/a", "/b", "/c"), "/robots.txt": robots("")})
    web.pages |= {f"/{name}": lamp(1, name) for name in "abc"}
    crawl(web / "", retries=0)
    return web


def test_a_page_that_goes_and_comes_back_is_reported_once_each_time(shop):
    del shop.pages["/a"]
    assert counts() == counts() == {"unchanged": 3, "gone": 1}
    shop.pages["/a"] = lamp(2, "a")
    assert counts() == {"unchanged": 3, "new": 1}
    gone, back = log()
    assert (gone.change, back.change, back.note) == ("gone", "new", "it is back") and "-$1\n+$2" in back.diff


async def test_the_signal_gives_each_change_as_it_is_logged(shop):
    shop.pages |= {"/a": lamp(2, "a"), "/b": lamp(2, "b")}
    heard = []

    def hear(change):
        heard.append(change)

    async def run(job):
        job.connect(hear, signals.change_found)
        await job.run()

    await monitoring.recrawl(open_catalog(), "t", {}, force=True, run=run)
    async with await open_catalog().open("t") as store:
        assert heard == await store.changes(0)
    assert [change.cursor for change in heard] == [1, 2]


OUTAGES = {
    "404": answer(status=404),
    "500": answer(status=500),
    "gateway": answer(status=502),
    "silence": HANG_UP,
    "notice": linking("Back soon", extra="<p>We are down for maintenance.</p>"),
    "blank": answer(""),
    "error page": lambda visit: linking("Error", extra=f"<p>No database for {visit.path} (ref. {time.time_ns()})</p>"),
    "redirect": lambda visit: (
        linking("Sign in") if visit.path.startswith("/in") else moved(f"/in?to={visit.path}", 302)
    ),
}


@pytest.mark.parametrize("kind", OUTAGES)
def test_an_outage_is_no_change_and_replaces_nothing(shop, crawl, kind):
    pages, shop.pages = shop.pages, {"*": OUTAGES[kind]}
    assert counts() == {"failed": 4}
    assert crawl.resume().titles == ["a", "b", "c", "home"]
    shop.pages = pages
    assert counts() == {"unchanged": 4}
    assert (logged(), len(logged(everything=True))) == ([], 4)


def test_one_page_that_moves_or_is_rewritten_is_a_change(shop):
    shop.pages |= {"/a": moved("/b"), "/c": linking("Sold", extra="<p>No more of these.</p>")}
    assert counts() == {"unchanged": 2, "semantic_changed": 2}
    assert counts() == {"unchanged": 4}
    assert logged() == [("/a", "semantic_changed"), ("/c", "semantic_changed")]


def test_a_link_that_was_always_broken_is_not_gone_and_is_new_when_it_works(site, crawl):
    web = site({"/": linking("home", "/a")})
    crawl(web / "")
    assert counts() == {"unchanged": 2}
    web.pages["/a"] = linking("a")
    assert (counts(), logged(everything=True)) == ({"unchanged": 1, "new": 1}, [("/a", "new")])


def test_robots_that_now_forbids_a_page_fails_its_check(shop, monkeypatch):
    shop.pages["/robots.txt"] = robots("User-agent: *\nDisallow: /a")
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 86_401)
    assert counts() == {"unchanged": 3, "failed": 1}
    assert shop.asked.count("/a") == 1


def test_new_pages_come_from_sitemaps_within_the_budget_but_not_from_a_higher_budget(site, crawl):
    web = site({"/": linking("home", "/a"), "*": linking("other"), "/robots.txt": robots("")})
    web.pages["/sitemap.xml"] = answer(status=404)
    crawl(web / "", max_pages=1)
    crawl.resume(max_pages=3)
    web.pages["/sitemap.xml"] = answer(f"{web / 'b'}\n{web / 'c'}\n", kind="text/plain")
    result = recheck()
    assert (result.counts["new"], logged()) == (1, [("/b", "new")])
    assert result.incomplete == ["1 new page was not fetched, as --max-pages 3 is reached; recrawl with a higher one"]


def test_only_due_pages_are_checked_and_a_limit_counts_pages(shop, crawl):
    assert recheck(force=False).checked == 0
    assert recheck(limit=2).checked == 2
    assert any(reason.startswith("next check at") for reason in crawl.explain(shop / "a").reasons)


def test_a_host_that_answers_304_for_a_changed_page_is_found_out_and_not_believed_again(site, crawl):
    price = [1]
    web = site(
        {"/": lambda visit: answer(status=304) if "if-none-match" in visit.headers else lamp(price[0], ETag='"x"')}
    )
    crawl(web / "", sitemap_discovery=False)
    price[0] = 2
    rounds = [counts() for _ in range(7)]
    assert rounds[0] == {"not_modified": 1} and {"semantic_changed": 1} in rounds
    price[0] = 3
    assert counts() == {"semantic_changed": 1}


def test_validators_are_sent_back_as_they_came_but_not_a_date_in_the_future(site, crawl):
    web = site({"/": lamp(1, ETag='W/"a-gzip"', Last_Modified="Fri, 01 Jan 2100 00:00:00 GMT")})
    crawl(web / "", sitemap_discovery=False)
    recheck()
    assert (web.visits[-1].headers["if-none-match"], web.visits[-1].headers.get("if-modified-since")) == (
        'W/"a-gzip"',
        None,
    )


def test_a_template_change_is_summarised_once(site, crawl):
    def pages(version):
        body = "<div><p>Lamp Manual {}</p></div><div><h1>Part {n}</h1><p>How to wire lamp number {n}.</p></div>"
        return {f"/{n}": linking(n, extra=body.format(version, n=n)) for n in range(8)}

    web = site(pages("1.0"))
    crawl(*(web / n for n in range(8)))
    for version in ("1.1", "1.2"):
        web.pages = pages(version)
        result = recheck()
        assert (result.counts["representation_changed"], list(result.template_edits.values())) == (8, [8])


def test_a_new_rule_is_applied_to_the_stored_body_and_raises_no_alarm(shop):
    shop.pages["/a"] = answer(lamp(1, "a").partition(b"\r\n\r\n")[2] + b"<!-- later -->")
    assert counts(ignore_text="hand") == {"unchanged": 3, "representation_changed": 1}


def test_without_bodies_changes_are_still_found(site, crawl):
    web = site({"/": sequence(lamp(1), lamp(2))})
    crawl(web / "", store_bodies=False)
    assert counts() == {"semantic_changed": 1} and log()[0].diff is None
    with pytest.raises(StateError, match="no body was stored"):
        stored(lambda store: read_difference(store, web / ""))


def test_a_file_that_is_not_downloaded_is_compared_by_its_headers(site, crawl):
    web = site({"/": sequence(*(answer(body, kind="image/png") for body in ("1", "1", "22")))})
    crawl(web / "")
    assert (counts(), counts()) == ({"unchanged": 1}, {"semantic_changed": 1})


def test_a_truthful_sitemap_wakes_the_pages_that_it_names(site, crawl, monkeypatch):
    web, days = site(), dict.fromkeys("abcd", 1)

    def sitemap(_):
        entries = (
            f"<url><loc>{web / name}</loc><lastmod>2026-01-{day:02}</lastmod></url>" for name, day in days.items()
        )
        return answer(f"<urlset>{''.join(entries)}</urlset>")

    web.pages = {"/": linking("home"), "/sitemap.xml": sitemap}
    web.pages |= {f"/{name}": lambda _, name=name: lamp(days[name], name) for name in days}
    crawl(web / "")
    days |= dict.fromkeys("abcd", 2)
    for _ in range(3):
        recheck()
    days["c"] = 3
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3700)
    monkeypatch.setattr("syndscrapy.store.sqlite.catalog.SqliteCatalog.__init__.__defaults__", (time.time,))
    assert counts(force=False) == {"semantic_changed": 1}


ADAPTER = """
from syndscrapy.spiders import SiteSpider

class Prices(SiteSpider):
    name = "prices"

    def page_content(self, response, page):
        return response.css("p::text").getall()[-1]

    def parse_page(self, response, page):
        yield {"price": self.page_content(response, page)}
"""


def test_an_adapter_says_what_the_content_is_and_its_items_follow_the_page(shell, site):
    Path("prices.py").write_text(ADAPTER)
    web = site({"/": sequence(lamp(1), lamp(1), lamp(1, "other"), lamp(2))})
    shell("crawl", web / "", "--spider", "prices.py", "--crawl-id", "t")
    assert [counts() for _ in range(3)] == [{"unchanged": 1}, {"representation_changed": 1}, {"semantic_changed": 1}]
    assert shell.rows("export", "t", "--items") == [{"price": "$2"}]


def test_history_from_the_shell(shell, shop):
    for price in (2, "3&lt;b>\x01"):
        shop.pages["/a"] = lamp(price, "a")
        recheck()
    assert "-$1\n+$2" in shell("diff", "t", shop / "a", "--old", 2, "--new", 1).stdout
    entries = ElementTree.fromstring(shell("changes", "t", "--atom").stdout).findall("{*}entry")
    assert len(entries) == 2 and "+$3<b>" in entries[0].find("{*}content").text
    assert shell.json("prune", "t", "--keep", 1)["dropped"] == 1
    assert "has 1 earlier version" in shell("diff", "t", shop / "a", "--old", 2, status=1).stderr
    assert "$2" in shell("diff", "t", shop / "a", "--source").stdout


def test_a_webhook_gets_each_change_after_any_failure_and_passes_the_egress_policy(shop, site, monkeypatch):
    monkeypatch.setenv("SYNDSCRAPY_WEBHOOK_SECRET", "s")
    inner, hook = site(address=FORBIDDEN), site()
    hook.pages["/"] = sequence(moved(inner / "", 307), answer())
    shop.pages["/a"] = lamp(2, "a")

    def send(at_once=True):
        return asyncio.run(send_changes(open_catalog(), "t", None, at_once=at_once))

    recheck(webhook=inner / "")
    assert not send()
    recheck(webhook=hook / "")
    assert [send(), send(at_once=False), send(), send()] == [False, False, True, True]
    assert len(hook.visits) == 2 and not inner.sockets
    visit = hook.visits[1]
    assert [change["url"] for change in json.loads(visit.body)["changes"]] == [shop / "a"]
    assert visit.headers["x-syndscrapy-signature"] == "sha256=" + hmac.new(b"s", visit.body, "sha256").hexdigest()


def test_notify_goes_through_apprise_and_within_only_network(shell, shop, site):
    service = site({"/": answer()})
    shop.pages["/a"] = lamp(2, "a")
    assert "--only-network" in shell("recrawl", "t", "--notify", "json://10.0.0.1/", status=2).stderr
    shell("recrawl", "t", "--force", "--notify", f"json://127.0.0.1:{service.port}/")
    assert "+$2" in json.loads(service.visits[0].body)["message"]


def test_a_watch_keeps_to_its_budget_across_restarts(shop):
    async def watch():
        watching = Watch(open_catalog(), "t", print)
        await watching.configure({"budget": 200, "recrawl_interval": 1})
        running = asyncio.create_task(watching.run())
        await asyncio.to_thread(until, lambda: len(shop.visits) >= before + 2)
        await asyncio.sleep(0.7)
        watching.stop()
        await running

    before = len(shop.visits)
    for _ in range(2):
        asyncio.run(watch())
        assert len(shop.visits) == before + 2


def test_watch_prints_each_change_and_stops_on_a_signal(shell, shop):
    shop.pages["/b"] = lamp(2, "b")
    recheck()
    shop.pages["/a"] = lamp(2, "a")
    process = shell.start("watch", "t", "--recrawl-interval", "1h", stdout=-1)
    change = json.loads(process.stdout.readline())
    assert (change["url"], change["cursor"]) == (shop / "a", log()[-1].cursor)
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 130


def test_monitoring_from_python(shop):
    async def run():
        crawler = ResumableCrawler()
        result = await crawler.recrawl("t", force=True)
        return result.changes, [change.url async for change in (await crawler.get("t")).changes]

    shop.pages["/a"] = lamp(2, "a")
    assert asyncio.run(run()) == (1, [shop / "a"])


def test_fields_are_followed_through_changes_and_a_redesign(site, crawl):
    def version(price, stock, name="price"):
        main = f"<main><h1>Brass lamp</h1><p>Made by hand.</p><span class='{name}'>${price}</span></main>"
        return linking("lamp", extra=f"{main}<footer><b>{stock}</b></footer>")

    web = site({"/": sequence(version(19, 5), version(19, 4), version(19, 4, "cost"), version(21, 4, "cost"))})
    crawl(web / "", fields="price=.price:money;stock=footer b:int")
    assert [counts() for _ in range(3)] == [
        {"semantic_changed": 1},
        {"representation_changed": 1},
        {"semantic_changed": 1},
    ]
    assert [change.fields for change in log()] == [{"stock": {"old": 5, "new": 4}}, {"price": {"old": 19, "new": 21}}]
    assert [(note["code"], note["field"]) for note in crawl.resume()["/"].field_notes] == [("relocated", "price")]


def test_an_expired_session_replaces_nothing_though_the_home_page_is_public(shop, crawl):
    shop.pages |= {"/a": moved("/users/sign_in?to=a", 302), "/b": moved("/sign-in-sheets", 302), "*": linking("Form")}
    assert counts() == {"unchanged": 2, "failed": 1, "semantic_changed": 1}
    assert (logged(), crawl.resume()["/a"].title) == ([("/b", "semantic_changed")], "a")


def test_an_empty_answer_is_believed_only_the_second_time(shop):
    shop.pages["/a"] = answer("")
    assert [counts(), counts()] == [{"unchanged": 3, "failed": 1}, {"unchanged": 3, "semantic_changed": 1}]


def test_new_fields_are_read_from_unchanged_pages_and_are_no_change(shop, crawl):
    assert counts(force=False, fields="price=p:money") == {"unchanged": 4}
    assert crawl.resume()["/a"].fields == {"price": None}
    shop.pages["/b"] = answer(lamp(1, "b").partition(b"\r\n\r\n")[2] + b"<!-- later -->")
    shop.pages["/c"] = lamp(2, "c")
    recheck(force=False, fields="price=p + p:money;name=h1")
    assert crawl.resume()["/a"].fields == {"price": 1, "name": "The a"}
    assert [(change.url, change.fields) for change in log()] == [(shop / "c", {"price": {"old": 1, "new": 2}})]
    assert counts(force=False, fields="price=p + p:money;name=h1") == {}


def test_a_page_that_is_back_has_its_field_changes_in_the_log_and_the_feed(shop, shell):
    del shop.pages["/a"]
    recheck(fields="price=p + p:money")
    shop.pages["/a"] = lamp(2, "a")
    recheck()
    assert (log()[-1].change, log()[-1].fields) == ("new", {"price": {"old": 1, "new": 2}})
    assert "it is back\nprice: 1.0 -&gt; 2.0" in shell("changes", "t", "--atom").stdout


def test_a_watch_selector_that_stops_matching_is_named_and_is_no_template_edit(site, crawl):
    web = site({"/": sequence(*(linking("a", extra=f"<nav>Menu</nav><{tag}>$1</{tag}>") for tag in "bi"))})
    crawl(web / "", watch_selector="b")
    recheck()
    assert "'b' matches nothing" in log()[0].note and not log()[0].template_edits


def test_a_page_can_be_named_by_its_path_or_without_its_scheme(shop, crawl):
    shop.pages["/a"] = lamp(2, "a")
    recheck()
    for text in ("/a", (shop / "a").removeprefix("http://")):
        assert crawl.explain(text).verdict == "fetched"
        assert "+$2" in stored(lambda store, text=text: read_difference(store, text)).diff


def test_a_page_with_fields_may_come_to_redirect_to_another(shop):
    recheck(fields="name=h1")
    shop.pages["/a"] = moved("/b")
    assert counts() == {"unchanged": 3, "semantic_changed": 1}


def test_new_options_reach_pages_that_answer_304_and_withdraw_an_old_warning(site, crawl):
    web = site({"/": lambda visit: answer(status=304) if "if-none-match" in visit.headers else lamp(1, ETag='"x"')})
    crawl(web / "", sitemap_discovery=False, watch_selector=".typo")
    assert recheck(fields="name=h1", watch_selector="main").incomplete == []
    assert (crawl.resume()["/"].fields, counts()) == ({"name": "The lamp"}, {"not_modified": 1})
