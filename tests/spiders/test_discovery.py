"""Sitemaps and feeds in a crawl, and `map`."""

import asyncio
import gzip

import pytest
from web import FORBIDDEN, OTHER, answer, ladder, linking, moved, robots, until

from syndscrapy.errors import SyndscrapyError
from syndscrapy.policy import discovery
from syndscrapy.runtime import LocalCrawler
from syndscrapy.runtime.operations.mapping import map_site


def urlset(*urls, date=None):
    lastmod = f"<lastmod>{date}</lastmod>" if date else ""
    return answer(
        f"<urlset>{''.join(f'<url><loc>{url}</loc>{lastmod}</url>' for url in urls)}</urlset>", kind="text/xml"
    )


def index(*urls):
    members = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return answer(f"<sitemapindex>{members}</sitemapindex>", kind="text/xml")


def feed_link(path, title="Posts"):
    return f'<link rel="alternate" type="application/rss+xml" title="{title}" href="{path}">'


def test_listed_pages_have_depth_one_and_obey_scope_robots_and_egress(crawl, site):
    inner, cdn = site(address=FORBIDDEN), site(address=OTHER)
    web = site({"/": linking("home", "/a"), "/a": linking("a", "/b"), "/b": linking("b"), "/c": linking("c")})
    web.pages["/robots.txt"] = robots(f"User-agent: *\nDisallow: /no\nSitemap: {cdn / 'old'}\nSitemap: {inner / 'map'}")
    cdn.pages |= {"/old": moved("/new"), "/new": urlset(web / "b", web / "c", web / "no", cdn / "page", inner / "")}
    result = crawl(web / "")
    assert result.titles == ["a", "b", "c", "home"] and len(result.pages) == 4
    assert (result["/b"].depth, result["/c"].depth) == (1, 1) and result["/c"].parent_url.startswith(cdn.origin)
    assert result.status.stats.skipped_by_reason == {"out_of_scope": 2, "robots_denied": 1}
    assert not inner.sockets and "/page" not in cdn.asked
    assert any(line.startswith(f"{inner / 'map'} was not read whole") for line in result.status.incomplete)


@pytest.mark.parametrize("reply", [answer(status=404), answer(status=403), linking("Not found"), answer("")])
def test_a_site_without_a_sitemap_is_complete(crawl, site, reply):
    status = crawl(site(ladder(3) | {"/sitemap.xml": reply}) / "").status
    assert (status.state, status.stats.done, status.incomplete) == ("completed", 3, [])


def test_a_bad_sitemap_is_reported_keeps_what_it_had_and_can_be_tried_again(crawl, site):
    web = site({"/": linking("home"), "/a": linking("a"), "/b": linking("b")})
    web.pages["/sitemap.xml"] = index(web / "cut", web / "missing")
    web.pages["/cut"] = answer(f"<urlset><url><loc>{web / 'a'}</loc></url><url><lo")
    result = crawl(web / "")
    assert result.titles == ["a", "home"]
    assert result.status.incomplete == [
        f"{web / 'cut'} was not read whole: it is cut off",
        f"{web / 'missing'} was not read whole: it answers HTTP 404",
    ]
    web.pages |= {"/cut": urlset(web / "a"), "/missing": urlset(web / "b")}
    result = crawl.resume(retry_failed=True)
    assert (result.titles, result.status.incomplete) == (["a", "b", "home"], [])


def test_indexes_that_branch_without_end_stop_at_a_bound(crawl, site, monkeypatch):
    monkeypatch.setattr(discovery, "MAX_NESTED_INDEXES", 5)
    web = site({"/": linking("home"), "/robots.txt": robots("")})
    web.pages["*"] = lambda visit: index(*(web.origin + visit.path + letter for letter in "abc"))
    status = crawl(web / "").status
    assert (status.state, status.stats.sitemaps) == ("completed", 1 + 3 + 5 * 3)
    assert "over 5 nested indexes" in status.incomplete[0]


def test_a_budget_reads_no_more_sitemaps_than_it_needs(crawl, site):
    web = site({"/": linking("home"), "*": linking("listed"), "/robots.txt": robots("")})
    web.pages["/sitemap.xml"] = index(*(web / f"map{n}" for n in range(30)))
    web.pages |= {f"/map{n}": urlset(*(web / f"{n}-{m}" for m in range(10))) for n in range(30)}
    status = crawl(web / "", max_pages=8, per_host_concurrency=1).status
    assert (status.state, status.stats.done, status.stats.sitemaps) == ("completed", 8, 2)
    assert "29 sitemaps or feeds not read, as --max-pages 8 is reached" in status.incomplete
    assert crawl.resume(max_pages=1000, per_host_concurrency=8).status.stats.done == 301


