"""CPU time for each page of a folder of HTML, on a fleet and on scrapy-redis, with their servers' time included."""

import json
import statistics
from pathlib import Path

from crawl_speed import arguments, syndscrapy, titled_pages
from fleet_site import cpu_seconds, fleet, scrapy_redis
from measuring import CONNECTIONS, measure, served
from targets import at_most, finish


def milliseconds_per_page(name: str, seed: str) -> tuple[float, float, int]:
    """Of the crawling process, and of the servers; and the number of pages."""
    with fleet() as (redis, postgres):

        def items(_: Path) -> int:
            return sum(bool(json.loads(item)["title"]) for item in redis.client.lrange("plain:items", 0, -1))

        servers = [redis.process.pid, *[postgres.process.pid] * (name == "syndscrapy")]
        before = sum(map(cpu_seconds, servers))
        if name == "syndscrapy":
            run = measure(syndscrapy(seed), titled_pages)
        else:
            run = measure(scrapy_redis(redis.url, seed, CONNECTIONS), items)
        spent = sum(map(cpu_seconds, servers)) - before
    return 1000 * run.cpu_seconds / run.results, 1000 * spent / run.results, run.results


def main() -> None:
    given = arguments(__doc__)
    for folder in given.folders:
        print(folder)
        costs = {}
        with served(folder) as origin:
            for name in ("scrapy-redis", "syndscrapy"):
                runs = [milliseconds_per_page(name, f"{origin}/index.html") for _ in range(given.rounds)]
                own, servers, pages = map(statistics.median, zip(*runs, strict=True))
                costs[name] = own + servers
                print(
                    f"  {name:<14} {own + servers:5.1f} ms a page, {servers:.1f} of it in servers; {pages:,.0f} pages"
                )
        at_most("our CPU against scrapy-redis's", costs["syndscrapy"] / costs["scrapy-redis"], 1)
    finish()


if __name__ == "__main__":
    main()
