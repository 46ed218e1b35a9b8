"""Crawl a generated site, then measure each export, the link audit and the report as a whole process."""

import argparse
import sys
import tempfile
from pathlib import Path

from crawl_speed import syndscrapy
from measuring import measure, served
from targets import at_most, finish

JOBS = (
    "export t -o out.jsonl",
    "export t -o out.csv",
    "export t -o out/",
    "export t -o out.warc.gz",
    "export t -o sitemap.xml",
    "links t --problems",
    "report t -o report.html",
)


def address(number: int) -> str:
    return f"/shelf-{number % 40}/lamp-{number}.html" if number else "/index.html"


def write_site(folder: Path, size: int) -> None:
    """Each page links to ten below it and ten of a menu. One in 500 has a broken link, and one a missing anchor."""
    for number in range(size):
        links = [address(n) for n in (*range(10), *range(10 * number + 1, 10 * number + 11)) if n < size]
        links += {7: [f"/retired/{number}.html"], 8: [f"{address(number // 2)}#prices"]}.get(number % 500, [])
        page = folder / address(number).lstrip("/")
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(
            f'<title>Lamp {number}</title><main><h1 id="name">Lamp {number}</h1><p>{"Made of brass. " * 60}</main>'
            f"""<nav>{"".join(f'<a href="{link}">Another lamp</a>' for link in links)}</nav>"""
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("state", type=Path, help="where the crawl is kept; one that is there already is used again")
    parser.add_argument("--pages", type=int, default=100_000)
    given = parser.parse_args()
    state = f"--state-dir={given.state.resolve()}"
    if not (given.state / "t.sqlite3").exists():
        with tempfile.TemporaryDirectory() as site:
            write_site(Path(site), given.pages)
            with served(Path(site)) as origin:
                measure([*syndscrapy(origin + address(0)), "--crawl-id=t", "--follow-traps", state], lambda _: 0)
    for job in JOBS:
        command = [sys.executable, "-m", "syndscrapy", *job.split(), state]
        run = measure(command, lambda folder: sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()))
        print(f"{job:<26} {run.cpu_seconds:6.1f} s CPU, {run.peak_megabytes:4.0f} MB, wrote {run.results / 1e6:.1f} MB")
        at_most("its memory in MB", run.peak_megabytes, 250)
    finish()


if __name__ == "__main__":
    main()
