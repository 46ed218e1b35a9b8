"""No alert without an edit: second fetches, volatile blocks, and pages that only say that they are missing."""

import itertools
from dataclasses import replace

import pytest
from rechecks import counts, log, recheck
from web import answer, linking, sequence

from syndscrapy.change.compare import boilerplate_edits
from syndscrapy.change.meaning import Rules, first_fingerprint
from syndscrapy.core import page_lifecycle
from syndscrapy.monitoring import template_edits

PROSE = "<p>" + "The lamp is turned by hand from one piece of brass, and then polished. " * 5 + "</p>"


def lamp(extra="", **headers):
    return linking("Lamp", extra=f"<main><h1>Lamp</h1>{PROSE}{extra}</main>", **headers)


def edits():
    return [[line for line in change.diff.splitlines()[2:] if line[0] in "+-"] for change in log()]


def test_a_random_block_is_learned_and_then_costs_no_second_fetch(site, crawl):
    visits, price = itertools.count(), ["£89"]
    web = site({"/": lambda _: lamp(f"<p>{price[0]}</p><p>Tip {next(visits)}</p>")})
    crawl(web / "")
    fetches = []
    for _ in range(3):
        before = len(web.asked)
        assert counts() == {"representation_changed": 1}
        fetches.append(web.asked[before:].count("/"))
    assert fetches == [2, 2, 1]
    assert "differ on every visit and are passed over: 1" in " ".join(crawl.explain(web / "").reasons)
    price[0] = "£79"
    recheck()
    assert edits() == [["-£89", "+£79"]]


@pytest.mark.parametrize("second", ["Closed on Friday", "Open today"], ids=["saved twice", "a stale cache"])
def test_an_edit_that_the_second_fetch_does_not_bear_out_is_found_by_the_next_check(site, crawl, second):
    web = site({"/": lamp("<p>Open today</p>")})
    crawl(web / "")
    answers = ["Closed on Monday", second, "Closed on Friday"]
    web.pages["/"] = sequence(*(lamp(f"<p>{text}</p>", ETag=f'"{text}"') for text in answers))
    assert counts() == {"representation_changed": 1}
    assert counts() == {"semantic_changed": 1}
    assert edits() == [["-Open today", "+Closed on Friday"]]


def test_a_change_stands_if_the_second_fetch_fails_and_a_price_needs_none(site, crawl):
    web = site({"/": lamp("<p>Open</p><p>£5</p>")})
    crawl(web / "")
    web.pages["/"] = sequence(lamp("<p>Closed</p><p>£5</p>"), answer(status=503))
    assert counts() == {"semantic_changed": 1}
    web.pages["/"], before = lamp("<p>Closed</p><p>£6</p>"), len(web.asked)
    assert counts() == {"semantic_changed": 1}
    assert web.asked[before:].count("/") == 1


def test_a_block_that_follows_the_visitor_is_found_by_asking_as_a_stranger(site, crawl):
    def shop(visit):
        seen = int(visit.headers.get("cookie", visit.headers.get("Cookie", "n=0")).removeprefix("n="))
        trail = "".join(f'<li><a href="https://elsewhere.example/{n}">Item {n}</a><p>£{n}</p>' for n in range(seen))
        return lamp(f"<h2>Just for you</h2><ul>{trail}</ul>" if seen else "", Set_Cookie=f"n={seen + 1}")

    crawl(site({"/": shop}) / "")
    assert [counts() for _ in range(4)] == [{"representation_changed": 1}] * 4


def test_the_users_own_cookies_go_with_the_second_fetch(site, crawl, tmp_path):
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tmember\tk7\n")
    web = site({"/": lamp("<p>Open</p>")})
    crawl(web / "", cookies_file=tmp_path / "cookies.txt")
    web.pages["/"] = lamp("<p>Closed</p>")
    assert counts() == {"semantic_changed": 1}
    assert ["member=k7" in visit.headers.values() for visit in web.visits if visit.path == "/"] == [True] * 3


def test_markup_with_no_text_is_believed_only_the_second_time(site, crawl):
    web = site({"/": lamp()})
    crawl(web / "")
    web.pages["/"] = answer("<html><body><div></div></body></html>")
    assert [counts(), counts()] == [{"failed": 1}, {"semantic_changed": 1}]


def test_a_page_that_says_it_is_missing_is_gone_once_and_can_come_back(site, crawl):
    missing = linking("Not found", extra="<main><h1>Page not found</h1><p>This page does not exist.</p></main>")
    web = site({"/": linking("Home", "/lamp", "/typo"), "/lamp": lamp(), "/typo": missing})
    crawl(web / "")
    web.pages |= {"/lamp": missing}
    recheck(), recheck()
    web.pages |= {"/lamp": lamp()}
    recheck()
    assert [(change.url, change.change) for change in log()] == [(web / "lamp", "gone"), (web / "lamp", "new")]


def test_the_log_keeps_an_order_that_was_ignored(site, crawl):
    web = site({"/": lamp("<ul><li>Welder<li>Packer</ul>")})
    crawl(web / "", ignore_order=True)
    for jobs in ("<li>Packer<li>Welder", "<li>Welder<li>Glazier<li>Packer"):
        web.pages["/"] = lamp(f"<ul>{jobs}</ul>")
        recheck()
    reordered, _ = log(everything=True)
    assert (reordered.change, "--ignore-order" in reordered.note, "+" in reordered.diff) == (
        "representation_changed",
        True,
        True,
    )
    assert edits() == [["+Glazier"]]


def test_an_upgraded_crawl_without_bodies_raises_no_alarm_and_hides_no_edit(site, crawl, monkeypatch):
    def as_released(services, attempt, page, record=page_lifecycle.record):
        first = first_fingerprint(attempt.response.body, "text/html", page.url, "utf-8", Rules())
        assert first != page.semantic_sha256
        return record(services, attempt, replace(page, semantic_sha256=first))

    picture = '<img src="/a.png" alt="Lamp">'
    web = site({"/same": lamp(picture), "/edited": lamp(picture)})
    with monkeypatch.context() as release:
        release.setattr(page_lifecycle, "record", as_released)
        release.setattr(page_lifecycle, "FINGERPRINT_VERSION", 1)
        crawl(web / "same", web / "edited", store_bodies=False)
    web.pages |= {"/same": lamp(picture + "<!-- cached -->"), "/edited": lamp(picture + "<p>Recalled</p>")}
    assert counts() == {"representation_changed": 1, "semantic_changed": 1}
    assert [change.url for change in log()] == [web / "edited"]


def test_an_edit_to_the_footer_is_counted_on_every_page_though_few_are_read_for_it(site, crawl, monkeypatch):
    def pages(month, visit):
        footer = "<footer><p>Built in {}</p><hr><p>Copper Ltd</p><p class=id>Request {}</p></footer>".format
        return {f"/{n}": linking("Lamp", extra=f"<main>Lamp {n}</main>{footer(month, visit + n)}") for n in range(40)}

    web = site(pages("May", 100))
    crawl(*(web / str(n) for n in range(40)))
    web.pages, readings = pages("June", 200), []
    monkeypatch.setattr(
        template_edits, "boilerplate_edits", lambda *both: readings.append(1) or boilerplate_edits(*both)
    )
    result = recheck()
    assert result.counts["representation_changed"] == 40 and len(readings) == 22
    assert result.template_edits['"Built in May" became "Built in June"'] == 40
