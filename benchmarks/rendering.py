"""What rendering costs, on generated sites. Figures cover the whole process tree, browser included. Linux only."""

import argparse
import ctypes
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crawl_speed import syndscrapy
from measuring import ENVIRONMENT, served
from targets import at_most, expect, finish

PR_SET_CHILD_SUBREAPER = 36
WORDS = ("brass", "lamp", "shade", "wire", "linen", "glass", "socket", "workshop", "order", "week", "polish", "stem")
BUNDLE = """
const root = document.getElementById("root");
if (!root.firstChild) fetch(location.pathname.replace(".html", ".txt")).then(reply => reply.text()).then(html => {
    root.innerHTML = html;
    document.title = root.querySelector("h1").textContent;
});
"""


@contextmanager
def generated(pages: int, shell_every: int | None) -> Iterator[str]:
    """Yields the seed of a tree of pages, so that what lies below a shell is found only by rendering it."""
    chance, names = random.Random(0), ["index", *(f"page-{n}" for n in range(1, pages))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "app.js").write_text(BUNDLE)
        for n, page in enumerate(names):
            prose = "".join(f"<p>{' '.join(chance.choices(WORDS, k=80))}.</p>" for _ in range(10))
            links = "".join(f'<a href="/{child}.html">more</a>' for child in names[4 * n + 1 : 4 * n + 5])
            title, content = f"Page {n}", f"<h1>Page {n}</h1>{prose}{links}"
            if shell_every and (n + 1) % shell_every == 0:
                (folder / f"{page}.txt").write_text(content)
                title, content = "App", ""
            html = f'<!DOCTYPE html><title>{title}</title><div id="root">{content}</div><script src="/app.js"></script>'
            (folder / f"{page}.html").write_text(html)
        with served(folder) as origin:
            yield f"{origin}/index.html"


def start(seed: str, render: str, folder: str, *more: str) -> subprocess.Popen[bytes]:
    command = [*syndscrapy(seed), f"--render={render}", "--quiet", *more]
    return subprocess.Popen(command, cwd=folder, env=os.environ | ENVIRONMENT, stdout=subprocess.PIPE)


def children_cpu() -> float:
    return os.times().children_user + os.times().children_system


def run(seed: str, render: str) -> tuple[float, set[tuple[str, str]], int]:
    """CPU seconds, each page's URL and fingerprint, and how many were rendered."""
    before, others = children_cpu(), set(descendants(os.getpid()))
    with tempfile.TemporaryDirectory() as folder:
        if start(seed, render, folder).wait():
            sys.exit(f"the crawl with --render {render} failed")
        while orphans := set(descendants(os.getpid())) - others:  # their time counts once they are waited for
            for pid in orphans:
                with suppress(ChildProcessError):
                    os.waitpid(pid, 0)
        records = [json.loads(line) for line in Path(folder, "pages.jsonl").read_text().splitlines()]
    found = {(record["url"], record["semantic_sha256"]) for record in records if record["outcome"] == "ok"}
    return children_cpu() - before, found, sum(record["engine"] == "browser" for record in records)


def descendants(pid: int) -> Iterator[int]:
    with suppress(OSError):
        for listing in list(Path(f"/proc/{pid}/task").glob("*/children")):
            with suppress(OSError):
                for child in map(int, listing.read_text().split()):
                    yield child
                    yield from descendants(child)


def megabytes(pid: int) -> float:
    """The tree's proportional set size, which counts a page that its processes share once."""
    total = 0
    for each in (pid, *descendants(pid)):
        with suppress(OSError, IndexError):
            total += int(Path(f"/proc/{each}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total / 1024


def compare(pages: int, shell_every: int | None, modes: tuple[str, str], rounds: int, target: float) -> None:
    with generated(pages, shell_every) as seed:
        turns = [[run(seed, mode) for mode in modes] for _ in range(rounds)]
    medians = []
    for mode, runs in zip(modes, zip(*turns, strict=True), strict=True):
        times = [seconds for seconds, _, _ in runs]
        medians.append(statistics.median(times))
        _, found, rendered = runs[-1]
        spread = f"({min(times):.2f} to {max(times):.2f})"
        print(f"{mode:<7} {medians[-1]:7.2f} s CPU {spread}, {len(found)} pages, {rendered} rendered")
    is_same = all(first[1] == second[1] for first, second in turns)
    expect("both give the same pages and content", is_same)
    at_most(f"the CPU of {modes[0]} against {modes[1]}", medians[0] / medians[1], target)


def memory(renders: int) -> None:
    samples: dict[int, list[float]] = {}
    with generated(renders + 20, 1) as seed, tempfile.TemporaryDirectory() as folder:
        with start(seed, "auto", folder, "--output=-") as crawler:
            assert crawler.stdout
            rendered, started = 0, time.monotonic()
            for line in crawler.stdout:
                rendered += json.loads(line)["engine"] == "browser"
                if rendered % 5 == 0 and 0 < rendered <= renders:
                    samples.setdefault((rendered - 1) // 50, []).append(megabytes(crawler.pid))
        print(f"{rendered} renders in {time.monotonic() - started:.0f} s")
    levels = {50 * (group + 1): statistics.median(values) for group, values in samples.items()}
    print("Median MB of each 50 renders:", ", ".join(f"{count}: {level:.0f}" for count, level in levels.items()))
    highest = max(level for count, level in levels.items() if count >= 100)
    at_most("the highest against that at 100", highest / levels[100], 1.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=("shells", "no-shells", "memory"))
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    if given.case == "memory":
        memory(given.pages)
    elif given.case == "shells":
        compare(given.pages, 10, ("auto", "always"), given.rounds, 0.25)
    else:
        compare(given.pages, None, ("auto", "never"), given.rounds, 1.05)
    finish()


if __name__ == "__main__":
    main()
