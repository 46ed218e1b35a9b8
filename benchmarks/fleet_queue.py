"""What a lease costs, and what a URL takes up, with a short queue and with a long one over 10,000 hosts."""

import argparse
import asyncio
import time

from fleet_site import cpu_seconds, fleet
from targets import at_most, finish

from syndscrapy.frontier import open_frontier
from syndscrapy.frontier.base import Entry, NoRecord, Settlement
from syndscrapy.policy.urls import digest
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store import open_catalog

HOSTS, LEASES, AT_ONCE, PER_ADD = 10_000, 8000, 32, 50_000
_SIZE = "SELECT pg_total_relation_size('syndscrapy.urls')"


def entry(number: int) -> Entry:
    """Nothing is ever requested."""
    url = f"https://www.site-{number % HOSTS}.example/catalogue/some-product-name-{number}.html"
    return Entry(digest(url), url)


async def lease_cost(urls: int) -> float:
    with fleet() as (redis, postgres):
        store = await open_catalog().create("queue", "site", [], {})
        frontier = await open_frontier(store, CrawlConfig(delay=0))
        empty = redis.client.info("memory")["used_memory"]
        for start in range(0, urls, PER_ADD):
            await frontier.add([entry(number) for number in range(start, min(start + PER_ADD, urls))])
        postgres.ask("VACUUM ANALYZE")  # or autovacuum's work on the load would be timed
        on_disk = postgres.ask(_SIZE)[0][0]

        def spent() -> float:
            return cpu_seconds(redis.process.pid) + cpu_seconds(postgres.process.pid) + time.process_time()

        full, before, count = redis.client.info("memory")["used_memory"], spent(), 0
        while count < LEASES:
            leases = (await frontier.lease(AT_ONCE)).leases
            await frontier.settle([Settlement(lease, NoRecord()) for lease in leases])
            count += len(leases)
        cost = (spent() - before) / count
        in_memory = max(full, redis.client.info("memory")["used_memory"]) - empty
        await frontier.close()
    print(
        f"{urls:>10,} URLs: {cost * 1e6:.0f} µs of CPU to lease and settle one; "
        f"each takes {in_memory / urls:.0f} bytes in Redis and {on_disk / urls:.0f} in PostgreSQL",
        flush=True,
    )
    at_most("the bytes of a URL in Redis", in_memory / urls, 400)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    short, long = (asyncio.run(lease_cost(urls)) for urls in (HOSTS, parser.parse_args().urls))
    at_most("a lease's cost with the long queue against the short", long / short, 1.5)
    finish()


if __name__ == "__main__":
    main()
