import asyncio
import os
import pty

import pytest
from web import FORBIDDEN, OTHER, answer, ladder, linking, moved, robots

from syndscrapy.reports.links.audit import audit_links
from syndscrapy.runtime.operations.link_check import check_external
from syndscrapy.store import open_catalog


def audit(web, *, external=False, problems_only=True):
    async def run():
        async with await open_catalog().open("t") as store, audit_links(store, problems_only=problems_only) as found:
            if external:
                await check_external(store, found, {})
            return {link.url.removeprefix(web.origin): link async for link in found.links()}

    return asyncio.run(run())


def problems(links):
    return {url: link.problem for url, link in links.items() if link.problem}


def test_each_problem_names_its_pages_and_link_texts(crawl, site):
    home = '<a href="/gone#x"></a><a href="/gone"> Old\n news </a><iframe src="/frame"></iframe>'
    web = site(
        {
            "/": linking("home", "/a", "/one", "/hop1", "/loop", "/error", "/no", "/away", "/busy", extra=home),
            "/a": answer('<a href="gone?utm_source=a"><img alt="Photo"></a><a href="/gone" title="T"></a>'),
            "/one": moved("/a"),
            "/hop1": moved("/hop2"),
            "/hop2": moved("/end"),
            "/end": answer("end"),
            "/loop": moved("/pool"),
            "/pool": moved("/loop"),
            "/error": answer(status=500),
            "/busy": answer(status=429),
            "/away": moved("/no"),
            "/robots.txt": robots("User-agent: *\nDisallow: /no"),
        }
    )
    crawl(web / "", retries=0)
    web.visits.clear()
    links = audit(web)
    broken = dict.fromkeys(["/gone", "/gone?utm_source=a", "/error", "/frame"], "broken")
    assert problems(links) == broken | {"/hop1": "chain", "/loop": "loop"} and len(links) == 6
    assert (links["/gone"].status, links["/gone"].found_on) == (404, [web / "", web / "a"])
    assert (links["/gone"].texts, links["/gone?utm_source=a"].texts) == (["Old news", "T"], ["Photo"])
    everything = audit(web, problems_only=False)
    assert problems(everything) == problems(links)
    assert [url for url, link in everything.items() if not link.checked] == ["/away", "/busy", "/no"]
    assert web.visits == []


@pytest.mark.parametrize("order", [1, -1])
def test_a_chain_is_counted_from_each_link_whatever_was_fetched_first(crawl, site, order):
    paths = ["/1", "/2", "/3", "/end"][::order]
    web = site({"/": linking("home", *paths), "/1": moved("/2"), "/2": moved("/3"), "/3": moved("/end")})
    web.pages["/end"] = answer("end")
    crawl(web / "", concurrency=1)
    links = audit(web, problems_only=False)
    assert {url: len(link.redirects) for url, link in links.items()} == {"/1": 3, "/2": 2, "/3": 1, "/end": 0}
    assert problems(links) == {"/1": "chain", "/2": "chain"}


def test_anchors_are_found_as_a_browser_finds_them(crawl, site):
    fine = [
        "#",
        "#TOP",
        "#own",
        "/a#id",
        "/a#old",
        "/a#caf%C3%A9",
        "/a#id:~:text=x",
        "/a#/route",
        "/a#k=v",
        "/moved#id",
    ]
    unknowable = ["/app#x", "/text#x"]
    missing = ["/#absent", "/a#ID", "/a#input", "/moved#absent"]
    web = site(
        {
            "/": linking("home", *fine, *unknowable, *missing, extra='<p id="own">'),
            "/a": answer('<p id="id"><a name="old"></a><p id="café"><input name="input">'),
            "/moved": moved("/a"),
            "/app": answer('<div id="root"></div><script>go()</script>'),
            "/text": answer("x", kind="text/plain"),
        }
    )
    crawl(web / "")
    assert problems(audit(web)) == dict.fromkeys(missing, "missing_anchor")


def test_without_bodies_broken_links_are_still_found(crawl, shell, site):
    crawl(site({"/": linking("home", "/gone")}) / "", store_bodies=False)
    done = shell("links", "t", "--problems", "--strict", status=3)
    assert '"problem":"broken"' in done.stdout and "no stored body" in done.stderr


