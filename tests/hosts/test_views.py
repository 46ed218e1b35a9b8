"""Crawls of sites with views of their pages, and with hints that are wrong."""

import random
import re

import pytest
from web import answer, linking

from syndscrapy.policy.traps.view_urls import exclusion
from syndscrapy.reports.patterns import shape_pattern

NAMES = [f"{a}{b}ra" for a in "bdfg" for b in "aeiou"]
NOINDEX = '<meta name="robots" content="noindex">'


def prose(seed):
    chance = random.Random(seed)
    return "<p>" + " ".join("".join(chance.choices("bdfgkaeiou", k=6)) for _ in range(20)) + ".</p>"


def nofollow(*links):
    return "".join(f'<a rel="nofollow" href="{link}">tool</a>' for link in links)


def wiki(site, page, view, show):
    """Each page links to one view of itself."""
    pages = {"/": linking("home", *map(page.format, NAMES))}
    for name in NAMES:
        pages[page.format(name)] = linking(name, extra=prose(name) + nofollow(view.format(name)))
        pages[view.format(name)] = show(name)
    return site(pages)


CUT = {
    "a copy on every path": ("/posts/{}/", "/posts/{}/?zu=4", lambda name: linking(name, extra=prose(name)), "?zu="),
    "a diff": ("/w?p={}", "/w?p={}&do=diff", lambda name: linking(name, extra=prose(name * 2)), "/w?do=diff"),
    "a tool in the path": ("/wiki/{}", "/wiki/{}/kilde", lambda _: linking("Kilde", extra=NOINDEX), "/wiki/*/kilde"),
    "a way back": ("/p/{}", "/in?next=/p/{}", lambda _: answer('<input type="password">'), "/in?next=*"),
}


@pytest.mark.parametrize("case", CUT)
def test_a_fruitless_view_is_sampled_cut_and_explained(crawl, site, case):
    page, view, show, pattern = CUT[case]
    web = wiki(site, page, view, show)
    result = crawl(web / "", per_host_concurrency=1)
    assert set(web.asked[:21]) == {"/", *map(page.format, NAMES)} and 23 <= len(web.asked) <= 27
    assert pattern in result.status.incomplete[-1] and "--follow-traps" in result.status.incomplete[-1]
    assert pattern in crawl.explain(web.origin + view.format(NAMES[-1])).reasons[0]
    assert len(crawl.resume(follow_traps=True).pages) == 41


WHOLE = {
    "translations": ("/w?p={}&lang=fr", lambda name: linking(name[::-1], extra=NOINDEX + prose(name * 2))),
    "second pages": ("/w?p={}&page=2", lambda name: linking(name, extra=NOINDEX + prose(name * 2))),
    "tabs": ("/w?p={}&tab=specs", lambda name: linking(name, extra=prose(name * 2))),
    "prices": ("/w?p={}&size=l", lambda name: linking(name, extra=f"{prose(name)}<p>£{NAMES.index(name)}</p>")),
    "the only way on": ("/w?p={}&do=list", lambda name: linking(name, f"/more/{name}", extra=NOINDEX)),
}


@pytest.mark.parametrize("case", WHOLE)
def test_hints_lose_no_page_that_has_something(crawl, site, case):
    web = wiki(site, "/w?p={}", *WHOLE[case])
    assert not crawl(web / "").status.stats.skipped and set(web.asked) >= set(web.pages)


def test_a_cut_spares_new_values_unknown_pages_and_what_a_sitemap_lists(crawl, site):
    web = wiki(site, "/w?p={}", "/w?p={}&do=print", lambda name: linking(name, extra=prose(name)))
    late = ["/w?p=gura&do=index", "/w?p=hidden&do=print"]
    web.pages["/w?p=gura"] = linking("gura", extra=prose("gura") + nofollow(*late))
    listed = f"<urlset><url><loc>{web / 'w?p=gora&amp;do=print'}</loc></url></urlset>"
    web.pages |= {"/sitemap.xml": answer(listed, kind="text/xml")} | dict.fromkeys(late, linking("late"))
    assert crawl(web / "", per_host_concurrency=1).status.stats.skipped > 10
    assert {*late, "/w?p=gora&do=print"} <= set(web.asked)


def test_the_exclusion_of_a_urls_family_matches_it():
    chance = random.Random(2)
    parts = [*"/?&=-.+(1", "edit", "sort=", "a", "%2F", "2026", "/history"]
    for _ in range(2000):
        url = "http://a.test/" + "".join(chance.choices(parts, k=chance.randrange(7)))
        assert re.search(exclusion(shape_pattern(url)), url), url


def test_a_cut_parameter_does_not_stop_a_pager_that_always_carries_it(crawl, site):
    web = wiki(site, "/w?p={}", "/w?p={}&limit=50", lambda name: linking(name, extra=prose(name)))
    parts = [f"/w?p=gura&limit=50&offset={50 * n}" for n in range(1, 5)]
    web.pages["/w?p=gura"] = linking("gura", extra=prose("gura") + nofollow(parts[0]))
    for number, part in enumerate(parts, 1):
        web.pages[part] = linking("gura", extra=prose(part) + nofollow(*parts[number : number + 1]))
    crawl(web / "", per_host_concurrency=1)
    assert set(parts) <= set(web.asked)


def test_a_commits_hash_makes_a_view_of_a_file_and_names_a_commit(crawl, site):
    hashes = [f"{random.Random(name).getrandbits(160):040x}" for name in NAMES]
    pages = {"/": linking("home", *(f"/tree/{name}" for name in NAMES), *(f"/show/?id={each}" for each in hashes))}
    for name, commit in zip(NAMES, hashes, strict=True):
        pages[f"/show/?id={commit}"] = linking("show", f"/tree/{name}?id={commit}", extra=prose(commit))
        pages[f"/tree/{name}"] = pages[f"/tree/{name}?id={commit}"] = linking(name, extra=prose(name))
    result = crawl(site(pages) / "", per_host_concurrency=1)
    assert result.titles.count("show") == 20 and result.status.stats.skipped_by_reason["trap"] >= 15
