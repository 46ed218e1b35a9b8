"""The commands as an operator runs them: signals, JSON logs, traces, metrics and alert rules."""

import json
import re
import signal
import subprocess
import threading
from pathlib import Path

import httpx2
import pytest
from daemons import free_port
from web import LOCAL, answer, ladder, linking, until


def test_json_logs_traces_and_a_clean_stop_with_a_stream_open(shell, site, monkeypatch):
    web, collector = site(ladder(2)), site({"*": answer()})
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.origin)
    flags = ("--no-auth", "--port", 0, "--log-json", "--trace", "-vv")
    server = shell.start("serve", *flags, stderr=subprocess.PIPE, text=True)
    origin = json.loads(server.stderr.readline())["message"].split()[-1]
    with httpx2.Client(base_url=origin, timeout=60, trust_env=False) as client:
        client.post("/v1/crawls", json={"urls": [web / ""], "crawl_id": "t"})
        assert "event: done" in client.get("/v1/crawls/t/events").text
        with client.stream("GET", "/v1/crawls/t/events", headers={"Last-Event-ID": "2-0-done"}) as following:
            server.send_signal(signal.SIGTERM)
            assert b"event: done" not in following.read()
    log = [json.loads(line) for line in server.stderr]
    assert server.wait(60) == 0
    assert {entry["crawl"] for entry in log if entry["message"].startswith("ok: ")} == {"t"}
    assert "error" not in {entry["level"] for entry in log}
    spans = b"".join(visit.body for visit in collector.visits)
    assert b"POST /v1/crawls" in spans
    assert (web / "1").encode() in spans


@pytest.mark.parametrize("backend", ["fleet"], indirect=True)
def test_a_server_leaves_a_fleets_crawls_to_a_worker_that_has_metrics(backend, serve, shell, site):
    api, web, port = serve(works=False), site(ladder(3)), free_port()
    crawl = api.submit(web)
    assert (api.metrics()["syndscrapy_queued_urls"], web.visits) == (1, [])
    shell.start("worker", "--metrics-port", port)
    api.wait(crawl)
    line = 'syndscrapy_pages_total{outcome="ok"} 3.0'
    until(lambda: line in httpx2.get(f"http://{LOCAL}:{port}/metrics", trust_env=False).text)


def test_the_alert_rules_use_metrics_that_exist(serve):
    api = serve()
    api.get("/healthz")
    used = set(re.findall(r"syndscrapy_\w+", (Path(__file__).parents[2] / "deploy/alerts.yml").read_text()))
    assert len(used) > 5
    assert used <= {name.partition("{")[0] for name in api.metrics()}


def test_a_crawl_whose_process_died_is_taken_up_and_counted(serve, shell, site):
    gate = threading.Event()
    web = site({"/": lambda _: gate.wait(60) and linking("top")})
    process = shell.start("crawl", web / "", "--crawl-id", "t")
    until(lambda: web.asked)
    api = serve()
    before = api.metrics()["syndscrapy_lease_expiries_total"]
    process.kill()
    process.wait()
    gate.set()
    api.wait("/v1/crawls/t")
    assert (web.asked, api.metrics()["syndscrapy_lease_expiries_total"] - before) == (["/", "/"], 1)


def test_a_render_is_counted(serve, site):
    api, web = serve(browser_no_sandbox=True), site({"/": answer("<script>document.title = 'drawn'</script>")})
    before = api.metrics()["syndscrapy_renders_total"]
    assert api("POST", "/v1/scrape", {"url": web / "", "render": "always"})["title"] == "drawn"
    assert api.metrics()["syndscrapy_renders_total"] == before + 1
