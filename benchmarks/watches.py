"""Keep many one-page watches under one `serve`, and measure its checks, its list, its idling and its memory."""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from fleet_site import cpu_seconds
from measuring import measure
from watch_site import Server, Shop, add_watches, command, confine, megabytes, report

from syndscrapy.runtime.operations.watches import edit
from syndscrapy.store import open_catalog

IDLE_SECONDS = 30


async def slow_down(ids: list[str]) -> None:
    for crawl_id in ids:
        await edit(open_catalog(), crawl_id, {"every": "7d"})


def run(count: int, every: float, server: Server, shop: Shop, ids: list[str]) -> list[bool]:
    """The targets for CPU and memory are those for 2,000 watches."""
    pid, is_usual = server.process.pid, count <= 2000

    def cpu_of(work: Callable[[], object], times: int = 1) -> float:
        before = cpu_seconds(pid)
        for _ in range(times):
            work()
        return (cpu_seconds(pid) - before) / times

    shop.await_first_checks(count, every)
    checks = shop.checks()
    cpu = cpu_of(lambda: time.sleep(every + 5))
    checks, delays = shop.checks() - checks, shop.delays(every, time.time())
    listing = measure(command("list", "--json"), lambda _: 0).cpu_seconds
    results = [
        report(f"CPU for each of {checks:,} checks", 1000 * cpu / checks, "ms", 20 if is_usual else None),
        report("Latest check", delays[-1], "s late", 5),
        report("Median check", delays[len(delays) // 2], "s late"),
        report("'syndscrapy list', with its start-up", listing, "s CPU"),
    ]
    asyncio.run(slow_down(ids))
    seconds = max(IDLE_SECONDS, count / 200)  # two of its polls, which are seldom when there are many crawls
    time.sleep(max(every, seconds / 2))  # it looks at each watch once more, at the time when it was due
    while cpu_of(lambda: time.sleep(5)) > 0.5:  # it reads the edited watches
        pass
    idle = 100 * cpu_of(lambda: time.sleep(seconds)) / seconds
    assert len(server.call("/v1/crawls")) == count
    more = (shop.product(number) for number in range(count, count + 20))
    adding = cpu_of(lambda: server.call("/v1/watches", {"url": next(more)}), 20)
    return [
        *results,
        report("Idle", idle, "% of a core", 2 if is_usual else None),
        report("GET /v1/crawls", cpu_of(lambda: server.call("/v1/crawls"), 5), "s CPU", 0.3 if is_usual else None),
        report("POST /v1/watches, with the first check", 1000 * adding, "ms CPU"),
        report("Peak memory", megabytes(pid, "VmHWM"), "MB", 250 if is_usual else None),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, default=2000)
    parser.add_argument("--every", type=float, default=120, help="seconds between two checks of a watch")
    arguments = parser.parse_args()
    count, every = arguments.watches, arguments.every
    with tempfile.TemporaryDirectory() as state:
        confine(state)
        shop = Shop(change_seconds=20 * every)
        urls = {f"w{number}": shop.product(number) for number in range(count)}
        add_watches(urls, every=every)
        print(f"{count:,} watches, each checked every {every:g} s", flush=True)
        server = Server()
        try:
            results = run(count, every, server, shop, list(urls))
        finally:
            server.process.terminate()
            server.process.wait()
        report("Disk for each watch", sum(file.stat().st_size for file in Path(state).iterdir()) / count / 1000, "kB")
        report(f"Load on {os.cpu_count()} cores, over five minutes", os.getloadavg()[1], "")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
