"""Retry-After where it is least expected, and Secure cookies where there is no TLS."""

from web import answer, linking, moved, sequence


def test_a_redirect_waits_for_as_long_as_it_asks(crawl, site):
    web = site({"/": moved("/ready", 302, Retry_After=1), "/ready": linking("ready")})
    assert crawl(web / "").titles == ["ready"]
    first, second = (visit.time for visit in web.visits if visit.path in web.pages)
    assert second - first >= 1


def test_a_403_that_says_when_to_come_back_is_a_rate_limit(crawl, site):
    web = site({"/": sequence(answer(status=403, Retry_After=1), linking("home", "/no")), "/no": answer(status=403)})
    assert crawl(web / "").titles == ["home"]
    assert web.asked == ["/", "/", "/no"]


def test_a_secure_cookie_goes_back_to_loopback(crawl, site):
    web = site({"/": linking("home", "/a", Set_Cookie="id=1; Secure"), "/a": linking("a")})
    crawl(web / "")
    assert [visit.headers.get("cookie") for visit in web.visits if visit.path == "/a"] == ["id=1"]
