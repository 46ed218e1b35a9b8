"""Keep watches and three crawls going through faults, and check their punctuality, their log and what they use."""

import argparse
import asyncio
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import psycopg
from fleet_site import Postgres, Redis, fleet, start_worker
from watch_site import Server, Shop, add_watches, confine, megabytes, report

from syndscrapy.reports.history import read_changes
from syndscrapy.runtime.daemon.watching import FirstChecks
from syndscrapy.store import open_catalog

#: Each price lasts this many checks, and a watch keeps this many earlier versions.
CHECKS_PER_PRICE, VERSIONS = 2, 1
BUSY_HOSTS, SLOW_HOSTS = 32, 20
#: How much more than at half time may be in use at the end.
GROWTH_PERCENT = 10


class Deployment:
    """A server, with two workers if there is a fleet, and the faults that can strike them."""

    def __init__(self, state: Path, servers: tuple[Redis, Postgres] | None) -> None:
        self._state, self._servers = state, servers
        self.server = Server()
        self._workers = [start_worker("--lease-seconds", 10) for _ in range(2 if servers else 0)]
        self._commands: list[subprocess.Popen[bytes]] = []

    def faults(self) -> dict[float, Callable[[], None]]:
        """By the share of the time after which each comes. Kills are early, so that leaks have time to show."""
        faults = {0.1: self.kill, 0.15: self.freeze, 0.2: self.kill, 0.3: self.thaw}
        faults |= {0.25: self.run_with_wrong_clock, 0.4: self.run_with_few_files}
        return faults | ({0.35: self.restart_postgres, 0.6: self.empty_redis} if self._servers else {})

    def kill(self) -> None:
        victim = self._workers[0] if self._workers else self.server.process
        victim.kill()
        victim.wait()
        if self._workers:
            self._workers[0] = start_worker("--lease-seconds", 10)
        else:
            self.server.start()

    def freeze(self) -> None:
        """A command on the same state stops in the middle of its run."""
        self._recrawl("crawl0")
        time.sleep(8)
        self._commands[0].send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._commands[0].send_signal(signal.SIGCONT)

    def run_with_wrong_clock(self) -> None:
        self._recrawl("w0", "import time; now = time.time; time.time = lambda: now() + 365 * 86_400")

    def run_with_few_files(self) -> None:
        self._recrawl("crawl1", "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))")

    def _recrawl(self, crawl_id: str, prelude: str = "") -> None:
        program = f"{prelude}\nimport runpy; runpy.run_module('syndscrapy', run_name='__main__')"
        arguments = [sys.executable, "-c", program, "recrawl", crawl_id, "--force", "-q"]
        self._commands.append(subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    def restart_postgres(self) -> None:
        assert self._servers
        self._servers[1].kill()
        self._servers[1].start()

    def empty_redis(self) -> None:
        assert self._servers
        self._servers[0].client.flushall()

    def usage(self) -> tuple[float, float, float]:
        """Megabytes of memory, open files, and megabytes on disk."""
        pids = [process.pid for process in (self.server.process, *self._workers)]
        files = sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in pids)
        if self._servers:
            with psycopg.connect(self._servers[1].dsn) as connection:
                ((disk,),) = connection.execute("SELECT pg_database_size(current_database())")
        else:
            disk = sum(file.stat().st_size for file in self._state.glob("*.sqlite3"))
        return sum(map(megabytes, pids)), files, disk / 2**20

    def stop(self) -> None:
        for process in self._commands:
            process.kill()
        for process in (self.server.process, *self._workers):
            process.terminate()
        for process in (self.server.process, *self._workers, *self._commands):
            process.wait()


async def count_errors(shop: Shop) -> tuple[int, int, int]:
    """The prices that the shop showed after the first, those that the log lacks, and its entries beyond them."""
    # Checks that the stop has cut short are finished, and no others are begun.
    await FirstChecks(open_catalog(), [f"w{number}" for number in shop.visits]).run(once=True)
    changes = lost = extra = 0
    for number, visits in shop.visits.items():
        shown = list(dict.fromkeys(price for _, price in visits))[1:]
        async with await open_catalog().open(f"w{number}") as store:
            logged = [each.fields.get("price", {}).get("new") async for each in read_changes(store)]
        changes += len(shown)
        lost += len(set(shown) - set(logged))
        extra += len(logged) - len(set(shown) & set(logged))
    return changes, lost, extra


