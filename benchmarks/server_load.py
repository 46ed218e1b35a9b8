"""The server's latencies, by the clock: status under load, the last page of many results, and a warm scrape.

Each is also given by the server's CPU clock, which other programs disturb less. Linux only.
Usage: python benchmarks/server_load.py [status] [paging] [scrape]
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

import aiohttp
from measuring import ENVIRONMENT, served
from targets import at_most, finish

from syndscrapy.frontier.base import Settlement
from syndscrapy.records import Page
from syndscrapy.runtime.operations.opening import open_crawl
from syndscrapy.store import open_catalog
from syndscrapy.store.base import Capture

CRAWLS, STREAMS, PAGES, RESULTS = 10, 100, 5000, 100_000
PROSE = "<p>" + "The brass lamp has a linen shade, and a cord of two metres. " * 8 + "</p>"


class Timing(NamedTuple):
    """In milliseconds. `cpu` is all that the server spent meanwhile, on anything."""

    wall: float
    cpu: float


_schedstat: ContextVar[Path] = ContextVar("schedstat")


@asynccontextmanager
async def server(state: Path) -> AsyncIterator[aiohttp.ClientSession]:
    command = [sys.executable, "-m", "syndscrapy", "serve", "--port", "0", "--state-dir", str(state)]
    environment = os.environ | ENVIRONMENT | {"SYNDSCRAPY_API_TOKEN": "benchmark"}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        _schedstat.set(Path(f"/proc/{process.pid}/schedstat"))
        try:
            async with aiohttp.ClientSession(
                process.stderr.readline().split()[-1],
                connector=aiohttp.TCPConnector(limit=0),
                headers={"Authorization": "Bearer benchmark"},
                raise_for_status=True,
            ) as client:
                yield client
        finally:
            process.kill()


def _now() -> Timing:
    return Timing(time.perf_counter() * 1000, int(_schedstat.get().read_text().split()[0]) / 1e6)


async def timed(client: aiohttp.ClientSession, path: str, body: object = None) -> Timing:
    start = _now()
    async with client.request("POST" if body else "GET", path, json=body) as answer:
        await answer.read()
    end = _now()
    return Timing(end.wall - start.wall, end.cpu - start.cpu)


def summary(timings: list[Timing]) -> str:
    return "; ".join(
        f"{clock} median {statistics.median(times):.1f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms"
        for clock, times in zip(Timing._fields, zip(*timings, strict=True), strict=True)
    )


async def status(site: Path, state: Path) -> None:
    """Each crawl has its own site, and ten streams."""
    for label, options in (("the default pace", {}), ("no delay", {"delay": 0})):
        with ExitStack() as sites:
            origins = [sites.enter_context(served(site)) for _ in range(CRAWLS)]
            async with server(state / label) as client:
                await _status_under_load(client, origins, label, options)


async def _status_under_load(client: aiohttp.ClientSession, origins: list[str], label: str, options: dict) -> None:
    async def listen(path: str) -> None:
        async with client.get(path + "/events") as answer:
            async for _ in answer.content.iter_any():
                pass

    async def pages() -> int:
        crawls = await (await client.get("/v1/crawls")).json()
        assert {crawl["state"] for crawl in crawls} == {"active"}
        return sum(crawl["stats"]["done"] for crawl in crawls)

    paths = [f"/v1/crawls/c{number}" for number in range(CRAWLS)]
    for number, origin in enumerate(origins):
        await timed(client, "/v1/crawls", {"urls": [f"{origin}/0.html"], "crawl_id": f"c{number}", **options})
    streams = [asyncio.create_task(listen(paths[number % CRAWLS])) for number in range(STREAMS)]
    await asyncio.sleep(2)
    before, started, times = await pages(), time.monotonic(), []
    for number in range(300):
        times.append(await timed(client, paths[number % CRAWLS]))
        await asyncio.sleep(0.02)
    rate = (await pages() - before) / (time.monotonic() - started)
    assert not any(stream.done() for stream in streams)
    for stream in streams:
        stream.cancel()
    print(f"status, {CRAWLS} crawls at {label} ({rate:.0f} pages/s) and {STREAMS} streams: {summary(times)}")
    at_most("its 95th percentile in ms", statistics.quantiles([each.wall for each in times], n=20)[-1], 100)


async def paging(site: Path, state: Path) -> None:
    """The records are stored through the frontier, and nothing is fetched."""
    urls = [f"http://127.0.0.1/{number}" for number in range(RESULTS)]
    options = {"delay": 0, "per_host_concurrency": 1000, "monitor": False}
    async with await open_crawl(open_catalog(state), urls, options, "big") as job:
        frontier = job.crawl.frontier
        while leases := (await frontier.lease(1000)).leases:
            pages = [Page(url=each.url, final_url=each.url, outcome="ok", links=urls[:20]) for each in leases]
            await frontier.settle([Settlement(each, Capture(page)) for each, page in zip(leases, pages, strict=True)])
        await frontier.finish()
    queries = ["", f"cursor={RESULTS - 100}", f"offset={RESULTS - 100}"]
    async with server(state) as client:
        last = await (await client.get(f"/v1/crawls/big/results?{queries[1]}")).json()
        assert (last["total"], len(last["items"]), last["next_cursor"]) == (RESULTS, 100, None)
        runs = [[await timed(client, f"/v1/crawls/big/results?{query}") for query in queries] for _ in range(100)]
    for query, times in zip(queries, zip(*runs, strict=True), strict=True):
        print(f"100 of {RESULTS:,} results, {query or 'the first'}: {summary(list(times))}")
    first, *last = (statistics.median(each.wall for each in times) for times in zip(*runs, strict=True))
    at_most("the time of the last against the first", max(last) / first, 2)


async def scrape(site: Path, state: Path) -> None:
    with served(site) as origin:
        async with server(state) as client, aiohttp.ClientSession(origin) as plain:
            runs = []
            for number in range(110):
                body = {"url": f"{origin}/{number}.html", "delay": 0}
                runs.append((await timed(plain, f"/{number}.html"), await timed(client, "/v1/scrape", body)))
            assert (await (await client.post("/v1/scrape", json=body)).json())["outcome"] == "ok"
    added = [Timing(ours.wall - fetch.wall, ours.cpu) for fetch, ours in runs[10:]]
    print(f"what /v1/scrape adds to a plain fetch: {summary(added)}")
    at_most("its median in ms", statistics.median(each.wall for each in added), 20)


def main() -> None:
    os.environ.update(ENVIRONMENT)
    print(f"load average {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        (site := Path(folder, "site")).mkdir()
        for number in range(PAGES):
            links = "".join(f'<a href="{(number * 7 + step) % PAGES}.html">More</a>' for step in range(1, 21))
            (site / f"{number}.html").write_text(f"<title>{number}</title><main>{PROSE * 20}</main>{links}")
        for name in sys.argv[1:] or ("status", "paging", "scrape"):
            asyncio.run({"status": status, "paging": paging, "scrape": scrape}[name](site, Path(folder, name)))
    finish()


if __name__ == "__main__":
    main()
