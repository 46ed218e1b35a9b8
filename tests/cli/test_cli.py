import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from web import answer, ladder, linking, moved, robots, until


def test_a_crawl_prints_its_id_and_names_what_is_incomplete(shell, site):
    web = site(
        {"/": linking("home", "/gone", "/no", "/a", "/b"), "/robots.txt": robots("User-agent: *\nDisallow: /no")}
    )
    web.pages["/a"] = linking("a", extra="<script></script>")
    done = shell(
        "crawl", web / "", "--max-pages", 9, "--max-pages", 3, "--state-dir", "kept here", "--strict", status=3
    )
    crawl_id = done.stdout.strip()
    for phrase in ("1 URL not fetched, as --max-pages 3", "1 http_404", "forbidden by robots.txt", "need JavaScript"):
        assert phrase in done.stderr
    assert f"Next: syndscrapy resume {crawl_id} --max-pages 30 --state-dir 'kept here'" in done.stderr
    assert [each["crawl_id"] for each in shell.json("--state-dir", "kept here", "list")] == [crawl_id]
    assert shell.json("list") == []


def test_explain_gives_each_verdict(crawl, shell, site):
    web = site({"/": linking("home", "/a", "/b?x=1", "/skip"), "/a": linking("a")})
    crawl(web / "", max_pages=2, exclude="sk")
    for path, verdict, reason in [
        ("a?utm_source=x#top", "fetched", "ok, HTTP 200"),
        ("b?x=1", "queued", "--max-pages 2"),
        ("skip", "skipped", "--exclude sk"),
        ("ask", "unseen", "would be skipped"),
    ]:
        explanation = shell.json("explain", "t", web / path)
        assert explanation["verdict"] == verdict
        assert reason in " ".join(explanation["reasons"])


def test_content_and_headers_can_be_exported_later(crawl, shell, site, tmp_path):
    web = site({"/": answer("<title>é</title>".encode("cp1252"), kind="text/html; charset=latin1", X_Made="here")})
    crawl(web / "")
    assert not {"content", "headers"} & set(shell.rows("export", "t")[0])
    shell("export", "t", "--include-content", "--include-headers", "-o", "new/folder/out.json")
    (record,) = json.loads((tmp_path / "new/folder/out.json").read_text())
    assert (record["content"], dict(record["headers"])["X-Made"]) == ("<title>é</title>", "here")


def test_content_that_was_not_stored_is_an_error(crawl, shell, site):
    crawl(site(ladder(1)) / "", store_bodies=False)
    assert "--no-store-bodies" in shell("export", "t", "--include-content", status=1).stderr


def test_scrape_gives_each_url_its_own_record_and_names_those_refused(shell, site, tmp_path):
    web = site({"/a": linking("a", "/b"), "/old": moved("/a"), "/robots.txt": robots("User-agent: *\nDisallow: /no")})
    done = shell(
        "scrape", "--seeds-file", "-", input="\n".join([web / "a", web / "a?utm_source=x", web / "old", web / "no"])
    )
    assert sorted(json.loads(line)["outcome"] for line in done.stdout.splitlines()) == ["http_error", "ok", "ok"]
    assert f"{web / 'no'}: {web / 'robots.txt'} forbids it" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_narrower_or_wider_scope_applies_on_resume(crawl, site):
    web = site(ladder(7))
    assert crawl(web / "", max_pages=1).titles == ["/"]
    assert crawl.resume(max_pages=9, exclude="/2$", max_depth=1).titles == ["/", "/1"]
    assert crawl.resume(exclude=[], max_depth=2).titles == sorted(web.pages)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--delay", "soon"], "--delay"),
        (["--scope", "regex"], "--include"),
        (["--ignore-robot"], "--ignore-robots"),
        (["--seeds-file", "missing.txt"], "missing.txt"),
        (["-o", "."], "folder"),
        (["-o", "/dev/null/x"], "--output"),
        (["--log-file", "no/folder/log"], "--log-file"),
        (["not a url"], "not a url"),
    ],
)
def test_a_mistake_is_found_before_any_request_or_file(shell, site, tmp_path, arguments, named):
    web = site()
    error = shell("crawl", web / "", *arguments, status=2).stderr
    assert named in error and len(error.splitlines()) <= 2
    assert (web.sockets, list(tmp_path.iterdir())) == ([], [])


def test_a_seed_that_is_not_found_is_a_failed_crawl(shell, site):
    assert "HTTP 404" in shell("crawl", site() / "", status=1).stderr


