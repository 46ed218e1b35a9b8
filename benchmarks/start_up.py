"""The whole-process CPU time of commands that do little, which is nearly all start-up."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import measure, served
from targets import at_most, finish

SYNDSCRAPY = [sys.executable, "-m", "syndscrapy"]


def cpu_seconds(command: list[str], place: Path) -> float:
    """A command that fails ends the benchmark, so there are no results to count."""
    return measure(command, lambda _: 0, place).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, served(place := Path(folder)) as origin:
        (place / "index.html").write_text("<title>Lamps</title><h1>Lamps</h1><p>We sell brass lamps.", encoding="utf-8")
        cpu_seconds([*SYNDSCRAPY, "crawl", origin, "--crawl-id=lamps"], place)  # this also compiles the bytecode
        commands = {
            "--help": [*SYNDSCRAPY, "--help"],
            "crawl --help": [*SYNDSCRAPY, "crawl", "--help"],
            "status ID": [*SYNDSCRAPY, "status", "lamps"],
            "scrape URL": [*SYNDSCRAPY, "scrape", origin],
            "Python alone": [sys.executable, "-c", "pass"],
            "importing Scrapy": [sys.executable, "-c", "import scrapy.crawler"],
        }
        runs = [{name: cpu_seconds(command, place) for name, command in commands.items()} for _ in range(rounds)]
    medians = {name: statistics.median(run[name] for run in runs) for name in commands}
    for name in commands:
        times = [run[name] for run in runs]
        print(f"{name:<18} {medians[name]:.2f} s CPU ({min(times):.2f} to {max(times):.2f})")
    for name in ("--help", "status ID"):
        at_most(f"the CPU of {name} in seconds", medians[name], 0.3)
    at_most("a scrape against importing Scrapy", medians["scrape URL"] / medians["importing Scrapy"], 1.2)
    finish()


if __name__ == "__main__":
    main()
