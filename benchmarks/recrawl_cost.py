"""Compare the CPU time of a crawl with that of a recrawl which nginx answers with 304s."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from crawl_speed import arguments, syndscrapy, titled_pages
from measuring import measure, served

RECRAWL = [sys.executable, "-m", "syndscrapy", "recrawl", "site", "--force"]


def not_modified(folder: Path) -> int:
    status = [sys.executable, "-m", "syndscrapy", "status", "site", "--json"]
    return json.loads(subprocess.check_output(status, cwd=folder))["stats"]["checks"].get("not_modified", 0)


def main() -> None:
    given = arguments(__doc__)
    for folder in given.folders:
        runs = []
        with served(folder) as origin:
            for _ in range(given.rounds + 1):
                with tempfile.TemporaryDirectory() as place:
                    crawl = [*syndscrapy(f"{origin}/index.html"), "--crawl-id=site"]
                    runs.append(
                        (measure(crawl, titled_pages, Path(place)), measure(RECRAWL, not_modified, Path(place)))
                    )
        first, again = (statistics.median(run[side].cpu_seconds for run in runs[1:]) for side in (0, 1))
        print(f"{folder}: crawl {first:.2f} s CPU, {runs[-1][0].results} pages")
        print(f"  recrawl {again:.2f} s CPU, {runs[-1][1].results} answers of 304: {again / first:.2f} of the crawl")


if __name__ == "__main__":
    main()
