"""Large pages, by the clock: a crawl on one core and on two, and a server's answers while it reads a huge page.

Linux only, and the machine must be idle.
"""

import argparse
import asyncio
import os
import tempfile
import time
from collections.abc import Coroutine
from pathlib import Path
from statistics import median
from typing import Any

from aiohttp import ClientSession
from crawl_speed import syndscrapy, titled_pages
from measuring import measure, served
from server_load import server, timed
from targets import at_least, at_most, expect, finish

_ROW = '<div class="entry"><h3>Lamp {0}</h3><p>Lamp <b>{0}</b> has a <a href="#shade">linen shade</a> and a cord.</div>'


def page(title: str, size: int) -> str:
    rows = (_ROW.format(f"{title}-{number}") for number in range(size // len(_ROW)))
    return f"<title>{title}</title><main>{''.join(rows)}</main>"


def crawl_seconds(origin: str, cores: list[int], pages: int) -> float:
    started = time.monotonic()
    run = measure(["taskset", "-c", ",".join(map(str, cores)), *syndscrapy(f"{origin}/index.html")], titled_pages)
    seconds = time.monotonic() - started
    print(f"{len(cores)} core(s): {seconds:.1f} s, {run.cpu_seconds:.1f} s CPU")
    expect("every page is read", run.results == pages + 1)
    return seconds


async def slowest_answer(client: ClientSession, name: str, work: Coroutine[Any, Any, object]) -> None:
    """Of the requests that are made while the work goes on."""
    working, started, times = asyncio.create_task(work), time.monotonic(), []
    while not working.done():
        times.append((await timed(client, "/healthz")).wall)
        await asyncio.sleep(0.02)
    await working
    print(f"{name} takes {time.monotonic() - started:.1f} s; the median answer meanwhile, {median(times):.0f} ms")
    at_most("the slowest answer, in ms,", max(times), 250)


async def checked(client: ClientSession, path: str, body: object) -> None:
    await timed(client, path, body)
    while True:
        async with client.get("/v1/crawls/huge") as answer:
            status = await answer.json()
        if status["state"] == "completed" and not status["stats"]["rechecks_queued"]:
            return
        await asyncio.sleep(0.2)


async def serve_huge_page(origin: str, site: Path) -> None:
    huge = {"url": f"{origin}/huge.html", "delay": 0}
    async with server(site / "state") as client:
        await timed(client, "/v1/scrape", {"url": f"{origin}/index.html", "delay": 0})
        await slowest_answer(
            client, "A scrape to Markdown", timed(client, "/v1/scrape", huge | {"include_markdown": True})
        )
        await slowest_answer(client, "A first check", checked(client, "/v1/watches", huge | {"crawl_id": "huge"}))
        (site / "huge.html").write_text((site / "huge.html").read_text().replace("a cord", "a plug and a switch", 1))
        await slowest_answer(client, "Finding an edit", checked(client, "/v1/crawls/huge/recrawl", {"force": True}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300, help="of 1 MiB each")
    pages, cores = parser.parse_args().pages, sorted(os.sched_getaffinity(0))
    print(f"load average {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder, served(site := Path(folder)) as origin:
        links = "".join(f'<a href="{number}.html">Shelf {number}</a>' for number in range(pages))
        (site / "index.html").write_text(f"<title>Lamps</title>{links}")
        (site / "huge.html").write_text(page("all", 9 * 2**20)[: 9 * 2**20])
        for number in range(pages):
            (site / f"{number}.html").write_text(page(str(number), 2**20))
        one, two = (crawl_seconds(origin, cores[:count], pages) for count in (1, 2))
        at_least("the speed on two cores against one", one / two, 1.5)
        asyncio.run(serve_huge_page(origin, site))
    finish()


if __name__ == "__main__":
    main()
