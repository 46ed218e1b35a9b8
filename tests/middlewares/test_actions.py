"""Crawls that must change nothing, and crawls whose sign-in ends."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from web import answer, linking, moved

MEMBER = {"header": "Authorization: Bearer k7"}
ORDERS = [f"/orders/{n}" for n in range(12)]
FORM = answer('<title>Sign in</title><form method="post"><input name="user"><input type="password"></form>')
SIGN_OUT = '<a href="/bye">Log out</a>'
ACTING = f'{SIGN_OUT}<a href="/orders/7/cancel">Cancel</a><a href="/notes/3" data-method="delete">x</a>'


def test_no_way_leads_to_an_action_until_that_is_asked_for(crawl, site):
    web = site({"/": linking("home", "/hop", extra=ACTING), "/hop": moved("/w?do=logout", 302)})
    web.pages["*"] = linking("done", extra=SIGN_OUT)
    web.pages["/sitemap.xml"] = answer(f"<urlset><url><loc>{web / 'w?do=purge'}</loc></url></urlset>", kind="text/xml")
    result = crawl(web / "", **MEMBER)
    assert (web.asked, result["/hop"].cause) == (["/", "/hop"], "action")
    assert "4 URLs skipped as links that act" in " ".join(result.status.incomplete)
    assert "its text says 'log out'" in crawl.explain(web / "bye").reasons[0]
    crawl.resume(exclude="nothing")
    assert web.asked == ["/", "/hop"]
    crawl.resume(follow_actions=True)
    assert sorted(web.asked[2:]) == ["/bye", "/notes/3", "/orders/7/cancel", "/w?do=purge"]


def test_a_link_is_judged_by_the_name_of_its_picture(crawl, site):
    icons = '<a href="/bye"><img src="/door.png" alt="Log out"></a><a href="/7/cancel"><i title="Cancel"></i></a>'
    web = site({"/": linking("home", extra=icons), "*": linking("done")})
    assert crawl(web / "", **MEMBER).status.stats.skipped_by_reason == {"action": 2}
    assert web.asked == ["/"]


def test_a_url_that_scripts_delete_is_a_page_if_it_is_also_linked(crawl, site):
    buttons = "".join(f'<a href="/notes/{n}" data-method="delete">Delete</a>' for n in (1, 2, 3))
    web = site(
        {"/": linking("home", "/notes/1", extra=buttons), "/notes/1": linking("1", "/notes/2"), "*": linking("2")}
    )
    assert crawl(web / "", **MEMBER).titles == ["1", "2", "home"]


def test_rechecks_spare_the_actions_that_a_crawl_has_stored(crawl, shell, site):
    web = site({"/": linking("home", "/a", extra=ACTING), "*": lambda visit: linking(visit.path)})
    crawl(web / "", follow_actions=True, **MEMBER)
    (file,) = [path for path in Path().rglob("t.*") if path.suffix in (".db", ".sqlite", ".sqlite3")]
    with closing(sqlite3.connect(file)) as database, database:  # as a release without the rule left it
        database.execute("UPDATE crawl SET options = json_remove(options, '$.follow_actions')")
        database.execute("DELETE FROM notes WHERE name = 'actions'")
    web.visits.clear()
    done = shell("recrawl", "t", "--force")
    assert sorted(web.asked) == ["/", "/a"] and "are not rechecked" in done.stderr
    assert (len(shell.rows("export", "t")), shell.rows("changes", "t", "--all")) == (5, [])


@pytest.mark.parametrize(
    "refusal",
    [
        moved("/login?next=1", 302),
        FORM,
        answer(status=401),
        linking("Orders", "/login", extra="Hello, guest"),
        linking("Orders", extra="For members only"),
    ],
    ids=["redirect", "form", "401", "a visitor's page", "a page with no link to sign in"],
)
def test_an_ended_sign_in_leaves_the_rest_queued(crawl, site, refusal):
    allowance = [4]

    def member(visit):
        allowance[0] -= 1
        return linking(visit.path, *ORDERS, extra=SIGN_OUT) if allowance[0] >= 0 else refusal

    web = site({"/robots.txt": answer(status=404), "/sitemap.xml": answer(status=404), "*": member})
    result = crawl(web / "", per_host_concurrency=1, **MEMBER)
    assert (len(result.pages), result.status.state, result.status.stats.queued) == (4, "active", 9)
    assert any("the sign-in has ended" in line for line in result.status.incomplete)
    allowance[0] = 100
    assert crawl.resume().titles == sorted(["/", *ORDERS])


def test_one_closed_page_is_no_ended_sign_in(crawl, site):
    web = site({"/": linking("home", "/staff", "/a", extra=SIGN_OUT), "/staff": moved("/login", 302), "/login": FORM})
    web.pages["/a"] = linking("a", extra=SIGN_OUT)
    result = crawl(web / "", **MEMBER)
    assert (result.titles, result["/staff"].cause) == (["a", "home"], "sign_in_required")
    assert result.status.state == "completed"


def test_a_page_without_the_members_menu_is_no_ended_sign_in(crawl, site):
    chain = {"/": "/a", "/a": "/b", "/b": "/print"}
    web = site({path: linking(path, onward, extra=SIGN_OUT) for path, onward in chain.items()})
    web.pages["/print"] = linking("/print")
    result = crawl(web / "", **MEMBER)
    assert (result.titles, result.status.state) == ([*chain, "/print"], "completed")


def test_obeying_nofollow_skips_only_what_no_other_link_names(crawl, site):
    hinted = '<a rel="nofollow" href="/b">b</a><a rel="NoFollow ugc" href="/c">c</a>'
    web = site({"/": linking("home", "/a", extra=hinted), "/a": linking("a", "/b")})
    web.pages |= {"/b": linking("b", "/d", X_Robots_Tag="none"), "*": lambda visit: linking(visit.path)}
    result = crawl(web / "", obey_nofollow=True)
    assert (result.titles, result.status.stats.skipped_by_reason) == (["a", "b", "home"], {"nofollow": 2})
    assert [page.title for page in result.pages if page.noindex] == ["b"]
    assert len(crawl.resume(obey_nofollow=False).pages) == 5


def test_dropped_parameters_and_site_cookies(crawl, site):
    links = ["/a?id=1&ref_x=nav", "/a?Sort%5B%5D=up&id=1", "/a?id=2"]
    web = site({"/": linking("home", *links, Set_Cookie="seen=1"), "*": linking("a")})
    crawl(web / "", drop_params="sort[],ref_*", site_cookies=False)
    assert sorted(web.asked) == ["/", "/a?id=1", "/a?id=2"]
    assert not any("cookie" in visit.headers for visit in web.visits)
    assert crawl.explain(web / "a?id=1&ref_y=2").verdict == "fetched"