def start_crawls(server: Server, shop: Shop, seconds: float) -> None:
    """Each takes about a quarter of the time, and is then rechecked. The last has slow hosts beside its fast one."""
    for number in range(3):
        slow = [shop.other(100 + host, "/slow/0") for host in range(SLOW_HOSTS if number == 2 else 0)]
        options = {"max_pages": int(seconds / 4), "delay": 1, "every": seconds / 3, "keep_versions": VERSIONS}
        server.call(
            "/v1/crawls", {"urls": [shop.other(number, "/page/0"), *slow], "crawl_id": f"crawl{number}", **options}
        )


def soak(deployment: Deployment, shop: Shop, count: int, seconds: float, every: float) -> list[bool]:
    shop.await_first_checks(count, every)
    start_crawls(deployment.server, shop, seconds)
    started, faults, samples, loads = time.time(), deployment.faults(), [], []
    while (share := (time.time() - started) / seconds) < 1:
        if faults and min(faults) <= share:
            faults.pop(min(faults))()
        samples.append(deployment.usage())
        loads.append(os.getloadavg()[0])
        time.sleep(seconds / 200)
    delays = shop.delays(every, time.time())
    crawls = [each["stats"] for each in deployment.server.call("/v1/crawls") if each["crawl_id"].startswith("crawl")]
    print(f"  The crawls have {[each['done'] for each in crawls]} pages of {int(seconds / 4)}")
    failures = sum(each["failed"] + each["checks"].get("failed", 0) for each in crawls)
    results = [
        report("Failed pages and checks of the crawls", failures, "", 0),
        report("Since the last check of the wrong clock's watch", time.time() - shop.visits[0][-1][0], "s", every + 5),
        report(
            f"Of {len(delays):,} checks, over 5 s late", 100 * sum(each > 5 for each in delays) / len(delays), "%", 1
        ),
        report("Median check", statistics.median(delays), "s late"),
        report("Latest check", delays[-1], "s late"),
    ]
    tenth = len(samples) // 10
    for name, values in zip(("Memory, MB", "Open files", "Disk, MB"), zip(*samples, strict=True), strict=True):
        half, end = statistics.median(values[5 * tenth : 6 * tenth]), statistics.median(values[-tenth:])
        results.append(
            report(
                f"{name}: {half:.0f} at half time, {end:.0f} at the end", 100 * (end / half - 1), "%", GROWTH_PERCENT
            )
        )
    report(f"Mean load on {os.cpu_count()} cores", statistics.mean(loads), "")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fleet", action="store_true", help="on Redis and PostgreSQL, with two workers")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--watches", type=int, default=500)
    parser.add_argument("--every", type=float, default=120, help="seconds between two checks of a watch")
    arguments = parser.parse_args()
    count, every = arguments.watches, arguments.every
    with ExitStack() as stack:
        confine(state := stack.enter_context(tempfile.TemporaryDirectory()))
        servers = stack.enter_context(fleet()) if arguments.fleet else None
        shop = Shop(change_seconds=CHECKS_PER_PRICE * every)
        bad = {f"busy{host}": shop.other(10 + host, "/busy") for host in range(BUSY_HOSTS)}
        bad |= {"headers": shop.other(50, "/headers"), "slow": shop.other(51, "/slow/0")}
        add_watches(bad | {f"w{n}": shop.product(n) for n in range(count)}, every=every, keep_versions=VERSIONS)
        print(
            f"{count} watches every {every:g} s for {arguments.minutes:g} minutes, {open_catalog().label}", flush=True
        )
        deployment = Deployment(Path(state), servers)
        try:
            results = soak(deployment, shop, count, 60 * arguments.minutes, every)
        finally:
            shop.changes_end = time.time()
            deployment.stop()
        changes, lost, extra = asyncio.run(count_errors(shop))
        results += [
            report(f"Of {changes:,} changes, lost", lost, "", 0),
            report("Logged twice, or false", extra, "", 0),
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
