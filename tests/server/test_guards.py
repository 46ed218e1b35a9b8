"""Authentication, the ceiling, limits and readiness."""

import os
import shutil
import socket
import sys
import threading

import pytest
from daemons import Redis, emptied_daemons
from serving import AUTH, TOKEN
from web import FORBIDDEN, LOCAL, answer, ladder, linking, robots, until

from syndscrapy.errors import UsageError
from syndscrapy.runtime import one_off_jobs
from syndscrapy.server import bodies
from syndscrapy.server.rest import events
from syndscrapy.settings.extras import needing


def test_everything_but_health_and_static_files_needs_the_token(serve):
    api = serve()
    paths = api.get("/openapi.json")["paths"]
    routes = [(method, path.replace("{crawl_id}", "x")) for path in paths for method in paths[path] if "v1" in path]
    routes += [("GET", path) for path in ("/metrics", "/openapi.json", "/v1/inbox", "/static/x", "//")]
    assert len(routes) > 15
    for method, path in [*routes, ("POST", "/mcp")]:
        for wrong in ("", "Bearer", f"Basic {TOKEN}", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}"):
            refusal = api.refusal(method, api.origin + path, status=401, headers={"Authorization": wrong})
            assert refusal["code"] == "unauthorized"
    for path in ("/", "/static/main.js", "/healthz", "/readyz"):
        page = api.client.get(path, headers={"Authorization": ""})
        assert page.status_code == 200
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_without_a_token_other_sites_are_kept_out(serve):
    api = serve(token=None, hosts=["crawler.test"])
    for own in ({}, {"Origin": api.origin}, {"Host": "localhost:1"}, {"Host": "[::1]:1"}, {"Host": "Crawler.test"}):
        assert api.get("/v1/crawls", headers=own) == []
    foreign = [{"Origin": "http://other.test"}, {"Origin": "null"}, {"Origin": f"http://{LOCAL}:1"}, {"Host": "["}]
    for headers in [*foreign, {"Host": "localhost.other.test"}, {"Sec-Fetch-Site": "cross-site"}]:
        for path in ("/v1/crawls", "/mcp"):
            assert api.refusal("POST", path, {}, 403, headers=headers)["code"] == "foreign_origin"


def test_the_ceiling_holds_on_every_route(serve, site, crawl):
    web = site(ladder(1))
    crawl(web / "", ignore_robots=True)
    api = serve(per_host_concurrency=2, max_pages=5)
    own = api.crawl(web)
    seen = len(web.visits)
    routes = {"/v1/crawls": {"urls": [web / ""]}, "/v1/search": {"query": "q"}, own + "/resume": {}}
    routes[own + "/recrawl"] = {}
    routes |= {path: {"url": web / ""} for path in ("/v1/scrape", "/v1/map")}
    excesses = {"ignore_robots": True, "per_host_concurrency": 3, "allow_network": [FORBIDDEN], "cookies_file": "c"}
    for path, body in routes.items():
        for name, value in excesses.items():
            assert api.refusal("POST", path, body | {name: value}, 403)["field"] == name
    assert api.refusal("POST", own + "/resume", {"max_pages": None}, 403)["field"] == "max_pages"
    for path, body in {"/t/resume": None, "/t/recrawl": None, "": {"urls": [web / ""], "crawl_id": "t"}}.items():
        assert api.refusal("POST", "/v1/crawls" + path, body, 403)["field"] == "ignore_robots"
    until(lambda: "does not run it: ignore_robots" in str(api.get("/v1/crawls/t")["incomplete"]))
    assert len(web.visits) == seen


def test_bad_requests_name_their_mistake(serve, monkeypatch, site):
    api, seeds = serve(), {"urls": [site(ladder(1)) / ""]}
    for field, value, words in [
        ("max_page", 3, "did you mean max_pages"),
        ("urls", seeds["urls"] * (bodies.MAX_SEEDS + 1), "at most 10000"),
        ("include", ["a"] * 101, "at most 100"),
        ("exclude", "a" * 1001, "at most 1,000"),
        ("exclude", "[ab]{0,1000}" * 40, "3,000 characters in all"),
        ("include", [r"\w{1,60}"] * 5, "too large together"),
        ("ignore_text", [r"(a)\1"], "RE2"),
        ("forgotten", [r"(a)\1"], "RE2"),
        ("forgotten", ["a"] * 101, "at most 100"),
        ("fields", {"x": {"css": "a", "pattern": "(?=a)"}}, "RE2"),
        ("delay", "soon", "number"),
        ("crawl_id", "../up", "letters"),
    ]:
        refusal = api.refusal("POST", "/v1/crawls", seeds | {field: value})
        assert (refusal["field"], words in refusal["message"]) == (field, True), refusal
    assert "65,536" in api.refusal("POST", "/v1/crawls", seeds | {"keywords": ["word"] * 9000})["message"]
    assert api.refusal("POST", "/v1/scrape", {"url": "x" * bodies.MAX_BODY_BYTES}, 413)["code"] == "too_large"
    assert api.client.post("/mcp", content=iter([b" " * 2**20] * 5)).status_code == 413
    for text in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"url": "\\ud800"}', b'{"url": "a.test", "delay": NaN}'):
        refusal = api.client.post("/v1/scrape", content=text, headers={"Content-Type": "application/json"})
        assert (refusal.status_code in (400, 422), list(refusal.json())) == (True, ["error"])
    assert api.refusal("GET", "/v1/crawls/x/results", limit=1001)["field"] == "limit"
    assert api.refusal("GET", "/v1/crawls/x/events", headers={"Last-Event-ID": "x"})["field"] == "last-event-id"
    for path in ("", "/events", "/export", "/report", "/results"):
        assert api.refusal("GET", "/v1/crawls/x" + path, status=404)["message"] == "no crawl 'x'"
    assert api.refusal("PUT", "/v1/crawls", status=405)["code"] == "method_not_allowed"
    monkeypatch.setattr(events, "MAX_STREAMS", 0)
    api.refusal("GET", "/v1/crawls/x/events", status=429)
    assert api.get("/v1/crawls") == []


