import asyncio
import json
from pathlib import Path

import pytest
from members import PASSWORD, Members
from web import answer, linking, moved, robots

from syndscrapy import CrawlConfig
from syndscrapy.errors import OptionError, SignInError, UsageError
from syndscrapy.policy.ceiling import Ceiling, CeilingError
from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.settings.sources import from_prefixed
from syndscrapy.store import open_catalog

LOGIN = ["user=ann", "password=env:SHOP_PASSWORD"]


@pytest.fixture(autouse=True)
def _password(monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)


def is_stored(word):
    return any(word in file.read_bytes() for file in Path().rglob("*") if file.is_file())


def test_a_crawl_signs_in_again_and_refetches_what_was_turned_away(site, crawl):
    members = Members(lasts=6)
    web = site({"*": members, "/robots.txt": robots("User-agent: *\nDisallow: /login")})
    result = crawl(web / "", login_url=web / "login", login=LOGIN)
    assert result.titles == sorted(f"Member {path}" for path in ["/", *members.paths])
    assert (members.posts, result.status.incomplete, is_stored(b"sesame")) == (3, [], False)
    counts = asyncio.run(recrawl(open_catalog(), "t", {}, force=True, limit=None)).counts
    assert {name: count for name, count in counts.items() if count} == {"unchanged": 13}


def test_a_session_that_ends_without_a_word_is_noticed(site, crawl):
    members = Members(lasts=8)

    def public(visit):
        reply = members(visit)
        if reply.startswith(b"HTTP/1.1 302"):
            return linking("Visitor")
        is_members = b"Member" in reply
        return linking("Member", *members.paths, extra="<a href=/logout>Log out</a>") if is_members else reply

    web = site({"*": public})
    assert crawl(web / "", login_url=web / "login", login=LOGIN).titles == ["Member"] * 13


def test_a_page_that_no_member_may_see_costs_few_sign_ins(site, crawl):
    members = Members()
    members.paths.insert(3, "/staff")
    web = site({"*": members})
    result = crawl(web / "", login_url=web / "login", login=LOGIN)
    assert (result["/staff"].cause, len(result.titles)) == ("sign_in_required", 13)
    assert members.posts <= 3


def test_a_wrong_password_is_tried_once_and_the_crawl_can_go_on(site, crawl, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "open barley")
    members = Members()
    web = site({"*": members})
    with pytest.raises(SignInError, match=r"refused the name or the password, and says 'Not so: .*password=\*\*\*'"):
        crawl(web / "", login_url=web / "login", login=LOGIN)
    with pytest.raises(SignInError, match="is not sent again"):
        crawl.resume()
    assert (members.posts, is_stored(b"barley")) == (1, False)
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
    result = crawl.resume()
    assert (len(result.titles), result.status.incomplete) == (13, [])


def test_the_name_may_be_asked_first_and_a_second_factor_is_reported(site, crawl):
    pages = {
        "/login": answer("<form method=post action=/who><input type=email name=mail><button>Next</button></form>"),
        "/who": answer("<form method=post action=/secret><input type=password name=pw></form>"),
        "/secret": moved("/code", 302, Set_Cookie="half=1"),
        "/code": answer("<form method=post><input name=otp></form>"),
    }
    web = site(pages)
    with pytest.raises(SignInError, match="second factor, which is never bypassed"):
        crawl(web / "", login_url=web / "login", login=LOGIN)
    assert [visit.body for visit in web.visits if visit.body] == [b"mail=ann", b"pw=open%2C+sesame"]
    assert "/" not in web.asked


def test_what_is_missing_is_named_before_a_page_is_asked_for(site, crawl):
    web = site({"*": Members()})
    with pytest.raises(OptionError, match="login: needs --login-url"):
        crawl(web / "", login=LOGIN)
    with pytest.raises(UsageError, match="NO_SUCH is not set"):
        crawl(web / "", login_url=web / "login", login="password=env:NO_SUCH")
    assert web.asked == []


def test_pairs_come_as_text_a_list_or_a_mapping():
    pairs = ("user=ann", "password=a,b")
    assert CrawlConfig(login={"user": "ann", "password": "a,b"}).login == pairs
    assert from_prefixed({"SYNDSCRAPY_LOGIN": ",".join(pairs)})["login"] == list(pairs)
    with pytest.raises(OptionError, match="NAME=VALUE") as raised:
        CrawlConfig(login="sesame")
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize(
    "asked",
    [
        {"login": LOGIN, "login_url": "https://other.example/"},
        {"login": ["password=env:HOME"]},
        {"login_url": "https://other.example/"},
    ],
)
def test_no_caller_of_a_server_can_have_its_secrets_sent_elsewhere(asked):
    ceiling = Ceiling({"login_url": "https://shop.example/login", "login": LOGIN})
    with pytest.raises(CeilingError):
        ceiling.apply(asked)
    assert ceiling.apply(ceiling.apply({}))["login"] == LOGIN


SPIDER = """
import os
import scrapy

class Orders(scrapy.Spider):
    name = "orders"
    custom_settings = {"ADDONS": {"syndscrapy.Addon": 100}, "SYNDSCRAPY_CRAWL_ID": "t"}

    async def start(self):
        yield scrapy.Request(self.base + "/login", self.send_form, cb_kwargs={"then": self.parse.__name__})

    def send_form(self, response, then=None):
        data = {"csrf": "t0k", "user": "ann", "password": os.environ["SHOP_PASSWORD"]}
        yield scrapy.FormRequest(response.url, formdata=data, callback=then and getattr(self, then))

    def parse(self, response):
        yield {"title": response.css("title::text").get()}
        yield from response.follow_all(css="a")
"""
HOOK = """
    def sign_in_again(self):
        yield scrapy.Request(self.base + "/login", self.send_form)
"""


def resumed_after_its_session(site, shell, source):
    members = Members()
    web = site({"*": members})
    Path("orders.py").write_text(source)
    run = "runspider", "orders.py", "-a", f"base={web.origin}", "-o", "items.jsonl"
    shell(*run, "-s", "SYNDSCRAPY_MAX_PAGES=5", module="scrapy")
    members.sessions.clear()
    log = shell(*run, "-s", "SYNDSCRAPY_MAX_PAGES=100", module="scrapy").stderr
    titles = [json.loads(line)["title"] for line in Path("items.jsonl").read_text().splitlines()]
    return members, [title for title in titles if title.startswith("Member")], log


def test_a_spider_that_has_lost_its_session_is_warned(site, shell):
    _, titles, log = resumed_after_its_session(site, shell, SPIDER)
    assert len(titles) == 4 and "sign_in_again()" in log and "Incomplete: 5 or more requests landed on" in log


def test_or_signs_in_again_by_its_own_method(site, shell):
    members, titles, log = resumed_after_its_session(site, shell, SPIDER + HOOK)
    assert sorted(titles) == sorted(f"Member {path}" for path in ["/", *members.paths])
    assert members.posts == 2 and "Incomplete" not in log
