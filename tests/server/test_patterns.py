import re

from web import linking

POSTS = [f"/blog/post-{name}" for name in "abcdefghijkl"]


def blog():
    pages = {"/": linking("Home", *POSTS, "/logout.php")}
    for path in POSTS:
        body = f'<p>All about {path[::-1]}.</p><a rel="nofollow" href="{path}?reply=7">Reply</a>'
        pages[path] = pages[f"{path}?reply=7"] = linking(path, extra=body)
    return pages


def test_a_family_is_shown_chosen_and_forgotten(api, site):
    web = site(blog())
    crawl = api.crawl(web, monitor=False)
    replies, posts = sorted(api.get(crawl + "/patterns")[:2], key=lambda family: family["distinct"])
    assert (posts["pattern"].partition("/")[2], posts["distinct"], posts["cut"]) == ("blog/{name}", 12, False)
    assert replies["cut"] and replies["copies"] == replies["pages"] == 12 - replies["skipped"]["trap"]
    assert [path for path in web.pages if re.search(replies["exclude"], web.origin + path)] == [
        f"{path}?reply=7" for path in POSTS
    ]
    (action,) = api.get(crawl + "/skipped", reason="action")["items"]
    assert (action["url"], action["parent_url"]) == (web / "logout.php", web / "")
    assert api.get(crawl + "/skipped", limit=1)["has_more"]

    assert len(api.get(crawl + "/results", distinct=True)["items"]) == 13
    chosen = api.get(crawl + "/export", format="json", distinct=True, match="post-[ab]")
    assert sorted(record["title"] for record in chosen) == POSTS[:2]
    assert api.refusal("GET", crawl + "/export", match="(")["field"] == "match"
    assert api.refusal("POST", crawl + "/forget", {"match": ".*"})["field"] == "match"

    for dry_run in (True, False):
        result = api("POST", crawl + "/forget", {"match": replies["exclude"], "dry_run": dry_run})
        assert result["pages"] == replies["pages"]
    stats = api.get(crawl)["stats"]
    assert (stats["done"], stats["skipped_by_reason"]) == (13, {"forgotten": 12, "action": 1})
