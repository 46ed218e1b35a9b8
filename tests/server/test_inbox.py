"""The routes behind the dashboard, on both back ends."""

from web import answer, until

from syndscrapy.server.problems import with_option_names


def shop(price, banner="Free delivery on all orders"):
    return answer(f"<main><h1>Lamp</h1><p class=cost>{price}</p><p>{banner}</p></main>")


def check_all(api, ids):
    assert not any(each["error"] for each in api("POST", "/v1/bulk", {"crawl_ids": ids, "action": "check"}))
    until(lambda: not any(status["stats"]["rechecks_queued"] for status in api.get("/v1/crawls")))


def test_the_inbox_folds_pages_and_marks_and_a_page_has_a_history(api, site):
    web, ids = site({"/a": shop(10), "/b": shop(20)}), ["a", "b"]
    for name in ids:
        api("POST", "/v1/watches", {"url": web / name, "crawl_id": name, "fields": "cost=.cost:int"}, 202)
        api.wait(f"/v1/crawls/{name}")
    web.pages["/a"] = shop(9)
    check_all(api, ids)
    web.pages |= {"/a": shop(9, "No delivery on all orders"), "/b": shop(20, "No delivery on all orders")}
    check_all(api, ids)

    first = api.get("/v1/inbox", limit=1)
    rest = api.get("/v1/inbox", cursor=first["next_cursor"])
    (banner,), (price,) = first["items"], rest["items"]
    assert (len(banner["marks"]), price["fields"], rest["next_cursor"]) == (2, {"cost": {"old": 10, "new": 9}}, None)
    api.client.post("/v1/inbox/marks", json={"marks": banner["marks"]})
    assert api.get("/v1/inbox", unread=True)["items"] == [price]
    assert [status["unread"] for status in api.get("/v1/crawls")] == [True, False]
    api.client.post("/v1/inbox/read", json={"until": banner["observed_at"]})
    assert api.get("/v1/inbox", unread=True)["items"] == []
    api.client.post("/v1/inbox/marks", json={"marks": price["marks"], "read": False})
    assert [item["unread"] for item in api.get("/v1/inbox")["items"]] == [False, True]

    history = api.get("/v1/crawls/a/versions", url="/a")
    assert [(each["number"], each["fields"]["cost"]) for each in history["versions"]] == [(3, 9), (2, 9), (1, 10)]
    assert [value for _, value in history["values"]["cost"]] == [10, 9]
    words = api.get("/v1/crawls/a/diff", url="/a", old=1, new=3)["words"]
    assert [text for line in words for kind, text in line if kind == "added"] == ["9", "No"]
    assert api.refusal("GET", "/v1/crawls/a/diff", url="/a", old=1, new=4)["field"] == "new"

    results = api("POST", "/v1/bulk", {"crawl_ids": ["none", "b"], "action": "tag", "tag": "lamps"})
    assert [each["error"] and each["error"]["code"] for each in results] == ["unknown_crawl", None]
    assert api.get("/v1/crawls/b")["tags"] == ["lamps"]


def test_a_preview_has_no_markup_and_gives_selectors(serve, site):
    rows = "".join(f"<tr><td>Lamp {n}</td><td>{n}0</td></tr>" for n in (1, 2, 3))
    hidden = '<script>secret()</script><p hidden>secret</p><a href="/secret" onclick="secret()">Home</a>'
    api, web = serve(), site({"/": answer(f"{hidden}<table id=lamps>{rows}</table>")})
    preview = api("POST", "/v1/previews", {"url": web / ""})
    assert "secret" not in str(preview["nodes"])
    cell = next(node["parent"] for node in preview["nodes"] if node["text"] == "20")
    pick = api.get(f"/v1/previews/{preview['preview_id']}/nodes/{cell}")
    listing = pick["listings"][0]

    def read(selector, **options):
        return api("POST", "/v1/scrape", {"url": web / "", "fields": {"x": {"css": selector}}, **options})["fields"]

    assert read(pick["selector"]) == {"x": "20"}
    assert read(listing["selector"], each=listing["each"]) == [{"x": "10"}, {"x": "20"}, {"x": "30"}]
    assert api.refusal("GET", f"/v1/previews/{preview['preview_id']}/nodes/999")["field"] == "node"
    assert "expired" in api.refusal("GET", "/v1/previews/old/nodes/0", status=409)["message"]


def test_a_known_name_with_other_fields_is_refused(serve, site):
    api, web = serve(), site({"/": shop(10)})
    api.crawl(web, crawl_id="shop", fields="name=h1")
    error = api.refusal("POST", "/v1/crawls", {"urls": [web / ""], "crawl_id": "shop", "fields": "cost=.cost"})
    assert error["field"] == "crawl_id" and "other fields" in error["message"]
    api.submit(web, crawl_id="shop", fields="name=h1")


def test_one_edit_can_change_the_timing_and_the_receivers(serve, site):
    api, web = serve(allow_notify="json"), site({"/": shop(10)})
    crawl = api.crawl(web, every="1h")
    changes = {"every": None, "schedule": "0 9 * * *", "notify": [(web / "hook").replace("http", "json")]}
    assert api("PATCH", crawl, changes)["next_check_at"].endswith("T09:00:00Z")
    assert api("PATCH", crawl, {"monitor": False})["next_check_at"] is None


def test_messages_name_options_and_leave_other_dashes_alone():
    message = "needs --max-pages (see --browser), not http://a/--max-pages or '--delay'"
    assert with_option_names(message) == "needs max_pages (see browser_enabled), not http://a/--max-pages or '--delay'"


def test_more_watches_than_may_crawl_at_once_are_resumed_together(serve, site):
    api, web, ids = serve(max_crawls=1), site({"/": shop(10)}), ["a", "b", "c"]
    for name in ids:
        api("POST", "/v1/watches", {"url": web / "", "crawl_id": name}, 202)
        api.wait(f"/v1/crawls/{name}")
    for action in ("pause", "resume"):
        results = api("POST", "/v1/bulk", {"crawl_ids": ids, "action": action})
        assert [each["error"] for each in results] == [None] * 3
    until(lambda: [status["state"] for status in api.get("/v1/crawls")] == ["completed"] * 3)
