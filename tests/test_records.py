import json

from syndscrapy.records import Change, Page, PageError, Redirect, to_json

LATER = {"added_later": [1]}


def test_a_page_that_a_later_version_stored_is_read():
    hops, error = [Redirect("http://a.test/", 301)], PageError("timeout", "too slow")
    page = Page(url="http://a.test/", final_url="http://a.test/b", outcome="failed", redirects=hops, error=error)
    record = json.loads(page.to_json()) | LATER
    for part in (record["redirects"][0], record["error"], record["render"]):
        part.update(LATER)
    assert Page.from_json(json.dumps(record)) == page


def test_a_change_that_a_later_version_logged_is_read():
    change = Change(cursor=7, url="http://a.test/", change="gone")
    assert Change.from_json(to_json(vars(change) | LATER | {"cursor": 0}), 7) == change