def test_outside_links_are_checked_politely_and_get_no_secrets(crawl, site):
    private, dead = site(address=FORBIDDEN), site(address=OTHER)
    dead.stop()
    other = site({"/ok": answer("ok"), "/wall": answer(status=403), "/lost": moved("/gone2")}, address=OTHER)
    other.pages["/robots.txt"] = robots("User-agent: *\nDisallow: /no")
    outside = [other / path for path in ("ok", "ok#x", "gone", "wall", "no", "logout")]
    files = (
        '<img src="/ok.png" srcset="/a,b.png 1x,/ok.png 2x"><script src="/x.js"></script><link rel=stylesheet href=s>'
    )
    web = site({"/": linking("home", *outside, "/out", private / "", dead / "", extra=files)})
    web.pages |= {"/ok.png": answer(kind="image/png"), "/out": moved(other / "lost")}
    crawl(web / "", header="X-Token: secret", ignore_robots=True, exclude="logout", retries=0)
    assert (problems(audit(web)), other.visits) == ({}, [])
    links = audit(web, external=True, problems_only=False)
    assert problems(links) == dict.fromkeys(["/a,b.png", "/x.js", "/s", "/out", other / "gone", dead / ""], "broken")
    assert (links["/a,b.png"].kind, links["/x.js"].kind, links["/ok.png"].checked) == ("image", "script", True)
    unchecked = {url for url, link in links.items() if not link.checked}
    assert unchecked == {other / "wall", other / "no", other / "logout", private / ""}
    assert (sorted(other.asked), private.sockets) == (["/gone", "/gone2", "/lost", "/ok", "/wall"], [])
    assert not any("x-token" in visit.headers for visit in other.visits)
    assert all("x-token" in visit.headers for visit in web.visits)


def test_strict_passes_only_a_finished_crawl_without_problems(crawl, shell, site):
    crawl(site(ladder(3)) / "")
    assert shell("links", "t", "--problems", "--strict", "--check-external").stdout == ""
    shell("pause", "t")
    assert "unfinished" in shell("links", "t", "--strict", status=1).stderr


def test_a_terminal_gets_a_readable_view_that_a_page_cannot_steer(crawl, shell, site):
    web = site({"/": answer('<a href="/gone">\x1b[2Jnews</a>')})
    crawl(web / "")
    screen, terminal = pty.openpty()
    assert shell.start("links", "t", stdout=terminal).wait() == 0
    shown = " ".join(os.read(screen, 4096).decode().split())
    os.close(terminal)
    os.close(screen)
    assert shown == f'broken {web / "gone"} (HTTP 404) on {web / ""} "\\x1b[2Jnews"'


def test_explain_gives_the_whole_path_and_the_route(crawl, site):
    web = site(ladder(8) | {"/": linking("home", "/old"), "/old": moved("/1")})
    crawl(web / "")
    reasons = crawl.explain(web / "7").reasons
    assert "path of links: / -> /old (redirects to /1) -> /3 -> /7" in [r.replace(web.origin, "") for r in reasons]
    assert "route: requested directly, by plain HTTP" in reasons
    assert not any("path of links" in reason for reason in crawl.explain(web / "").reasons)


def test_a_dead_sitemap_entry_names_its_sitemap(crawl, site):
    web = site({"/": linking("home")})
    web.pages["/sitemap.xml"] = answer(f"<urlset><url><loc>{web / 'gone'}</loc></url></urlset>", kind="text/xml")
    crawl(web / "")
    assert {url: link.found_on for url, link in audit(web).items()} == {"/gone": [web / "sitemap.xml"]}


def test_the_crawls_cookies_serve_its_images_after_their_file_is_gone(crawl, site, tmp_path):
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tmine\n")
    web = site({"/": answer('<img src="/a.png">')})
    web.pages["/a.png"] = lambda visit: answer(status=200 if visit.headers.get("cookie") == "session=mine" else 403)
    crawl(web / "", cookies_file="cookies.txt")
    (tmp_path / "cookies.txt").unlink()
    assert audit(web, external=True, problems_only=False)["/a.png"].status == 200


def test_a_sitemap_is_the_source_only_of_what_it_still_lists(crawl, shell, site):
    def sitemap(*paths):
        return answer(
            f"<urlset>{''.join(f'<url><loc>{web / path}</loc></url>' for path in paths)}</urlset>", kind="text/xml"
        )

    web = site({"/": linking("home", "/", "/unlinked")})
    web.pages["/sitemap.xml"] = sitemap("dropped", "kept")
    crawl(web / "")
    web.pages |= {"/sitemap.xml": sitemap("kept"), "/": linking("home", "/")}
    shell("recrawl", "t", "--force")
    assert {url: link.found_on for url, link in audit(web).items()} == {"/kept": [web / "sitemap.xml"]}


def test_anchors_of_pages_with_scripts_are_checked_or_said_not_to_be(crawl, shell, site):
    web = site(
        {
            "/": linking("home", "/short#here", "/short#nowhere", "/app#part"),
            "/short": answer('<h1 id="here">Opening hours</h1><script>count()</script>'),
            "/app": answer('<div id="root"></div><script>go()</script>'),
        }
    )
    crawl(web / "")
    links = audit(web, problems_only=False)
    assert problems(audit(web)) == {"/short#nowhere": "missing_anchor"} and not links["/app#part"].checked
    assert "1 anchor could not be checked, on pages that need JavaScript" in shell("links", "t", "--problems").stderr
