"""Time one crawl of slow pages on many hosts with 1 worker and with 4, from submission to completion."""

import argparse
import asyncio
import time

from fleet_site import Site, fleet, start_worker
from targets import at_least, finish

from syndscrapy.runtime import ServerRuntime

HOSTS, PAGE_SECONDS = 50, 0.1
#: A worker that has finished starting up has connected.
_CONNECTED = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'syndscrapy'"


async def timed(workers: int, pages: int, concurrency: int) -> float:
    site = Site(pages, HOSTS, PAGE_SECONDS)
    with fleet() as (_, postgres):
        crew = [start_worker(f"--concurrency={concurrency}") for _ in range(workers)]
        try:
            while postgres.ask(_CONNECTED)[0][0] < workers:
                await asyncio.sleep(0.2)
            async with await ServerRuntime.from_urls() as runtime:
                started = time.monotonic()
                status = await runtime.submit(map(site.url, range(HOSTS)), delay=0, per_host_concurrency=2)
                status = await runtime.wait(status.crawl_id)
                seconds = time.monotonic() - started
        finally:
            for worker in crew:
                worker.terminate()
                worker.wait()
    print(f"{workers} worker(s): {status.stats.done:,} pages in {seconds:.1f} s", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--concurrency", type=int, default=4, help="of each worker")
    given = parser.parse_args()
    one, four = (asyncio.run(timed(workers, given.pages, given.concurrency)) for workers in (1, 4))
    at_least("the speed of 4 workers against 1", one / four, 3.4)
    finish()


if __name__ == "__main__":
    main()
