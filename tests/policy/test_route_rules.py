import random
from contextlib import suppress

import pytest

from syndscrapy.errors import UsageError
from syndscrapy.inputs.proxy_file import read_proxy_file
from syndscrapy.policy.proxy_routes import DIRECT, OriginRoutes, Pool, named_proxies
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.proxies import parse_proxy

URLS = ["http://ann:p%40s%2Cs@a.example:3128", "http://b.example:8080"]
LISTS = [
    "# mine\nhttp://ann:p%40s%2Cs@a.example:3128/\n\n  b.example:8080  # spare\nHTTP://B.example:8080",
    "ann:p@s,s@a.example:3128\nb.example:8080",
    "a.example:3128:ann:p@s,s\nb.example:8080",
    'a.example,3128,ann,"p@s,s"\nb.example,8080,,\n,,,',
    "Country;Port;IP Address;User name;Password\nDE;3128;a.example;ann;p@s,s\nFR;8080;b.example;;",
    '["ann:p@s,s@a.example:3128", "b.example:8080"]',
]


@pytest.mark.parametrize("text", LISTS)
def test_a_proxy_list_as_vendors_write_it(text):
    assert read_proxy_file(text.replace("\n", "\r\n").encode("utf-16")) == URLS


def test_a_bad_line_is_named_but_not_shown():
    with pytest.raises(UsageError, match=r"^line 2: a proxy must look like") as caught:
        read_proxy_file(b"a.example:1\nann:sesame@\n")
    assert "sesame" not in str(caught.value) + repr(CrawlConfig(proxy="ann:sesame@a.example:1"))


def test_brackets_hold_only_an_ipv6_address():
    assert read_proxy_file(b"[::1]:1") == ["http://[::1]:1"]
    with pytest.raises(UsageError, match="a proxy must look like"):
        read_proxy_file(b"[.]:1")


def test_whatever_is_accepted_is_stored_in_a_form_that_reads_the_same():
    chance = random.Random(4)
    for _ in range(2000):
        text = list(chance.choice(LISTS))
        text[chance.randrange(len(text))] = chance.choice(["", *':@%/[]"é ,'])
        with suppress(UsageError):
            urls = read_proxy_file("".join(text).encode())
            assert [parse_proxy(url).url for url in urls] == urls


def test_logins_at_one_address_are_separate_routes():
    assert list(named_proxies(["a:1@[::1]:80", "b:2@[::1]:80", "a:1@[::1]:80"])) == ["[::1]:80", "[::1]:80#2"]


def test_three_faults_in_a_row_rest_a_proxy_for_five_minutes():
    pool, standing = Pool(["a"], auto=False, rotation="per-origin"), OriginRoutes()
    for result in ("fault", "fault", "success", "fault", "fault"):
        pool.record(standing, "a", result, 0.1, 1)
    assert pool.choose(OriginRoutes(), [], 100) == "a"
    pool.record(standing, "a", "fault", None, 100)
    assert [pool.choose(OriginRoutes(), [], now) for now in (101, 399, 401)] == [None, None, "a"]


def test_one_blip_does_not_move_an_origin_off_the_direct_route():
    pool, standing = Pool(["a"], auto=True, rotation="per-origin"), OriginRoutes()
    assert pool.choose(standing, [], 0) == DIRECT
    for route, result in [(DIRECT, "success"), (DIRECT, "failure"), (DIRECT, "success"), ("a", "success")]:
        pool.record(standing, route, result, 0.1, 1)
    assert (pool.choose(standing, [], 2), pool.choose(standing, [DIRECT], 2)) == (DIRECT, "a")


def test_of_equally_reliable_proxies_the_faster_is_tried_first():
    pool, standing = Pool(["slow", "fast"], auto=True, rotation="per-origin"), OriginRoutes(DIRECT)
    for route, seconds in [("slow", 1.0), ("slow", 2.0), ("fast", 0.2)]:
        pool.record(standing, route, "success", seconds, 1)
    assert (standing.scores["slow"].latency, pool.choose(standing, [DIRECT], 2)) == (pytest.approx(1.3), "fast")


def test_a_clock_that_was_ahead_rests_no_proxy_for_long():
    pool, standing, year = Pool(["a", "b"], auto=False, rotation="per-origin"), OriginRoutes(), 365 * 86_400
    for result in ("success", "fault", "fault", "fault"):
        pool.record(standing, "a", result, 0.1, year)
    assert [pool.fresh_route(standing, ["b"], now) for now in (year, 100)] == [None, "a"]
    for name in "abbb":
        pool.record(standing, name, "fault", None, 100)
    assert pool.choose(standing, [], 200) is None, "nor is it tried for ever as the last one that worked"
