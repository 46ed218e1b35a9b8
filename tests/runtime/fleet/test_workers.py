import asyncio
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from daemons import free_port
from web import FORBIDDEN, LOCAL, OTHER, answer, ladder, linking, slow, until

from syndscrapy.errors import StoreError
from syndscrapy.runtime import ServerRuntime
from syndscrapy.runtime.daemon import loop
from syndscrapy.sandbox.patterns import is_serving


async def test_two_workers_fetch_each_page_once(daemons, site):
    web = site(ladder(40))
    async with await ServerRuntime.from_urls() as fleet:
        status = await fleet.submit(web.origin, max_pages=25)
        assert (status.state, status.running, web.visits) == ("active", False, [])
        working = asyncio.gather(fleet.work(once=True), fleet.work(once=True))
        titles = [page.title async for page in fleet.pages(status.crawl_id)]
        await working
        assert (await fleet.wait(status.crawl_id)).state == "completed"
    assert sorted(titles) == sorted(web.asked) and len(set(titles)) == 25


async def test_pages_have_the_parts_that_were_asked_for(daemons, site):
    web = site({"/": linking("home", extra="<p>Brass lamps</p>")})
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(web.origin, crawl_id="t", include_text=True)
        await fleet.work(once=True)
        (page,) = [page async for page in fleet.pages("t")]
    assert "Brass lamps" in page.text


async def test_crawls_share_a_workers_concurrency_and_take_turns(daemons, site, monkeypatch):
    monkeypatch.setattr(loop, "CRAWLS_AT_ONCE", 2)
    monkeypatch.setattr(loop, "TURN_SECONDS", 0)
    web = site({"*": lambda visit: slow(0.03, linking(visit.path, visit.path + "x", visit.path + "y"))})
    async with await ServerRuntime.from_urls() as fleet:
        for name, pages in (("a", None), ("b", None), ("c", 3)):
            options = {"max_pages": pages, "per_host_concurrency": 10, "sitemap_discovery": False, "follow_traps": True}
            await fleet.submit(web / name, crawl_id=name, **options)
        working = asyncio.ensure_future(fleet.work(concurrency=3))
        assert (await asyncio.wait_for(fleet.wait("c"), 100)).stats.done == 3  # though the others never end
        working.cancel()
        await asyncio.wait([working])
        assert (await fleet.status("a")).stats.in_flight == 0
    assert web.most_at_once <= 3 and len(web.asked) == len(set(web.asked))


async def test_a_crawl_beyond_the_ceiling_is_left_to_others_and_defaults_are_not_stored(daemons, site, caplog):
    private, public = site(ladder(2), FORBIDDEN), site(ladder(9))
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(private.origin, crawl_id="private", allow_network=FORBIDDEN)
        await fleet.submit(public.origin, crawl_id="public")
        await fleet.work(once=True, max_pages=4)
        status = await fleet.status("private")
        assert status.state == "active" and status.incomplete[1].startswith("a worker refused it: allow_network")
        assert (private.visits, len(public.asked)) == ([], 4)
        await fleet.resume("public")
        await fleet.work(once=True)
    assert len(public.asked) == 9
    assert "Leaving crawl private to other workers: allow_network" in caplog.text


async def test_a_worker_in_a_program_limits_the_patterns_and_selectors_of_others(daemons, site):
    web = site({"/": linking("home", "/" + "a" * 60 + "!", extra="<div>" * 60), "*": linking("leaf")})
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(web.origin, crawl_id="pattern", exclude=["/(a+)+$"], sitemap_discovery=False)
        slow_fields = {"x": {"xpath": "//*" + "[count(//*" * 5 + ")>0]" * 5}}
        await fleet.submit(web.origin, crawl_id="selector", fields=slow_fields, max_depth=0)
        await fleet.work(once=True)
        assert (await fleet.status("pattern")).stats.done == 2
        (page,) = [page async for page in fleet.pages("selector")]
    assert "the selectors need more than" in page.error.message and not is_serving()


async def test_a_worker_runs_no_adapter_from_a_file(daemons, site, caplog):
    web = site(ladder(1))
    Path("shop.py").write_text(
        "from syndscrapy.spiders import SiteSpider\nclass Shop(SiteSpider):\n    name = 'shop'\n"
    )
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(web.origin, spider="shop.py")
        await fleet.work(once=True)
    assert web.visits == [] and "not an installed adapter" in caplog.text


async def test_a_host_that_cannot_be_asked_does_not_keep_workers(daemons, site):
    web = site({"/robots.txt": answer(status=503)})
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(web.origin, crawl_id="t", retries=0)
        await asyncio.wait_for(asyncio.gather(fleet.work(once=True), fleet.work(once=True)), 100)
        status = await fleet.status("t")
    assert status.state == "active" and any("503" in line for line in status.incomplete)


