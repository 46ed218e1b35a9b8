"""Time the dashboard's first screen in Chromium, with many watches that all have an unread change."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from fleet_site import cpu_seconds
from playwright.sync_api import sync_playwright
from watch_site import Server, Shop, add_watches, confine, report

#: So many watches are really checked. The others are copies of their files.
ORIGINALS = 20
ROUNDS = 5


def make_watches(state: Path, count: int) -> None:
    shop = Shop(change_seconds=5)
    ids = [f"w{number}" for number in range(ORIGINALS)]
    add_watches({name: shop.product(number) for number, name in enumerate(ids)}, every="7d")
    server = Server()
    try:
        while not all(status["unread"] for status in server.call("/v1/crawls")):
            time.sleep(5)
            server.call("/v1/bulk", {"crawl_ids": ids, "action": "check"})
        while any(status["stats"]["rechecks_queued"] for status in server.call("/v1/crawls")):
            time.sleep(1)
    finally:
        server.process.terminate()
        server.process.wait()
    for number in range(ORIGINALS, count):
        shutil.copy(state / f"w{number % ORIGINALS}.sqlite3", state / f"w{number}.sqlite3")


def wait_for_rest(pid: int) -> None:
    """A server that has just started looks at every crawl once."""
    before = -1.0
    while (now := cpu_seconds(pid)) - before > 0.1:
        before = now
        time.sleep(3)


def load_times(server: Server) -> list[tuple[float, float, float]]:
    """For each load, with an empty cache: the time until both lists are drawn, and the CPU of server and page."""
    rounds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])
        for _ in range(ROUNDS):
            page = browser.new_page()
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            before = cpu_seconds(server.process.pid)
            page.goto(server.origin, wait_until="commit")
            page.wait_for_selector("main:has(.change):has(.watches td)")
            ready = page.evaluate("performance.now()") / 1000
            metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
            rounds.append((ready, cpu_seconds(server.process.pid) - before, metrics["TaskDuration"]))
            page.close()
    return rounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, default=2000)
    count = parser.parse_args().watches
    with tempfile.TemporaryDirectory() as state:
        confine(state)
        make_watches(Path(state), count)
        server = Server()
        try:
            server.call("/v1/crawls")
            wait_for_rest(server.process.pid)
            ready, in_server, in_page = map(median, zip(*load_times(server), strict=True))
        finally:
            server.process.terminate()
            server.process.wait()
    print(f"{count:,} watches; medians of {ROUNDS} loads")
    is_met = report("Until the first screen is ready", ready, "s", 1)
    report("The server's CPU", in_server, "s")
    report("CPU of the page's main thread", in_page, "s")
    report(f"Load on {os.cpu_count()} cores, over a minute", os.getloadavg()[0], "")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
