import random
import resource
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from web import ladder, linking, until

CRAWL = ("crawl", "--crawl-id", "t", "--concurrency", 6, "--per-host-concurrency", 6)


def test_kills_at_random_moments_lose_nothing(shell, site):
    web, chance = site(ladder(400, 0.01)), random.Random(10)
    for _ in range(5):
        process, mark = shell.start(*CRAWL, web / ""), len(web.asked) + chance.randint(1, 50)
        until(lambda mark=mark: len(web.asked) >= mark)
        process.kill()
        process.wait()
        status = shell.json("status", "t")
        assert (status["state"], status["running"], status["stats"]["in_flight"]) == ("active", False, 0)
    shell("resume", "t")
    assert shell.titles() == sorted(web.pages)
    assert len(web.asked) <= 400 + 5 * 6
    assert [file.name for file in Path(".syndscrapy").rglob("*") if file.is_file()] == ["t.sqlite3"]


def test_processes_that_start_together_share_the_work_and_the_budget(shell, site):
    web = site(ladder(400, 0.03))
    processes = [shell.start(*CRAWL, web / "", "--concurrency", 2, "--max-pages", 300) for _ in range(3)]
    assert [process.wait(100) for process in processes] == [0, 0, 0]
    assert len(shell.titles()) == len(set(web.asked)) == len(web.asked) == 300
    assert 2 < web.most_at_once <= 6


def test_a_page_that_keeps_killing_the_process_fails_alone(shell, site):
    def kill(_):
        shell.started[-1].kill()
        return linking("never stored")

    web = site(ladder(30, 0.05) | {"/14": kill})
    for _ in range(4):
        assert shell.start(*CRAWL, web / "").wait(100) == -signal.SIGKILL
    stats = shell.json(*CRAWL, web / "")["stats"]
    assert (stats["done"], stats["failed_by_cause"]) == (28, {"worker_killed": 1})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_requests_finish_and_writes_the_output(shell, site, tmp_path, number):
    web = site(ladder(200, 0.05))
    process = shell.start(*CRAWL, web / "", "-o", "out.jsonl")
    until(lambda: len(web.asked) > 10)
    process.send_signal(number)
    assert process.wait(30) == 130
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == len(web.asked) < 200
    shell("resume", "t")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == len(web.asked) == 200


def test_a_full_disk_stops_the_crawl_and_fails_no_page(shell, site):
    chance = random.Random(11)
    pages = {f"/{n}": linking(f"/{n}", extra=chance.randbytes(20_000).hex()) for n in range(120)}
    web = site(pages | {"/": linking("/", *pages)})

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    for _ in range(5):
        assert "disk is full" in shell(*CRAWL, web / "", status=1, preexec_fn=small_disk).stderr
    shell("resume", "t")
    assert shell.titles() == sorted(web.pages)


@pytest.mark.parametrize(("verb", "status"), [("pause", 130), ("cancel", 1), ("delete", 1)])
def test_another_process_stops_a_running_crawl(shell, site, verb, status):
    web = site(ladder(3000, 0.1))
    process = shell.start(*CRAWL, web / "")
    until(lambda: web.asked)
    shell(verb, "t")
    assert process.wait(30) == status
    if verb == "delete":
        assert [file.name for file in Path(".syndscrapy").rglob("*") if file.is_file()] == []
    elif verb == "cancel":
        assert "cancelled" in shell("resume", "t", status=1).stderr
        assert len(shell.titles()) == len(web.asked)
    else:
        shell("resume", "t", "--max-pages", len(web.asked) + 3)
        assert set(Counter(web.asked).values()) == {1}


def test_a_reader_that_goes_away_stops_the_crawl_resumably(shell, site):
    web = site(ladder(300, 0.02))
    process = shell.start(*CRAWL, web / "", "-o", "-", stdout=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(30) == 1
    assert len(shell.rows("resume", "t", "-o", "-")) == len(web.asked) == 300
