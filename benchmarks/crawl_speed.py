"""Crawl folders of HTML with syndscrapy and with other crawlers in turns, and compare whole-process CPU time."""

import argparse
import json
import sys
from pathlib import Path

from measuring import CONNECTIONS, compare, served
from peers import FLOOR, USUAL, peer_commands, plain_scrapy


def titled_pages(folder: Path) -> int:
    with (folder / "pages.jsonl").open(encoding="utf-8") as lines:
        records = map(json.loads, lines)
        return sum(bool(record["title"]) and record.get("outcome", "ok") == "ok" for record in records)


def syndscrapy(seed: str) -> list[str]:
    limits = ["--delay=0", f"--concurrency={CONNECTIONS}", f"--per-host-concurrency={CONNECTIONS}"]
    return [sys.executable, "-m", "syndscrapy", "crawl", seed, "--output=pages.jsonl", *limits]


def _parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds a site, with an index.html")
    parser.add_argument("--rounds", type=int, default=5)
    return parser


def arguments(description: str | None) -> argparse.Namespace:
    return _parser(description).parse_args()


def main() -> None:
    parser = _parser(__doc__)
    parser.add_argument(
        "--peers", type=Path, metavar="FOLDER", help="install every peer there, once; without it, only Scrapy runs"
    )
    given = parser.parse_args()
    for folder in given.folders:
        with served(folder) as origin:
            seed = f"{origin}/index.html"
            peers = peer_commands(seed, given.peers) if given.peers else {"Scrapy": plain_scrapy(seed, set_up=USUAL)}
            print(folder)
            times = compare({**peers, "syndscrapy": syndscrapy(seed)}, titled_pages, given.rounds)
        for name in peers:
            if name == FLOOR:
                print(f"  syndscrapy takes {times['syndscrapy'] / times[name]:.1f}x the time of {name} alone")
            else:
                print(f"  syndscrapy is {times[name] / times['syndscrapy']:.1f}x as fast as {name}")


if __name__ == "__main__":
    main()
