"""Crawls over REST, on both back ends."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

from web import answer, ladder, linking, until


def shop(price):
    return linking("Shop", extra=f"<main><h1>Lamp</h1><p>The brass lamp costs {price} euros today.</p></main>")


def titles(sheet):
    return [page["title"] for page in sheet["items"]]


def held(gate, title):
    return lambda _: gate.wait(60) and linking(title)


def test_results_are_paged_filtered_and_exported(api, site, backend):
    web = site(ladder(12) | {"/11": answer(status=404)})
    before = api.metrics()
    crawl = api.crawl(web)
    everything = api.get(crawl + "/results")
    assert (everything["total"], everything["next_cursor"], len(everything["items"])) == (12, None, 12)
    first = api.get(crawl + "/results", limit=6)
    second = api.get(crawl + "/results", limit=6, cursor=first["next_cursor"])
    assert (first["items"] + second["items"], second["next_cursor"]) == (everything["items"], None)
    assert titles(api.get(crawl + "/results", limit=3, offset=7)) == titles(everything)[7:10]
    assert api.get(crawl + "/results", offset=12)["items"] == []
    assert [page["url"] for page in api.get(crawl + "/results", outcome="http_error")["items"]] == [web / "11"]
    assert titles(api.get(crawl + "/results", q=web / "10")) == ["/10"]
    assert "<title>/</title>" in api.get(crawl + "/results", limit=1, include_content=True)["items"][0]["content"]
    assert api.get(crawl + "/explain", url=web / "nowhere")["verdict"] == "unseen"
    assert api.get("/v1/crawls") == [api.get(crawl)]

    export = api.client.get(crawl + "/export")
    assert [json.loads(line) for line in export.text.splitlines()] == everything["items"]
    assert len(api.client.get(crawl + "/export?format=csv").text.splitlines()) == 13
    assert "attachment" in api.client.get(crawl + "/report").headers["Content-Disposition"]
    assert api.refusal("GET", crawl + "/export", format="warc", items=True)["field"] == "items"

    after, ok = api.metrics(), 'syndscrapy_pages_total{outcome="ok"}'
    assert (after[ok] - before[ok], after['syndscrapy_crawls{state="completed"}']) == (11, 1)
    assert not [name for name in after if "127.0" in name]
    assert api.get("/readyz")["backend"] == backend


def test_an_idempotency_key_starts_one_crawl_even_across_a_restart(api, serve, site):
    body, key = {"urls": [site(ladder(1)) / ""]}, {"Idempotency-Key": "order 17"}
    with ThreadPoolExecutor(4) as pool:
        (name,) = set(pool.map(lambda _: api("POST", "/v1/crawls", body, 202, key)["crawl_id"], range(4)))
    api("DELETE", f"/v1/crawls/{name}")
    api.stop()
    api = serve()
    assert api("POST", "/v1/crawls", body, 202, key)["state"] == "cancelled"
    assert api.refusal("POST", "/v1/crawls", body | {"max_pages": 2}, headers=key)["field"] == "Idempotency-Key"
    assert len(api.get("/v1/crawls")) == 1


def test_pause_resume_and_a_higher_budget(backend, serve, site):
    api, gate = serve(max_crawls=1), threading.Event()
    web = site(ladder(7) | {"/1": held(gate, "/1")})
    crawl = api.submit(web, max_pages=3, per_host_concurrency=1)
    until(lambda: "/1" in web.asked)
    assert api.refusal("POST", "/v1/crawls", {"urls": [web / "2"]}, 429)["code"] == "busy"
    assert api("POST", crawl + "/pause")["state"] == "paused"
    gate.set()
    api.wait(crawl, "paused")
    assert web.asked == ["/", "/1"]
    assert api.refusal("POST", crawl + "/recrawl", status=409)["code"] == "wrong_state"
    api("POST", crawl + "/resume")
    api.wait(crawl)
    assert api.get(crawl)["stats"]["done"] == 3
    api("POST", crawl + "/resume", {"max_pages": 100})
    api.wait(crawl)
    assert sorted(web.asked) == ["/", "/1", "/2", "/5", "/6"]


def test_a_soft_cancel_stores_what_is_in_flight_and_a_hard_one_drops_it(api, site):
    for hard, expected in ((False, ["top", "slow"]), (True, ["top"])):
        gate = threading.Event()
        web = site({"/": linking("top", "/slow", "/never"), "/slow": held(gate, "slow")})
        crawl = api.submit(web, per_host_concurrency=1, retries=0, timeout=600)
        until(lambda web=web: "/slow" in web.asked)
        assert api("DELETE", crawl, hard=hard)["state"] == "cancelled"
        if not hard:
            gate.set()
        *pages, (ending, _, status) = api.events(crawl)
        gate.set()
        assert (ending, status["stats"]["queued"], web.asked) == ("cancelled", 0, ["/", "/slow"])
        assert [page["title"] for _, _, page in pages] == expected == titles(api.get(crawl + "/results"))
        api.refusal("POST", crawl + "/resume", status=409)


def test_events_replay_after_a_restart_and_then_follow_changes(api, serve, site):
    web = site({"/": linking("top", "/shop", "/gone"), "/shop": shop(20)})
    crawl = api.submit(web, monitor=False, per_host_concurrency=1)
    events = list(api.events(crawl))
    assert [name for name, _, _ in events] == ["page", "page", "page_error", "done"]
    api.stop()
    api = serve()
    assert list(api.events(crawl, events[1][1]))[:-1] == events[2:-1]
    following = api.events(crawl, events[-1][1], stats=True)
    assert next(following)[0] == "stats"
    web.pages["/shop"] = shop(25)
    api("POST", crawl + "/recrawl", {"force": True})
    later = {name: data for name, _, data in following}
    assert "+The brass lamp costs 25 euros today." in later["change"]["diff"]
    assert later["done"]["stats"]["rechecks_queued"] == 0
    assert api.get(crawl + "/changes") == {"items": [later["change"]], "next_cursor": None}
    assert api.get(crawl + "/changes", grouped=True)["items"] == [later["change"] | {"also": [], "moved_from": None}]
    assert api.get(crawl + "/changes", since=later["change"]["cursor"])["items"] == []
    listed = titles(api.get(crawl + "/results"))  # the recheck has left a gap among the cursors
    assert [titles(api.get(crawl + "/results", offset=n, limit=1))[0] for n in range(3)] == listed


def test_a_recrawl_with_other_fields_reads_every_page_again(api, site):
    crawl = api.crawl(site({"/": shop(20)}), monitor=False)
    api("POST", crawl + "/recrawl", {"fields": "name=h1"})
    until(lambda: api.get(crawl + "/results")["items"][0]["fields"] == {"name": "Lamp"})
    assert api.get(crawl + "/changes")["items"] == []


def test_a_completed_crawl_is_monitored_unless_that_is_off(api, site):
    watched, unwatched, receiver = site({"/": shop(20)}), site({"/": shop(20)}), site({"*": answer()})
    often = {"recrawl_interval": 0.2, "min_recrawl_interval": 0.2, "max_recrawl_interval": 0.2}
    api.crawl(unwatched, monitor=False, **often)
    api.submit(watched, webhook=receiver / "hook", **often)
    until(lambda: len(watched.asked) > 1)
    watched.pages["/"] = shop(25)
    until(lambda: receiver.visits)
    assert json.loads(receiver.visits[0].body)["changes"][0]["change"] == "semantic_changed"
    assert unwatched.asked == ["/"]


def test_an_installed_adapter_is_chosen_by_name(api, site, tmp_path, monkeypatch):
    (tmp_path / "served_lamps.py").write_text(
        "from syndscrapy.spiders import SiteSpider\n"
        "class Lamps(SiteSpider):\n"
        "    name = 'lamps'\n"
        "    def parse_page(self, response, page):\n"
        "        yield {'name': response.css('h1::text').get()}\n"
    )
    (package := tmp_path / "lamps-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: lamps\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[syndscrapy.spiders]\nlamps = served_lamps:Lamps\n")
    monkeypatch.syspath_prepend(tmp_path)
    web = site({"/": shop(20)})
    for source in ("served_lamps", "served_lamps.py"):
        assert api.refusal("POST", "/v1/crawls", {"urls": [web / ""], "spider": source})["field"] == "spider"
    assert api.get(api.crawl(web, spider="lamps") + "/export", format="json", items=True) == [{"name": "Lamp"}]


def test_a_pattern_that_would_backtrack_for_ever_is_just_run(api, site):
    long = "a" * 300 + "!"
    web = site({"/": linking("top", f"/{long}", "/aaa", extra=f"<h1>{long}</h1>"), "*": linking("other")})
    fields = {"name": {"css": "h1", "pattern": "(a+)+$"}, "last": {"css": "h1", "pattern": r"(\w)\W"}}
    crawl = api.crawl(web, exclude=["(a+)+$"], ignore_text=["(a|aa)+$"], fields=fields)
    assert web.asked == ["/", f"/{long}"]
    assert api.get(crawl + "/results")["items"][0]["fields"] == {"name": None, "last": "a"}
