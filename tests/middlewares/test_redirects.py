from collections import Counter

from web import FORBIDDEN, OTHER, answer, linking, moved, robots, slow


def test_many_redirects_to_one_page_fetch_it_once(crawl, site):
    old = {f"/old{n}": moved("/new") for n in range(10)}
    web = site({"/": linking("home", *old), "/new": slow(0.1, linking("new"))} | old)
    result = crawl(web / "", per_host_concurrency=8)
    assert Counter(page.outcome for page in result.pages) == {"ok": 2, "duplicate": 9}
    assert web.asked.count("/new") == 1
    assert crawl.explain(web / "new").verdict == "fetched"


def test_a_linked_page_keeps_its_own_record(crawl, site):
    web = site({"/": linking("home", "/old", "/new"), "/old": moved("/new"), "/new": linking("new")})
    result = crawl(web / "", per_host_concurrency=1)
    assert (result["/old"].outcome, result["/old"].final_url, result["/new"].outcome) == (
        "duplicate",
        web / "new",
        "ok",
    )
    assert web.asked == ["/", "/old", "/new"]


def test_a_redirect_to_a_broken_page_is_broken(crawl, site):
    result = crawl(site({"/": linking("home", "/old", "/gone"), "/old": moved("/gone")}) / "")
    assert (result["/old"].outcome, result["/old"].status) == ("http_error", 404)


def test_linked_pages_that_redirect_to_each_other_are_both_loops(crawl, site):
    result = crawl(site({"/": linking("home", "/a", "/b"), "/a": moved("/b"), "/b": moved("/a")}) / "")
    assert result.status.stats.failed_by_cause == {"redirect_loop": 2}


def test_pages_that_pass_through_one_gate_are_no_duplicates(crawl, site):
    waiting = []

    def guarded(visit):
        if visit.path in waiting:
            return linking(visit.path)
        waiting.append(visit.path)
        return moved("/gate", 302)

    returns = iter(["/a", "/b"])
    web = site(
        {"/": linking("home", "/a", "/b"), "/a": guarded, "/b": guarded, "/gate": lambda _: moved(next(returns), 302)}
    )
    assert crawl(web / "", per_host_concurrency=1).titles == ["/a", "/b", "home"]


def test_each_way_for_a_redirect_to_end_badly(crawl, site):
    inner = site(address=FORBIDDEN)
    pages = {
        "/endless": moved("/endless1"),
        "/mail": moved("mailto:a@example.com"),
        "/inner": moved(inner / ""),
        "/closed": moved("/secret"),
        "/bye": moved("/logout"),
        "/nowhere": answer(status=302),
    }
    web = site({"/": linking("home", *pages), "/robots.txt": robots("User-agent: *\nDisallow: /secret")} | pages)
    web.pages["*"] = lambda visit: moved(visit.path + "1") if "endless" in visit.path else answer(status=404)
    result = crawl(web / "", exclude="logout")
    causes = ["redirect_loop", "bad_redirect", "egress_denied", "robots_denied", "out_of_scope", "http_302"]
    assert [result[path].cause for path in pages] == causes
    assert (len(result["/endless"].redirects), result["/closed"].final_url) == (21, web / "secret")
    assert not inner.sockets and not {"/secret", "/logout"} & set(web.asked)


def test_links_skipped_before_a_seeds_redirect_widened_the_scope_are_fetched(crawl, site):
    new = site({"/": linking("new"), "/orphan": linking("orphan")}, OTHER)
    late, quick = site({"/": slow(0.5, moved(new / ""))}), site({"/": linking("quick", new / "orphan")})
    assert crawl(late / "", quick / "").titles == ["new", "orphan", "quick"]


def test_a_widened_scope_survives_a_resume(crawl, site):
    new = site({"/": linking("new", "/a"), "/a": linking("a", "/b"), "/b": linking("b")}, OTHER)
    crawl(site({"/": moved(new / "")}) / "", max_pages=1)
    assert crawl.resume(max_pages=9).titles == ["a", "b", "new"]


def test_a_refresh_header_is_a_link(crawl, site):
    web = site({"/": linking("home", "/", Refresh="0; url=/next"), "/next": linking("next")})
    assert crawl(web / "").titles == ["home", "next"]


def test_a_url_that_a_redirect_only_passes_through_is_explained(crawl, site):
    web = site({"/": moved("/hop"), "/hop": moved("/end"), "/end": linking("end")})
    crawl(web / "")
    answer = crawl.explain(web / "hop")
    assert answer.verdict == "fetched" and f"it was reached by a redirect from {web / ''}" in answer.reasons
