from itertools import count

import pytest
from proxies import carried, standing_in
from web import LOCAL, OTHER, answer, linking, moved


def sessions(statuses):
    """A chain of pages with these statuses. A visit without a cookie gets a new one."""
    numbers = count(1)

    def page(status):
        return lambda visit: answer(
            status=status, Set_Cookie=None if "cookie" in visit.headers else f"s={next(numbers)}; Path=/"
        )

    return {f"/{n}": page(status) for n, status in enumerate(statuses)}


def in_order(crawl, web, paths, **options):
    return crawl(*(web.origin + path for path in paths), concurrency=1, retries=0, **options)


def cookies_sent(web):
    return [visit.headers.get("cookie") for visit in web.visits if visit.path in web.asked]


@pytest.mark.parametrize(
    ("statuses", "sent"),
    [
        ([200, 404, 401, 200, 200], [None, "s=1", "s=1", None, "s=2"]),
        ([200, 403, 200, 429, 200], [None, "s=1", None, "s=2", None]),
        ([200, 500, 500, 500, 200], [None, "s=1", "s=1", "s=1", None]),
        ([200, 500, 500, 200, 500, 200], [None, *["s=1"] * 5]),
    ],
)
def test_a_jar_is_retired_by_its_health(crawl, site, statuses, sent):
    web = site(sessions(statuses))
    in_order(crawl, web, web.pages)
    assert cookies_sent(web) == sent


def test_a_jar_and_its_score_survive_resume(crawl, site):
    web = site(sessions([200, 500, 500, 500, 200]))
    in_order(crawl, web, web.pages, max_pages=3)
    crawl.resume(max_pages=9)
    assert cookies_sent(web) == [None, "s=1", "s=1", "s=1", None]


def test_each_origin_has_its_own_jar(crawl, site):
    other = site({"/": linking("other")})
    crawl(site({"/": linking("home", other / "", Set_Cookie="s=1")}) / "", scope="all")
    assert cookies_sent(other) == [None]


def test_each_route_has_its_own_jar_for_fifty_uses(crawl, site):
    pages = sessions([200] * 106)
    proxies = [standing_in(site, pages) for _ in range(2)]
    routing = {"proxy": [proxy.origin for proxy in proxies], "proxy_mode": "required", "proxy_rotation": "per-request"}
    in_order(crawl, site(), pages, **routing)
    first, second = ([visit.headers.get("cookie") for visit in carried(proxy)] for proxy in proxies)
    assert first[:52] == [None, *[first[1]] * 50, None]
    assert set(first) & set(second) == {None}


def write_cookie(path, value):
    path.write_text(f"# Netscape HTTP Cookie File\r\n{LOCAL}\tFALSE\t/\tFALSE\t0\tlogin\t{value}\r\n", "utf-16")


def test_the_users_cookies_are_never_retired_and_their_rejection_is_reported(crawl, site, tmp_path):
    other = site({"/": linking("other")}, OTHER)
    replies = [
        answer(status=403, Set_Cookie="login=guest"),
        answer(Set_Cookie="login=; Max-Age=0"),
        answer(Set_Cookie="login=renewed"),
        moved(other / ""),
        linking("last"),
    ]
    web = site({f"/{n}": reply for n, reply in enumerate(replies)})
    write_cookie(tmp_path / "c.txt", "mine")
    in_order(crawl, web, web.pages, cookies_file=tmp_path / "c.txt", max_pages=3)
    (tmp_path / "c.txt").unlink()
    result = crawl.resume(max_pages=9)
    assert cookies_sent(web) == ["login=mine"] * 3 + ["login=renewed"] * 2
    assert cookies_sent(other) == [None]
    assert f"{web.origin} rejected the cookies of --cookies-file (/0 answers HTTP 403)" in result.status.incomplete[-1]

    web.pages["/0"] = linking("inside")
    write_cookie(tmp_path / "c.txt", "fresh")
    assert crawl.resume(retry_failed=True, cookies_file="c.txt").status.incomplete == []
    assert cookies_sent(web)[-1] == "login=fresh"


def test_a_redirect_to_the_login_page_is_a_rejection(crawl, site, tmp_path):
    web = site({"/": moved("/users/sign_in?next=/", 302), "*": linking("Sign in")})
    write_cookie(tmp_path / "c.txt", "stale")
    result = crawl(web / "", cookies_file="c.txt")
    assert "/ redirects to a login page" in result.status.incomplete[-1]
    assert (result["/"].outcome, result["/"].cause) == ("failed", "sign_in_required")


SPIDER = """
import scrapy

STEPS = [
    ("/given", {"a": "1"}, {}),
    ("/banned", None, {}),
    ("/kept", None, {}),
    ("/apart", [{"name": "b", "value": b"2", "path": "/"}], {"cookiejar": 7}),
    ("/unmerged", {"c": "3"}, {"dont_merge_cookies": True}),
    ("/seven", None, {"cookiejar": 7}),
    ("/last", None, {}),
]

class Jars(scrapy.Spider):
    name = "jars"
    custom_settings = {"ADDONS": {"syndscrapy.Addon": 100}, "SYNDSCRAPY_CRAWL_ID": "t", "HTTPERROR_ALLOW_ALL": True}

    async def start(self):
        yield self.parse(None, 0)

    def parse(self, response, step):
        for path, cookies, meta in STEPS[step : step + 1]:
            more = {"headers": {"Cookie": "raw=0"}, "cb_kwargs": {"step": step + 1}}
            return scrapy.Request(self.url + path, cookies=cookies, meta=meta, **more)
"""


def test_a_spiders_cookies_keep_their_meaning(shell, site, tmp_path):
    setting = {"/given": "site=1", "/apart": "site=7", "/unmerged": "lost=1"}
    web = site({"*": lambda visit: answer(Set_Cookie=setting.get(visit.path)), "/banned": answer(status=403)})
    (tmp_path / "jars.py").write_text(SPIDER)
    shell("runspider", "jars.py", "-a", f"url={web.origin}", module="scrapy")
    assert cookies_sent(web) == ["a=1", "a=1; site=1", "a=1; site=1", "b=2", "raw=0", "b=2; site=7", "a=1; site=1"]
