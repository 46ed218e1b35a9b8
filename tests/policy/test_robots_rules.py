import random

import pytest

from syndscrapy.policy.retry import backoff, retry_after
from syndscrapy.policy.robots import MAX_ROBOTS_BYTES, RobotsRules, robots_text


def rules(body, agent="syndscrapy/1 (+x)"):
    return RobotsRules(robots_text(body.encode() if isinstance(body, str) else body), agent)


@pytest.mark.parametrize(
    "body",
    [
        "User-agent: SYNDSCRAPY/2.0\nDisallow: /no\nUser-agent: *\nDisallow: /",
        "User-agent: syndscrapy-news\nUser-agent: synd\nDisallow: /\n\nUser-agent: *\nDisallow: /no",
        "Disallow: /yes\nUser-agent: *\nSitemap: /s.xml\nCrawl-delay: 1\n\nUser-agent: other\nDisallow: /no # why",
        "User-agent: *\nDisallow: /*o$\nDisallow: /yes\nAllow: /yes",
        "User-agent: *\nDisallow: /%6Eo",
        "User-agent: *\r\nDisallow: /no".encode("utf-16"),
    ],
)
def test_a_file_that_forbids_one_path(body):
    assert [rules(body).allows(f"http://a/{path}") for path in ("yes", "no")] == [True, False]


def test_an_empty_group_of_our_own_outranks_the_star():
    assert rules("User-agent: *\nDisallow: /\nUser-agent: syndscrapy\nDisallow:").allows("http://a/x")


def test_the_longest_forbidding_line_is_named():
    found = rules("User-agent: *\nDisallow: /a\n\nDisallow: /a/b\nAllow: /a/b/c")
    assert (found.forbidding_line("http://a/a/b"), found.forbidding_line("http://a/a/b/c")) == (
        (4, "Disallow: /a/b"),
        None,
    )


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ("User-agent: *\nCrawl-delay: 1,5 seconds", 1.5),
        ("User-agent: *\nCrawl-delay: 9\n\nUser-agent: syndscrapy\nCrawl-delay: 2", 2),
        ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: other\nCrawl-delay: 60", 1),
        ("User-agent: *\nCrawl-delay: -1\nCrawl-delay: inf", 0),
    ],
)
def test_crawl_delay(body, seconds):
    assert rules(body).crawl_delay == seconds


def test_a_rule_cut_by_the_size_limit_is_dropped():
    start = b"User-agent: *\nDisallow: /no\n#"
    found = rules((start.ljust(MAX_ROBOTS_BYTES - 12) + b"\nDisallow: /never")[:MAX_ROBOTS_BYTES])
    assert (found.allows("http://a/yes"), found.allows("http://a/no")) == (True, False)


def test_junk_between_lines_changes_no_rule():
    chance = random.Random(4)
    for _ in range(300):
        junk = [chance.randbytes(30).replace(b"\n", b"").replace(b"\r", b"") for _ in range(2)]
        found = rules(b"User-agent: *\n" + junk[0] + b"\nDisallow: /no\n#" + junk[1] + b"Disallow: /yes")
        assert (found.allows("http://a/yes"), found.allows("http://a/no")) == (True, False)


@pytest.mark.parametrize(
    ("header", "date", "seconds"),
    [
        (" 7 ", None, 7),
        ("9" * 500, None, 86_400),
        ("Thu, 01 Jan 1970 00:20:00 GMT", None, 200),
        ("Fri, 01 Jan 1971 00:00:30 GMT", "Fri, 01 Jan 1971 00:00:00 GMT", 30),
        ("Thu, 01 Jan 1970 00:00:01 GMT", None, 0),
        ("-5", None, 0),
        ("soon", None, 0),
        (None, None, 0),
    ],
)
def test_retry_after(header, date, seconds):
    assert retry_after(header, 1000, date) == seconds


def test_backoff_doubles_to_a_ceiling_and_jitter_only_lengthens_it():
    assert [backoff(retries, 0) for retries in (0, 1, 2, 100)] == [1, 2, 4, 60]
    assert backoff(1, 1) == 3