def test_scrape_map_and_search(serve, site, monkeypatch):
    web = site(ladder(3) | {"/robots.txt": robots("User-agent: *\nDisallow: /secret")})
    api = serve()
    assert api("POST", "/v1/scrape", {"url": web / "1", "fields": "name=title"})["fields"] == {"name": "/1"}
    assert api("POST", "/v1/scrape", {"url": web / "404"})["outcome"] == "http_error"
    assert api.refusal("POST", "/v1/scrape", {"url": web / "secret"}, 403)["code"] == "robots_denied"
    assert api.refusal("POST", "/v1/scrape", {"url": site(address=FORBIDDEN) / ""}, 403)["code"] == "egress_denied"
    assert [visit.path for visit in web.visits] == ["/robots.txt", "/1", "/robots.txt", "/404"]
    assert len(api("POST", "/v1/map", {"url": web / "", "limit": 2})["urls"]) == 2
    engine = site({"*": answer(f'{{"results": [{{"url": "{web / "2"}", "title": "Two"}}]}}', kind="application/json")})
    monkeypatch.setenv("SYNDSCRAPY_SEARXNG_URL", engine.origin)
    (hit,) = api("POST", "/v1/search", {"query": "two", "provider": "searxng", "scrape": True, "limit": 1})
    assert (hit["title"], hit["page"]["title"]) == ("Two", "/2")


def test_a_search_ends_when_its_time_is_up(serve, site, monkeypatch):
    gate = threading.Event()
    stuck = site({"/robots.txt": robots(""), "*": lambda _: gate.wait(100) and answer()})
    engine = site({"*": answer(f'{{"results": [{{"url": "{stuck / "stuck"}"}}]}}', kind="application/json")})
    api, body = serve(), {"query": "q", "provider": "searxng", "scrape": True, "limit": 1, "timeout": 1000}
    monkeypatch.setenv("SYNDSCRAPY_SEARXNG_URL", engine.origin)
    monkeypatch.setattr(one_off_jobs, "_until", lambda _, until=one_off_jobs._until: until(0))
    assert api("POST", "/v1/search", body)[0]["skipped"] == "it was not fetched"
    monkeypatch.setenv("SYNDSCRAPY_SEARXNG_URL", stuck.origin)
    monkeypatch.setattr(one_off_jobs, "SECONDS", 0.05)
    assert "ran out" in api.refusal("POST", "/v1/search", body, 424)["message"]
    gate.set()


def test_a_reader_that_reads_nothing_holds_up_no_crawl(serve, site):
    links = [f"http://elsewhere.test/{number}/{'x' * 4000}" for number in range(100)]
    api = serve()
    crawl = api.submit(site({"/": linking("top", *(f"/{n}" for n in range(25))), "*": linking("big", *links)}))
    with socket.create_connection((LOCAL, int(api.origin.rpartition(":")[2]))) as reader:
        reader.sendall(
            f"GET {crawl}/events HTTP/1.1\r\nHost: x\r\nAuthorization: {AUTH['Authorization']}\r\n\r\n".encode()
        )
        api.wait(crawl)
        assert api.get(crawl)["stats"]["done"] == 26


def test_readiness_follows_the_state_directory(serve, tmp_path):
    api = serve()
    api.get("/readyz")
    shutil.rmtree(tmp_path / ".syndscrapy")
    (tmp_path / ".syndscrapy").touch()
    assert "state directory" in api.refusal("GET", "/readyz", status=503)["message"]
    api.get("/healthz")


def test_readiness_follows_a_fleets_servers(serve, monkeypatch):
    with Redis() as redis:
        monkeypatch.setenv("SYNDSCRAPY_REDIS_URL", redis.url)
        monkeypatch.setenv("SYNDSCRAPY_POSTGRES_DSN", emptied_daemons()[1].dsn)
        api = serve(works=False)
        api.get("/readyz")
        redis.kill()
        assert "Redis" in api.refusal("GET", "/readyz", status=503)["message"]
        redis.start()
        api.get("/readyz")


def test_it_says_what_it_needs_to_start(shell, monkeypatch):
    assert "SYNDSCRAPY_API_TOKEN" in shell("serve", status=2, env=os.environ | {"SYNDSCRAPY_API_TOKEN": " "}).stderr
    monkeypatch.setitem(sys.modules, "fastapi", None)
    with pytest.raises(UsageError, match=r"fastapi: pip install '\.\[server\]'"), needing("server"):
        import fastapi  # noqa: F401
