"""Crawl generated sites of growing size, or one of many hosts, and measure CPU time, memory and disk."""

import argparse
import json
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from measuring import CONNECTIONS, Measurement, measure, served, with_files
from targets import at_most, expect, finish

#: The usual limit of a Linux login.
OPEN_FILES = 1024
HELD_BACK = 20
SYNDSCRAPY = (sys.executable, "-m", "syndscrapy")
LIMITS = ("--delay=0", f"--concurrency={CONNECTIONS}", f"--per-host-concurrency={CONNECTIONS}")
_PROSE = "The $shelf$x$rest lamp is made of brass, and its shade of linen. It takes one bulb and has a long cord. " * 12


def _links(*paths: str) -> str:
    return "".join(f"<li><a href={path}>Another lamp</a>" for path in paths)


def site(levels: int) -> str:
    """Directives for 10 ** `levels` pages. Each has a menu of nine links, one link across, and ten downwards."""
    menu = f"<nav><ul>{_links(*(f'/{shelf}/lamp.html' for shelf in 'abcdefghi'))}</ul></nav>"
    page = f"{menu}<title>Lamp $shelf$x$rest</title><main><h1>Lamp $shelf$x$rest</h1><p>{_PROSE}<ul>"
    page += _links("lamp$rest$x.html")
    below = _links(*(f"lamp$x${{rest}}{letter}.html" for letter in "abcdefghij"))

    def location(most_letters: int, body: str) -> str:
        name = f"(?=[a-j]{{0,{most_letters}}}[.])(?<x>[a-j]?)(?<rest>[a-j]*)"
        return f'location ~ "^/(?<shelf>[a-i])/lamp{name}[.]html$" {{ return 200 "{body}"; }}'

    home = f'location = /index.html {{ return 200 "<title>Lamps</title>{menu}"; }}'
    inner = location(levels - 2, page + below) if levels > 1 else ""
    return f"{home} {inner} {location(levels - 1, page)} location / {{ return 404; }}"


def pages_done(folder: Path) -> int:
    status = subprocess.run([*SYNDSCRAPY, "status", "t", "--json"], cwd=folder, capture_output=True, check=True)
    return json.loads(status.stdout)["stats"]["done"]


def run(folder: Path, *arguments: str) -> Measurement:
    return measure(with_files(OPEN_FILES, *SYNDSCRAPY, *arguments), pages_done, folder)


def report(pages: int, *arguments: str) -> Measurement:
    """The crawl stops just short of its end, so that `resume` has a little to do."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        crawl = run(folder, "crawl", "--crawl-id=t", f"--max-pages={pages - HELD_BACK}", *arguments)
        disk = sum(path.stat().st_size for path in (folder / ".syndscrapy").iterdir())
        status, resume = run(folder, "status", "t"), run(folder, "resume", "t", f"--max-pages={pages}")
    print(
        f"{resume.results:,} of {pages:,} pages: {crawl.cpu_seconds:.1f} s CPU, "
        f"{1000 * crawl.cpu_seconds / crawl.results:.2f} ms and {disk / crawl.results:,.0f} bytes a page, "
        f"{crawl.peak_megabytes:.0f} MB; status {status.cpu_seconds:.2f} s, resume {resume.cpu_seconds:.2f} s",
        flush=True,
    )
    expect("every page is fetched", resume.results == pages)
    at_most("the peak memory in MB", crawl.peak_megabytes, 250)
    return crawl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, nargs="*", default=[4, 5], help="6 stands for a million pages")
    parser.add_argument("--hosts", type=int, help="also crawl this many hosts of ten pages each, at the default pace")
    given = parser.parse_args()
    runs = []
    for levels in given.levels:
        with served(site(levels)) as origin:
            runs.append(report(10**levels, f"{origin}/index.html", *LIMITS))
    for small, large in pairwise(runs):
        growth = (large.cpu_seconds / large.results) / (small.cpu_seconds / small.results)
        at_most("the growth of CPU a page", growth, 1.2)
        at_most("the growth of memory", large.peak_megabytes / small.peak_megabytes, 1.3)
    if given.hosts:
        hosts = [f"127.1.{number // 250}.{number % 250 + 1}" for number in range(given.hosts)]
        with served(site(1), hosts) as origin, tempfile.NamedTemporaryFile("w", suffix=".txt") as seeds:
            seeds.writelines(f"{origin.replace('127.0.0.1', host)}/index.html\n" for host in hosts)
            seeds.flush()
            report(10 * given.hosts, f"--seeds-file={seeds.name}", "--allow-network=127.1.0.0/16")
    finish()


if __name__ == "__main__":
    main()
