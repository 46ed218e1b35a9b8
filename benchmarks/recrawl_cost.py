"""Compare the CPU time of a crawl with that of two rechecks of it.

In the first, nginx answers every request with 304. In the second, every page has other bytes and the same content, as
on a dynamic site: a new token in its head, and a new build number in a footer. Exits with 1 if that one costs more
than 1.5 crawls.
"""

import json
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from crawl_speed import arguments, syndscrapy, titled_pages
from measuring import Measurement, measure, served

RECRAWL = [sys.executable, "-m", "syndscrapy", "recrawl", "site", "--force"]
MOST_CRAWLS = 1.5


def checks(kind: str) -> Callable[[Path], int]:
    def count(folder: Path) -> int:
        status = [sys.executable, "-m", "syndscrapy", "status", "site", "--json"]
        return json.loads(subprocess.check_output(status, cwd=folder))["stats"]["checks"].get(kind, 0)

    return count


def stamp(source: Path, site: Path, build: int) -> None:
    for page in source.rglob("*.html"):
        token = f'<meta name="csrf-token" content="{secrets.token_hex(16)}"></head>'.encode()
        body = re.sub(rb"</head>", token, page.read_bytes(), count=1)
        body = body.replace(b"</body>", b"<footer>Build %d</footer></body>" % build)
        (site / page.relative_to(source)).write_bytes(body)


def one_round(source: Path, site: Path, origin: str) -> list[Measurement]:
    with tempfile.TemporaryDirectory() as place:
        stamp(source, site, 9)
        crawl = measure([*syndscrapy(f"{origin}/index.html"), "--crawl-id=site"], titled_pages, Path(place))
        unchanged = measure(RECRAWL, checks("not_modified"), Path(place))
        stamp(source, site, 10)
        return [crawl, unchanged, measure(RECRAWL, checks("representation_changed"), Path(place))]


def main() -> None:
    given, is_short = arguments(__doc__), False
    for folder in given.folders:
        with tempfile.TemporaryDirectory() as scratch, served(site := Path(scratch, "site")) as origin:
            shutil.copytree(folder, site)
            runs = [one_round(folder, site, origin) for _ in range(given.rounds + 1)][1:]
        crawl, unchanged, dynamic = (statistics.median(run[step].cpu_seconds for run in runs) for step in range(3))
        pages, not_modified, differing = (measurement.results for measurement in runs[-1])
        print(f"{folder}: crawl {crawl:.2f} s CPU, {pages} pages")
        print(f"  recheck {unchanged:.2f} s CPU, {not_modified} answers of 304: {unchanged / crawl:.2f} crawls")
        print(f"  recheck {dynamic:.2f} s CPU, {differing} pages with other bytes: {dynamic / crawl:.2f} crawls")
        is_short |= dynamic > MOST_CRAWLS * crawl or differing < pages
    sys.exit(is_short)


if __name__ == "__main__":
    main()
