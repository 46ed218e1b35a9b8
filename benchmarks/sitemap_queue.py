"""Measure the whole-process CPU time and memory of queueing sitemaps of several sizes."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from crawl_speed import syndscrapy
from measuring import measure, served
from targets import at_most, expect, finish

ROUNDS = 3


def known_urls(folder: Path) -> int:
    status = subprocess.check_output([sys.executable, "-m", "syndscrapy", "status", "site", "--json"], cwd=folder)
    return sum(json.loads(status)["stats"][name] for name in ("done", "failed", "queued")) - 1


def write_sitemap(root: Path, origin: str, name: str, size: int) -> None:
    entries = (f"<url><loc>{origin}/{name}/{n}.html</loc><lastmod>2026-05-01</lastmod></url>\n" for n in range(size))
    (root / f"{name}.xml").write_text(f"<urlset>{''.join(entries)}</urlset>")


def main() -> None:
    for files, size in ((1, 1000), (1, 50_000), (4, 50_000)):
        with tempfile.TemporaryDirectory() as folder, served(root := Path(folder)) as origin:
            (root / "index.html").write_text("<title>Home</title>")
            (root / "robots.txt").write_text("".join(f"Sitemap: {origin}/part{n}.xml\n" for n in range(files)))
            for n in range(files):
                write_sitemap(root, origin, f"part{n}", size)
            # The budget ends the crawl once the seed, every sitemap and one listed page have been fetched.
            command = [
                *syndscrapy(f"{origin}/index.html"),
                "--crawl-id=site",
                "--max-pages=2",
                "--per-host-concurrency=1",
            ]
            runs = [measure(command, known_urls) for _ in range(ROUNDS + 1)][1:]
        seconds, megabytes = statistics.median(run.cpu_seconds for run in runs), max(run.peak_megabytes for run in runs)
        print(f"{files} x {size:,}: {runs[0].results:,} URLs queued, {seconds:.2f} s CPU, {megabytes:.0f} MB")
        expect("every URL is queued", runs[0].results == files * size)
        if files * size == 50_000:
            at_most("its CPU in seconds", seconds, 3)
    finish()


if __name__ == "__main__":
    main()