def test_a_damaged_crawl_hides_no_other_and_can_be_deleted(crawl, shell, site, tmp_path):
    crawl(site(ladder(1)) / "")
    (tmp_path / ".syndscrapy/bad.sqlite3").write_text("junk" * 500)
    done = shell("list", status=1)
    assert "completed" in done.stdout and "bad.sqlite3" in done.stderr
    shell("delete", "bad")
    assert len(shell.json("list")) == 1


def test_a_log_line_says_where_it_comes_from(shell, site, tmp_path):
    web = site({"/": linking("home", "/gone")})
    assert shell("crawl", web / "", "--crawl-id", "t", "-q", "--log-file", "log").stderr.startswith("Incomplete:")
    (line,) = [line for line in (tmp_path / "log").read_text().splitlines() if "/gone" in line]
    assert "crawl=t worker=" in line and f"host=127.0.0.1:{web.port} attempt=1" in line


def test_a_terminal_gets_live_progress(shell, site):
    screen, terminal = pty.openpty()
    process = shell.start(
        "crawl",
        site(ladder(12, 0.2)) / "",
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert process.wait() == 0
    assert b" in flight, " in shown and b"\x1b[2K" in shown and b"12 pages done" in shown


def test_reading_commands_do_not_load_scrapy(crawl, shell, site):
    crawl(site(ladder(1)) / "")
    assert " scrapy\n" not in shell("-X", "importtime", "-m", "syndscrapy", "status", "t", module=None).stderr


def test_the_demo_tours_and_leaves_nothing_behind(shell, tmp_path):
    tour = shell("demo").stdout
    assert "Disallow: /basket" in tour and "Crawl demo completed" in tour
    assert "89.00 → 79.00 GBP\n    No alert" in tour and "79.00 → 49.00 GBP\n    Alert" in tour
    assert tour.count("[-ash-]{+oak+}") == 1 and "/paper-lamp.html\n    also on " in tour
    assert "find demo jointed arm\nBrass desk lamp" in tour
    assert list(tmp_path.iterdir()) == []


def test_the_demo_prints_only_json_when_asked_to(shell):
    status = shell.json("demo")
    assert (status["crawl_id"], status["stats"]["checks"]["semantic_changed"]) == ("demo", 2)


@pytest.mark.parametrize("command", ["crawl", "scrape"])
def test_a_run_that_fetches_nothing_leaves_the_output_file_alone(shell, site, tmp_path, command):
    (tmp_path / "out.jsonl").write_text("yesterday")
    assert "left as it was" in shell(command, site() / "", "-o", "out.jsonl", status=1).stderr
    assert (tmp_path / "out.jsonl").read_text() == "yesterday"


def test_the_remembered_file_is_updated_by_a_run_that_streams(shell, site, tmp_path):
    shell("crawl", site(ladder(3)) / "", "--crawl-id", "t", "--max-pages", 1, "-o", "out.jsonl")
    streamed = shell("resume", "t", "--max-pages", 9, "-o", "-").stdout
    assert len(streamed.splitlines()) == 3
    assert (tmp_path / "out.jsonl").read_text() == streamed


def test_a_seeds_redirect_target_is_not_called_a_seed(crawl, site):
    web = site({"/": moved("/home"), "/home": linking("home")})
    crawl(web / "")
    assert "it is a seed" in crawl.explain(web / "").reasons
    reasons = crawl.explain(web / "home").reasons
    assert "it is a seed" not in reasons and f"{web / ''} is a seed" in reasons


def test_one_failure_in_a_scrape_is_an_error_only_if_the_exit_status_says_so(shell, site):
    web = site(ladder(1))
    assert shell("scrape", web / "", web / "gone").stderr.startswith(f"Warning: {web / 'gone'}")
    assert shell("scrape", web / "", web / "gone", "--strict", status=3).stderr.startswith(f"Error: {web / 'gone'}")


def test_a_crawl_deleted_while_running_suggests_nothing(shell, site):
    web = site(ladder(2000, 0.1))
    process = shell.start("crawl", web / "", "--crawl-id", "t", stderr=subprocess.PIPE, text=True)
    until(lambda: len(web.asked) > 2)
    shell("delete", "t")
    said = process.communicate()[1]
    assert "cancelled" in said and "Next:" not in said


def test_an_export_ends_quietly_when_its_reader_leaves(crawl, shell, site):
    crawl(site({"/": answer("x" * 500_000)}) / "")
    process = shell.start("export", "t", "--include-content", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.read(1)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)
