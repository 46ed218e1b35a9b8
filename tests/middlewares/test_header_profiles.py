import pytest
from web import OTHER, linking, robots

from syndscrapy.policy.profiles import profile_headers


def sent_to(web):
    return {visit.path: visit.headers for visit in web.visits}


@pytest.mark.parametrize("profile", ["chrome", "firefox", "safari"])
def test_a_profile_is_consistent_and_robots_txt_is_still_read_as_syndscrapy(crawl, site, profile):
    other = site({"/": linking("other")}, OTHER)
    rules = robots("User-agent: syndscrapy\nDisallow: /no")
    web = site({"/robots.txt": rules, "/?q=1": linking("home", "/a", "/no", other / ""), "/a": linking("a")})
    crawl(web / "?q=1", scope="all", header_profile=profile, locale="pt_br.UTF-8")
    visits = [sent_to(web)["/?q=1"], sent_to(web)["/a"], sent_to(other)["/"]]
    assert web.asked == ["/?q=1", "/a"]
    assert [(each.get("referer"), each["sec-fetch-site"]) for each in visits] == [
        (None, "none"),
        (web / "?q=1", "same-origin"),
        (web / "", "cross-site"),
    ]
    for headers in visits:
        assert profile in headers["user-agent"].lower() and headers["accept-language"] == "pt-BR,pt;q=0.9"
        assert ("sec-ch-ua" in headers) == ("image/webp" in headers["accept"]) == (profile == "chrome")


def test_a_locale_alone_changes_only_the_language(crawl, site):
    web = site({"/": linking("home", "/a")})
    crawl(web / "", locale="de")
    headers = sent_to(web)["/a"]
    assert (headers["accept-language"], headers["user-agent"][:11], "referer" in headers) == (
        "de",
        "syndscrapy/",
        False,
    )


def test_the_users_own_headers_outrank_a_profile(crawl, site):
    web = site({"/": linking("home")})
    crawl(web / "", header_profile="chrome", user_agent="mine/1", header="Accept-Language: fi")
    headers = sent_to(web)["/"]
    assert (headers["user-agent"], headers["accept-language"], "sec-ch-ua" in headers) == ("mine/1", "fi", False)


def test_plain_http_gets_no_secure_headers_and_no_referer_from_https():
    assert set(profile_headers("safari", "http://a.example/", "https://a.example/x")) == {"User-Agent", "Accept"}
    assert profile_headers("safari", "https://a.shop.co.uk/", "https://b.shop.co.uk/")["Sec-Fetch-Site"] == "same-site"