def test_feeds_obey_scope_and_those_of_comments_are_left(crawl, site):
    away = site(address=OTHER)
    links = feed_link("/feed") + feed_link("/talk", "Comments") + feed_link(away / "feed")
    web = site({"/": linking("home", extra=links), "/a": linking("a")})
    web.pages["/feed"] = answer(f"<rss><channel><item><link>{web / 'a'}</link></item></channel></rss>", kind="text/xml")
    assert crawl(web / "").titles == ["a", "home"]
    assert (sorted(web.asked), away.visits) == (["/", "/a", "/feed"], [])


def test_sitemaps_are_found_when_the_rules_of_robots_are_ignored(crawl, site):
    web = site(
        {"/": linking("home"), "/a": linking("a"), "/robots.txt": robots("Sitemap: /map\nUser-agent: *\nDisallow: /")}
    )
    web.pages["/map"] = urlset(web / "a")
    assert crawl(web / "", ignore_robots=True).titles == ["a", "home"]


def test_discovery_carries_on_after_a_kill(shell, site):
    web = site({"/": linking("home"), "/a": linking("a"), "/b": linking("b")})
    web.pages |= {"/sitemap.xml": index(web / "one", web / "two"), "/one": urlset(web / "a")}

    def kill(_):
        web.pages["/two"] = urlset(web / "b")
        process.kill()
        return b""

    web.pages["/two"] = kill
    process = shell.start("crawl", web / "", "--crawl-id", "t")
    until(lambda: process.poll() is not None)
    shell("resume", "t")
    assert shell.titles() == ["a", "b", "home"]
    assert [visit.path for visit in web.visits].count("/sitemap.xml") == 1


def test_map_follows_the_seeds_redirect_and_says_when_it_is_cut_short(site):
    web = site({"/": linking("home", "/x")}, OTHER)
    web.pages["/sitemap.xml"] = urlset(*(web / n for n in range(5)), web / 0, "http://127.0.0.9/", date="2026-05-01")
    front = site({"/": moved(web / "")})
    found = asyncio.run(map_site(front / "", {}))
    assert [(each.url, each.last_modified) for each in found.urls] == [(web / n, "2026-05-01") for n in range(5)]
    assert (found.source, found.incomplete, web.asked) == ("sitemap", [], ["/"])
    short = asyncio.run(map_site(web / "", {}, limit=2))
    assert (len(short.urls), short.incomplete) == (2, ["there are more than the limit of 2"])


def test_map_by_links_has_a_limit_and_a_dead_site_is_an_error(site):
    web = site(ladder(20))
    found = asyncio.run(LocalCrawler().map(web / "", limit=5))
    assert (found.source, len(found.urls)) == ("links", 5) and "the limit of 5" in found.incomplete[0]
    web.stop()
    with pytest.raises(SyndscrapyError, match="cannot connect"):
        asyncio.run(map_site(web / "", {"retries": 0}))


@pytest.mark.parametrize(
    ("rules", "reply", "problem"),
    [
        ("Sitemap: /sitemap.xml", answer(status=403), "it answers HTTP 403"),
        ("Sitemap: /sitemap.xml", linking("Sign in"), "it is not a sitemap or feed"),
        ("", answer(status=403, cf_mitigated="challenge"), "the site sent a test for bots"),
        ("", answer("<html><title>Just a moment...</title>Verify you are human"), "the site sent a test for bots"),
    ],
)
def test_the_usual_sitemap_is_reported_if_it_is_named_or_challenged(crawl, site, rules, reply, problem):
    web = site(ladder(1) | {"/robots.txt": robots(rules), "/sitemap.xml": reply})
    (line,) = crawl(web / "").status.incomplete
    assert line.startswith(f"{web / 'sitemap.xml'} was not read whole: {problem}")


async def test_map_says_when_the_sitemap_names_another_host(site):
    stray = f"http://{OTHER}/a"
    found = await map_site(site(ladder(2) | {"/sitemap.xml": urlset(stray)}) / "", {})
    assert (found.source, len(found.urls)) == ("links", 2)
    assert found.incomplete == [f"the sitemaps list only URLs that are out of scope, such as {stray}"]


@pytest.mark.parametrize("name", ["export?kind=urls", "pages.xml.gz"])
def test_a_seed_that_is_a_sitemap_is_read_as_one(crawl, site, name):
    web = site({"/a": linking("a")})
    packed = gzip.compress(f"<urlset><url><loc>{web / 'a'}</loc></url></urlset>".encode())
    web.pages[f"/{name}"] = answer(packed, kind="application/gzip") if name.endswith(".gz") else urlset(web / "a")
    assert crawl(web / name).titles == ["a"]
    assert [entry.url for entry in asyncio.run(map_site(web / name, {})).urls] == [web / "a"]
