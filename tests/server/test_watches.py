from web import FORBIDDEN, answer, linking, until


def lamp(price):
    return linking("Lamp", extra=f"<p>This brass lamp costs {price} pounds, and is sent out within two days.</p>")


def test_watches_are_added_edited_checked_and_purged(api, site):
    web = site({"*": lamp("ninety")})
    for name in "abc":
        api("POST", "/v1/watches", {"url": web / name, "crawl_id": name, "every": "1h", "tags": [name]}, 202)
        api.wait(f"/v1/crawls/{name}")
    edited = api("PATCH", "/v1/crawls/a", {"title": "Mine", "schedule": "0 0 1 1 *", "tags": None})
    assert (edited["title"], edited["tags"], edited["next_check_at"][5:]) == ("Mine", [], "01-01T00:00:00Z")
    assert "every" not in api.get("/v1/crawls/a/options")
    assert api.refusal("PATCH", "/v1/crawls/a", {"allow_network": [FORBIDDEN]}, 403)["field"] == "allow_network"
    assert api.refusal("PATCH", "/v1/crawls/a", {"titel": None})["field"] == "titel"
    assert [each["crawl_id"] for each in api.get("/v1/crawls", tag="B")] == ["b"]
    web.pages["*"] = lamp("forty")
    for name in "abc":
        api("POST", f"/v1/crawls/{name}/recrawl", force=True)
    until(lambda: len(api.get("/v1/changes")["items"]) == 3)
    everything = api.get("/v1/changes")["items"]
    for order, wanted in (("oldest", everything), ("newest", everything[::-1])):
        first = api.get("/v1/changes", order=order, limit=2)
        rest = api.get("/v1/changes", order=order, limit=2, cursor=first["next_cursor"])
        assert first["items"] + rest["items"] == wanted and rest["next_cursor"] is None
    assert api.refusal("GET", "/v1/changes", cursor="7")["field"] == "cursor"
    assert api.client.delete("/v1/crawls/a?purge=true").status_code == 204
    assert [each["crawl_id"] for each in api.get("/v1/crawls")] == ["b", "c"]


def test_a_watch_that_waits_for_its_site_takes_no_crawls_place(serve, site):
    api, resting = serve(max_crawls=1), site({"/": answer(status=429, Retry_After="200")})
    api("POST", "/v1/watches", {"url": resting.origin, "crawl_id": "w"}, 202)
    api.crawl(site({"/": lamp("ninety")}))
    assert api.get("/v1/crawls/w")["state"] == "active"
