"""Fill a store with generated pages, then measure a sync after ten changes, and searches. Exits 1 on a missed target.

With SYNDSCRAPY_POSTGRES_DSN and SYNDSCRAPY_REDIS_URL set, the store is that fleet's.
"""

import argparse
import asyncio
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable
from hashlib import sha256
from itertools import accumulate
from pathlib import Path

from measuring import Measurement, measure

from syndscrapy.frontier import open_frontier
from syndscrapy.frontier.base import Entry, Observation, Settlement
from syndscrapy.policy.urls import url_key
from syndscrapy.records import Page
from syndscrapy.reports.corpus.find import find
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store import open_catalog
from syndscrapy.store.base import Capture, Resource

SYNC_SECONDS, SEARCH_MILLISECONDS, MEGABYTES = 2, 100, 250
CHANGES, WORDS_A_PAGE, ROUNDS = 10, 200, 7
CRAWL = "corpus-benchmark"

#: Word N is used 1/N as often as the first, as in prose.
VOCABULARY = ["".join(random.Random(rank).choices("aeioulnrstdm", k=4 + rank % 6)) for rank in range(50_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
QUERIES = {
    "a rare word": VOCABULARY[20_003],
    "two middling words": f"{VOCABULARY[203]} {VOCABULARY[305]}",
    "a word of one page in six": VOCABULARY[101],
    "the commonest word": VOCABULARY[0],
    "the three commonest words": " ".join(VOCABULARY[:3]),
}


def capture(url: str, edition: int) -> Capture:
    """Changed pages are HTML. The first edition is Markdown, which only makes the set-up quicker."""
    words = random.Random(f"{url} {edition}").choices(VOCABULARY, cum_weights=WEIGHTS, k=WORDS_A_PAGE)
    title = " ".join(words[:4])
    kind, text = "text/markdown", f"# {title}\n\n{' '.join(words[4:])}."
    if edition:
        kind, text = "text/html", f"<title>{title}</title><main><h1>{title}</h1><p>{' '.join(words[4:])}.</p></main>"
    body = text.encode()
    facts = {"status": 200, "content_type": kind, "title": title, "raw_sha256": sha256(body).hexdigest()}
    return Capture(Page(url=url, final_url=url, outcome="ok", **facts), body=body, encoding="utf-8")


async def store_pages(state: Path, new: Iterable[str], edition: int) -> None:
    """Through the frontier, as a crawl does, but with no request. With no `new` URLs, it replaces a few pages."""
    async with await open_catalog(state).create(CRAWL, "site", ["http://site.test/"], {}) as store:
        frontier = await open_frontier(store, CrawlConfig(delay=0, per_host_concurrency=1000))
        await frontier.add(entries := [Entry(url_key(url), url) for url in new])
        if not entries:
            await frontier.recheck(CHANGES, force=True)
        seen = Resource(standing="present", first_seen=0, checked_at=0, interval=1e6, next_at=time.time() + 1e6)
        while leases := (await frontier.lease(500)).leases:
            await frontier.settle(
                [Settlement(each, capture(each.url, edition), observation=Observation(seen)) for each in leases]
            )
        await frontier.close()


async def search_milliseconds(state: Path, words: str) -> float:
    """With opening the crawl and making snippets. CPU time, or in a fleet the clock's, as the server's work counts."""
    times, catalog = [], open_catalog(state)
    clock = time.perf_counter if catalog.has_workers else time.process_time
    for _ in range(ROUNDS):
        started = clock()
        async with await catalog.open(CRAWL) as store:
            assert await find(store, words)
        times.append((clock() - started) * 1000)
    return statistics.median(times)


def run(label: str, state: Path, *arguments: str) -> Measurement:
    result = measure([sys.executable, "-m", "syndscrapy", *arguments, f"--state-dir={state}"], lambda _: 0, state)
    print(f"{label:<34} {result.cpu_seconds:7.2f} s CPU, {result.peak_megabytes:4.0f} MB", flush=True)
    return result


def main(state: Path, pages: int) -> bool:
    sync, search = ("export", CRAWL, "-o", "corpus/", "--sync", "-q"), ("find", CRAWL, VOCABULARY[0])
    if CRAWL not in asyncio.run(open_catalog(state).ids()):
        asyncio.run(store_pages(state, (f"http://site.test/shelf-{n % 400}/page-{n}" for n in range(pages)), 0))
        run("The first sync", state, *sync)
        run("The first search, which indexes", state, *search)
    started = time.time_ns()
    asyncio.run(store_pages(state, (), started))
    synced = run(f"A sync after {CHANGES} changes", state, *sync)
    written = sum(file.stat().st_mtime_ns >= started for file in state.glob("corpus/**/*.md"))
    searched = run(f"`find` after {CHANGES} changes", state, *search)
    slowest = 0.0
    for label, words in QUERIES.items():
        slowest = max(slowest, milliseconds := asyncio.run(search_milliseconds(state, words)))
        print(f"A search for {label:<26} {milliseconds:6.1f} ms")
    print(f"The sync wrote {written} files.")
    is_small = max(synced.peak_megabytes, searched.peak_megabytes) <= MEGABYTES
    return written == CHANGES and synced.cpu_seconds < SYNC_SECONDS and slowest < SEARCH_MILLISECONDS and is_small


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("state", type=Path, nargs="?", help="where the crawl is kept, to be used again")
    parser.add_argument("--pages", type=int, default=100_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (given.state or Path(scratch)).resolve()).mkdir(exist_ok=True)
        sys.exit(0 if main(folder, given.pages) else "A target is missed.")
