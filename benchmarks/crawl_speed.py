"""Crawl folders of HTML with syndscrapy and with plain Scrapy in turns, and compare whole-process CPU time."""

import argparse
import json
import sys
from pathlib import Path

from measuring import CONNECTIONS, HERE, compare, served


def titled_pages(folder: Path) -> int:
    with (folder / "pages.jsonl").open(encoding="utf-8") as lines:
        records = map(json.loads, lines)
        return sum(bool(record["title"]) and record.get("outcome", "ok") == "ok" for record in records)


def plain_scrapy(seed: str, *settings: str) -> list[str]:
    limits = [f"CONCURRENT_REQUESTS={CONNECTIONS}", f"CONCURRENT_REQUESTS_PER_DOMAIN={CONNECTIONS}"]
    command = [sys.executable, "-m", "scrapy", "runspider", str(HERE / "plain_spider.py"), "-a", f"seed={seed}"]
    return [*command, "-O", "pages.jsonl", *(f"--set={setting}" for setting in (*limits, *settings))]


def syndscrapy(seed: str) -> list[str]:
    limits = ["--delay=0", f"--concurrency={CONNECTIONS}", f"--per-host-concurrency={CONNECTIONS}"]
    return [sys.executable, "-m", "syndscrapy", "crawl", seed, "--output=pages.jsonl", *limits]


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds a site, with an index.html")
    parser.add_argument("--rounds", type=int, default=5)
    return parser.parse_args()


def main() -> None:
    given = arguments(__doc__)
    for folder in given.folders:
        print(folder)
        with served(folder) as origin:
            seed = f"{origin}/index.html"
            times = compare({"Scrapy": plain_scrapy(seed), "syndscrapy": syndscrapy(seed)}, titled_pages, given.rounds)
        print(f"  syndscrapy is {times['Scrapy'] / times['syndscrapy']:.1f}x as fast")


if __name__ == "__main__":
    main()