@pytest.mark.parametrize("monitor", [True, False])
async def test_workers_recheck_what_is_due_and_post_each_change_once(daemons, site, monitor):
    web, hook = site(ladder(3)), site({"*": answer()}, OTHER)
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(web.origin, webhook=hook / "in", monitor=monitor, sitemap_discovery=False)
        await fleet.work(once=True)
        web.pages["/2"] = linking("/2", extra="<p>Sold out</p>")
        daemons[1].ask("UPDATE syndscrapy.resources SET next_at = 0")
        await asyncio.gather(fleet.work(once=True), fleet.work(once=True))
    posted = [change["url"] for visit in hook.visits for change in json.loads(visit.body)["changes"]]
    assert (posted, web.asked.count("/1")) == (([web / "2"], 2) if monitor else ([], 1))


@pytest.mark.parametrize("lost", [0, 1], ids=["redis", "postgres"])
async def test_an_outage_is_waited_out_with_one_warning(daemons, site, caplog, lost):
    web = site(ladder(30, 0.02))

    def outage():
        until(lambda: len(web.asked) > 5)
        daemons[lost].kill()
        try:
            until(lambda: "waiting for it" in caplog.text)
        finally:
            daemons[lost].start()

    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(web.origin, crawl_id="t")
        await asyncio.gather(fleet.work(once=True, lease_seconds=10), asyncio.to_thread(outage))
        assert sorted([page.title async for page in fleet.pages("t")]) == sorted(web.pages)
    assert len([record for record in caplog.records if record.levelno >= logging.WARNING]) == 1, caplog.text


async def test_a_server_that_is_not_there_is_named_without_its_password(daemons):
    for name, address in (
        ("redis_url", f"redis://:hunter2@{LOCAL}:{free_port()}"),
        ("postgres_dsn", f"postgresql://me:hunter2@{LOCAL}:{free_port()}/db"),
    ):
        with pytest.raises(StoreError, match=name.upper()) as caught:
            await ServerRuntime.from_urls(**{name: address})
        assert "hunter2" not in str(caught.value)


def test_the_commands_act_on_the_fleet_and_a_worker_drains_on_sigterm(daemons, site, shell):
    web = site(ladder(12, 0.2))
    assert shell("crawl", web.origin, "--detach", "--crawl-id", "t").stdout == "t\n"
    worker = shell.start("worker")
    until(lambda: len(web.asked) >= 2)
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(60) == 0
    assert len(shell.rows("resume", "t", "-o", "-")) == len(web.asked) == 12
    assert not Path(".syndscrapy").exists()


def test_half_a_fleet_or_none_is_a_usage_error(shell, monkeypatch):
    assert "needs a fleet" in shell("crawl", f"http://{LOCAL}:9", "--detach", status=2).stderr
    monkeypatch.setenv("SYNDSCRAPY_REDIS_URL", f"redis://{LOCAL}:9")
    assert "SYNDSCRAPY_POSTGRES_DSN" in shell("list", status=2).stderr


def test_a_local_crawl_imports_no_library_of_the_fleet(site, shell):
    log = shell("-X", "importtime", "-m", "syndscrapy", "crawl", site(ladder(1)).origin, module=None).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "scrapy" in imported and not imported & {"redis", "psycopg", "scrapy_redis"}


async def test_status_says_why_a_worker_could_not_go_on(daemons, site):
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.submit(site(ladder(1)).origin, crawl_id="t", render="always")
        await fleet.work(once=True, browser_path="/bin/false")
        assert (await fleet.status("t")).incomplete[1].startswith("a worker could not go on: /bin/false did not start")


def test_the_script_runs_a_fleet_on_one_machine(site, shell, monkeypatch):
    web, script = site(ladder(3)), Path(__file__).parents[3] / "deploy" / "local-fleet"
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    ports = {f"{name}_PORT": str(free_port()) for name in ("REDIS", "POSTGRES", "API")}
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o711)  # PostgreSQL may run as another user
        with subprocess.Popen([script, home, "1"], env=os.environ | ports, stdout=subprocess.PIPE, text=True) as fleet:
            try:
                assert "The fleet is up" in fleet.stdout.readline()
                for line in Path(home, "env").read_text().splitlines():
                    monkeypatch.setenv(*line.removeprefix("export ").split("=", 1))
                shell("crawl", web.origin, "--detach")
                until(lambda: len(web.asked) == 3)
            finally:
                fleet.terminate()
        assert fleet.returncode == 0 and not Path(home, "postgres", "postmaster.pid").exists()
