"""Crawl with four workers through seeded faults, and count what was lost. Then put scrapy-redis through the kills."""

import argparse
import asyncio
import json
import random
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from fleet_site import Postgres, Redis, Site, fleet, scrapy_redis, start_worker
from targets import expect, finish

from syndscrapy.runtime import ServerRuntime

WORKERS, CONCURRENCY, LEASE_SECONDS = 4, 16, 5
KINDS = ("kill", "kill", "kill", "freeze", "freeze", "restart PostgreSQL", "empty Redis", "roll back Redis")

#: After how many pages, what, and to which worker.
Fault = tuple[int, str, int]


def plan(seed: int, count: int, pages: int) -> list[Fault]:
    chance = random.Random(seed)
    kinds = [KINDS[n % len(KINDS)] for n in range(count)]
    chance.shuffle(kinds)
    moments = sorted(chance.sample(range(pages // 50, pages * 19 // 20), count))
    return [(moment, kind, chance.randrange(WORKERS)) for moment, kind in zip(moments, kinds, strict=True)]


class Crew:
    def __init__(self, start: Callable[[], subprocess.Popen[bytes]], redis: Redis, postgres: Postgres) -> None:
        self._start, self._redis, self._postgres = start, redis, postgres
        self.workers = [start() for _ in range(WORKERS)]
        self._frozen: dict[subprocess.Popen[bytes], float] = {}
        self.faults = Counter[str]()

    def _strike(self, kind: str, index: int) -> None:
        self.faults[kind] += 1
        victim = self.workers[index]
        if kind == "kill":
            victim.kill()
            victim.wait()
            self.workers[index] = self._start()
        elif kind == "freeze":
            victim.send_signal(signal.SIGSTOP)
            self._frozen[victim] = time.monotonic() + 2 * LEASE_SECONDS
        elif kind == "empty Redis":
            self._redis.client.flushall()
        else:
            server = self._postgres if kind == "restart PostgreSQL" else self._redis
            if server is self._redis:
                self._redis.client.save()
                time.sleep(1)
            server.kill()
            server.start()

    def run(self, site: Site, faults: list[Fault], is_over: Callable[[], bool]) -> None:
        try:
            while not is_over():
                for worker in [worker for worker, until in self._frozen.items() if until < time.monotonic()]:
                    worker.send_signal(signal.SIGCONT)
                    del self._frozen[worker]
                if faults and len(site.hits) >= faults[0][0]:
                    self._strike(*faults.pop(0)[1:])
                time.sleep(0.05)
        finally:
            for worker in self.workers:
                worker.kill()
                worker.wait()


def report(name: str, crew: Crew, site: Site, recorded: list[int], lost: int) -> None:
    print(f"{name}: {crew.faults.total()} faults, {dict(crew.faults)}")
    print(f"  {len(recorded):,} records, {lost:,} pages lost, {len(recorded) - len(set(recorded)):,} duplicate records")
    print(f"  {len(site.hits):,} pages requested, {site.hits.total() - len(site.hits):,} refetches", flush=True)


async def ours(pages: int, faults: list[Fault]) -> None:
    """The site outgrows the budget. A page is lost if it was requested or is linked, and is not accounted for."""
    site = Site(pages * 21 // 20, 20, 0.01)
    with fleet() as (redis, postgres):
        async with await ServerRuntime.from_urls() as runtime:
            options = {"scope": "all", "delay": 0, "per_host_concurrency": 8, "max_pages": pages}
            await runtime.submit([site.url(0)], crawl_id="chaos", **options)
            crew = Crew(
                partial(start_worker, "--once", f"--concurrency={CONCURRENCY}", f"--lease-seconds={LEASE_SECONDS}"),
                redis,
                postgres,
            )
            crew.run(site, faults, lambda: all(worker.poll() is not None for worker in crew.workers))
            status = await runtime.status("chaos")
            recorded = [int(page.title or -1) async for page in runtime.pages("chaos") if page.outcome == "ok"]
    linked = {0, *(link for page in recorded for link in site.links(page))}
    forgotten = len(linked) - len(set(recorded)) - status.stats.queued
    lost = max(len(site.hits.keys() - set(recorded)), forgotten)
    report("syndscrapy", crew, site, recorded, lost)
    expect("no page is lost or recorded twice", not lost and len(recorded) == len(set(recorded)))
    expect("the budget is kept", len(site.hits) <= pages)
    print(f"  budget {pages:,}; state {status.state}; exit statuses {[worker.returncode for worker in crew.workers]}")


def theirs(pages: int, faults: list[Fault]) -> None:
    """One host, as the plain spider stays on its seed's. A worker that leaves while there is work is replaced."""
    site = Site(pages, 1, 0.01)
    with fleet() as (redis, postgres):
        crew = Crew(partial(subprocess.Popen, scrapy_redis(redis.url, site.url(0), CONCURRENCY)), redis, postgres)

        def is_over() -> bool:
            idle = [n for n, worker in enumerate(crew.workers) if worker.poll() is not None]
            if not redis.client.exists("plain:requests"):
                return len(idle) == WORKERS
            for n in idle:
                crew.workers[n] = subprocess.Popen(crew.workers[n].args)
            return False

        crew.run(site, [fault for fault in faults if fault[1] == "kill"], is_over)
        recorded = [int(json.loads(item)["title"]) for item in redis.client.lrange("plain:items", 0, -1)]
    report("scrapy-redis", crew, site, recorded, pages - len(set(recorded)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--faults", type=int, default=32)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["syndscrapy", "scrapy-redis"])
    given = parser.parse_args()
    faults = plan(given.seed, given.faults, given.pages)
    if given.only != "scrapy-redis":
        asyncio.run(ours(given.pages, list(faults)))
    if given.only != "syndscrapy":
        theirs(given.pages, faults)
    finish()


if __name__ == "__main__":
    main()
