import random

import pytest

from syndscrapy.errors import OptionError, UsageError
from syndscrapy.extract.html.links import LinkResolver
from syndscrapy.policy.scope import Scope
from syndscrapy.policy.seeds import parse_seeds, seed_url, split_seeds
from syndscrapy.policy.urls import canonical, resolve, url_key
from syndscrapy.settings.config import CrawlConfig

PIECES = [*"/?#:&=.%\\ \t@;aB1é", "..", "//", "%2f", "%7E", "http:", "https://", "utm_x=1", "[", "\n"]


def random_reference(chance):
    return "".join(chance.choices(PIECES, k=chance.randint(0, 7)))


@pytest.mark.parametrize(
    "twin",
    [
        "http://a/p~?y=2&x=1",
        "http://a/p%7e?x=%31&y=2&",
        "http://u:p@a/p~?x=1&y=2&UTM_Source=m&fbclid=9",
        "http://a/p~;JSESSIONID=AB12?x=1&y=2",
        "http://a/p~?x=1&y=2&sid=" + "0f" * 16,
    ],
)
def test_spellings_of_one_page_share_a_key(twin):
    assert url_key(twin) == url_key("http://a/p~?x=1&y=2")


def test_different_pages_have_different_keys():
    paths = [
        "a",
        "a/",
        "A",
        "a/b",
        "a%2Fb",
        "a?x",
        "a?x=",
        "a?x=1&x=2",
        "a?x=2&x=1",
        "a?sid=7",
        "a?session_id=12",
        "a?ref=x",
    ]
    assert len({url_key(f"http://a/{path}") for path in paths}) == len(paths)
    assert url_key("http://a/b/?x", True) == url_key("http://a/b?x", True)


def test_a_key_is_stable_across_releases():
    assert url_key("https://example.com/a?b=1").hex() == "d1c6a55e4b5179df888d6420a9fa32fb"


def test_shuffling_a_query_and_adding_tracking_keeps_the_key():
    chance = random.Random(1)
    for _ in range(500):
        pairs = [f"{name}={chance.randrange(99)}" for name in chance.sample("abcdefgh", chance.randint(0, 5))]
        noisy = chance.sample([*pairs, "utm_medium=x"], len(pairs) + 1)
        key = canonical("http://a/?" + "&".join(pairs))
        assert key == canonical("http://a/?" + "&".join(noisy)) == canonical(key)


def test_the_caching_resolver_agrees_with_the_plain_one():
    chance = random.Random(2)
    for _ in range(20_000):
        base = chance.choice(["http://a/b/c?q/r", "http://a/b/d", "https://a/b/", "http://a/b/c#x/y"])
        reference = random_reference(chance)
        expected = resolve(reference, base)
        assert LinkResolver(base, "utf-8").each([reference]) == ([expected] if expected else []), (base, reference)
        assert not expected or url_key(expected)


def test_a_query_is_sent_in_its_pages_encoding():
    assert resolve("/é?q=é€日", "http://a/", "cp1252") == "http://a/%C3%A9?q=%E9%80%26%2326085%3B"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" Example.COM ", "https://example.com/"),
        ("localhost:8000/a#b", "https://localhost:8000/a"),
        ("HTTP://bücher.example:80", "http://xn--bcher-kva.example/"),
        ("[::1]:81", "https://[::1]:81/"),
    ],
)
def test_seeds_as_typed(typed, meant):
    assert seed_url(typed) == meant


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "two words",
        "/a/path",
        "mailto:a@b.example",
        "a.example,b.example",
        "http//a.example",
        "a.example/" + "x" * 8000,
    ],
)
def test_what_is_no_seed(typed):
    with pytest.raises(UsageError):
        seed_url(typed)


def test_a_password_leaves_the_seed_and_every_message():
    seeds = parse_seeds(["http://ann:s%40me@a.example/x@y"])
    assert (seeds.urls, seeds.logins) == (["http://a.example/x@y"], {"http://a.example": "Basic YW5uOnNAbWU="})
    with pytest.raises(UsageError, match=r"^'ftp://a.example'"):
        seed_url("ftp://ann:secret@a.example")


def test_seeds_in_one_argument():
    assert split_seeds("a.example,http://b/?ids=1,2,https://c/x, d.example") == [
        "a.example",
        "http://b/?ids=1,2",
        "https://c/x",
        "d.example",
    ]


@pytest.mark.parametrize(
    ("options", "seed", "inside", "outside"),
    [
        ({}, "https://a/x", ["http://www.a/", "http://a:443/"], ["https://a:8443/", "https://b.a/", "https://a@b/"]),
        ({"scope": "subdomains"}, "http://www.a.b.com/", ["http://x.y.a.b.com/"], ["http://ba.b.com/", "http://b.com/"]),
        ({"scope": "subdomains"}, "https://www.gov.uk/", ["https://x.www.gov.uk/"], ["https://other.gov.uk/"]),
        ({"scope": "prefix"}, "http://a/docs", ["http://a/docs?p=2", "http://a/docs/b"], ["http://a/docs-old", "http://b/docs/"]),
        ({"scope": "prefix"}, "http://a/docs/intro.html", ["http://a/docs/b"], ["http://a/"]),
        ({"scope": "prefix"}, "http://a/v/3.11", ["http://a/v/3.11/b"], ["http://a/v/3.12/"]),
        ({"scope": "regex", "include": "/x", "exclude": "y$"}, "http://a/", ["http://b/x"], ["http://a/", "http://b/xy"]),
        ({"keywords": "auto"}, "http://a/Caf%C3%A9/index.html", ["http://a/b/caf%C3%A9-menu"], ["http://a/index.html"]),
        ({"scope": "all"}, "http://a/", ["http://b/"], ["http://a/" + "x" * 8000]),
    ],
)  # fmt: skip
def test_scopes(options, seed, inside, outside):
    scope = Scope(CrawlConfig(**options), [seed])
    assert [url for url in inside + outside if not scope.refusal(url)] == inside


@pytest.mark.parametrize("options", [{"scope": "regex"}, {"keywords": "auto"}])
def test_a_scope_that_could_follow_nothing_is_refused(options):
    with pytest.raises(OptionError):
        Scope(CrawlConfig(**options), ["http://a/"])
