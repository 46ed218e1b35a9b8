"""Crawl folders of HTML with syndscrapy and with other crawlers in turns, and compare whole-process CPU time."""

import argparse
import json
import sys
from pathlib import Path

from measuring import CONNECTIONS, compare, served
from peers import FLOOR, PEERS, TUNED, USUAL, peer_commands, plain_scrapy
from targets import at_least, finish

#: How many times as fast as Scrapy a plain crawl must be, and as crawlberg one to Markdown. A site that has neither
#: name in its path is held to the first pair.
TARGETS = {"postgresql-docs": (3, 1), "python-docs": (7, 1.7)}
MARKDOWN = "syndscrapy, Markdown"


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


def check(folder: Path, times: dict[str, float]) -> None:
    plain, markdown = next((TARGETS[name] for name in folder.parts if name in TARGETS), TARGETS["postgresql-docs"])
    speed = {name: seconds / times["syndscrapy"] for name, seconds in times.items()}
    at_least("the speed against Scrapy", speed["Scrapy"], plain)
    if FLOOR in times:
        print(f"  syndscrapy takes {1 / speed[FLOOR]:.1f}x the time of {FLOOR} alone")
        at_least("the speed against the best usual peer", min(speed[name] for name in PEERS if name != FLOOR), 1.2)
        at_least("the speed against Crawlee, tuned", speed[f"Crawlee, {TUNED}"], 1)
        at_least("the speed with Markdown against crawlberg", times["crawlberg"] / times[MARKDOWN], markdown)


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
            ours = {"syndscrapy": syndscrapy(seed), MARKDOWN: [*syndscrapy(seed), "--include-markdown"]}
            check(folder, compare(peers | ours, titled_pages, given.rounds))
    finish()


if __name__ == "__main__":
    main()
