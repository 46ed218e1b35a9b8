import itertools
import random

import pytest

from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.render import assess_render, is_blank
from syndscrapy.policy.rendering import RenderCounts, url_pattern
from syndscrapy.policy.seeds import seed_url
from syndscrapy.policy.urls import url_key
from syndscrapy.policy.waiting import PageState, Wait


def parse(markup):
    return Document(f"{markup}<script></script>".encode(), "http://a.example/app", "utf-8")


@pytest.mark.parametrize(
    ("words", "text", "needed"),
    [
        (60, "Please enable JavaScript to continue.", True),
        (60, "JavaScript is disabled in your browser.", True),
        (60, "Bitte JavaScript aktivieren.", True),
        (60, "We teach JavaScript.", False),
        (60, "<noscript>Please enable JavaScript.</noscript>", False),
        (300, "Please enable JavaScript to view the comments.", False),
    ],
)
def test_a_plea_for_javascript_counts_beside_little_else(words, text, needed):
    assert assess_render(parse(f"<p>{'word ' * words}</p>{text}")).needed is needed


@pytest.mark.parametrize(
    ("markup", "blank"),
    [
        ("", True),
        ("<p>Loading…", True),
        ("<h1>Shop</h1><div id=app></div>", True),
        ("OK", False),
        ("<img src=a>", False),
    ],
)
def test_a_short_page_is_not_a_blank_one(markup, blank):
    assert is_blank(parse(markup)) is blank


def test_hash_routes_are_pages_and_other_fragments_are_not():
    document = parse("<a href='#/a b'></a><a href='#top'></a><a href='/x#!/y'></a><a href='mailto:a#/b'></a>")
    assert document.links_with_routes() == [
        "http://a.example/app#/a%20b",
        "http://a.example/app",
        "http://a.example/x#!/y",
    ]
    keys = [url_key(seed_url(f"a.example/{fragment}")) for fragment in ("", "#top", "#/", "#/a", "#/b")]
    assert keys[0] == keys[1] == keys[2] and len(set(keys)) == 3


@pytest.mark.parametrize(
    ("path", "pattern"),
    [
        ("/", "/"),
        ("/about", "/*"),
        ("/blog/2026/a-long-title/", "/blog/*/*"),
        ("/p/a-brass-lamp/photo.html?size=2&id=7", "/p/*/*.html?id=*&size=*"),
        ("/#/cart", "/#*"),
    ],
)
def test_url_patterns(path, pattern):
    assert url_pattern("https://a.example" + path) == "https://a.example" + pattern


@pytest.mark.parametrize("seed", range(20))
def test_a_pattern_that_starts_to_gain_is_noticed_within_twenty_pages(seed):
    lesson, turn, missed = RenderCounts(), random.Random(seed).randrange(200), 0
    for page in range(turn + 100):
        lesson, renders = lesson.next_page()
        lesson = lesson.after(gained=page >= turn) if renders else lesson
        missed += page >= turn and not renders
    assert missed < 20 and lesson.renders - lesson.gains <= 5 + turn / 20


@pytest.mark.parametrize(
    ("differences", "insists", "seconds"),
    [
        (lambda now: {"scripted": False}, False, 0),
        (lambda now: {}, False, 0.5),
        (lambda now: {"loading": now < 2}, False, 2.25),
        (lambda now: {"blank": True}, False, 3),
        (lambda now: {"complete": False}, False, 5),
        (lambda now: {"digest": now}, False, 8),
        (lambda now: {"loading": True}, False, 8),
        (lambda now: {"loading": True, "blank": True}, False, 24),
        (lambda now: {"complete": now >= 12}, True, 12),
        (lambda now: {"complete": False}, True, 24),
    ],
)
def test_waiting_ends(differences, insists, seconds):
    look = PageState(digest=0, parsed=True, scripted=True, blank=False, complete=True, loading=False, last_answer=0)
    wait = Wait(0, 30, insists=insists)
    assert (
        next(now for now in itertools.count(0, 0.25) if wait.is_over(look._replace(**differences(now)), now)) == seconds
    )
