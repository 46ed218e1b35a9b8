"""Crawl single pages that are very large or very deep. A whole run's CPU time bounds how long each holds up others."""

import json
import tempfile
from pathlib import Path

from measuring import measure, served
from scale import SYNDSCRAPY
from targets import at_most, finish

SIZE = 10 * 2**20 - 100
LEASE_SECONDS = 60


def filled(piece: str) -> str:
    """Each copy of `piece` has its own number."""
    return "".join(piece.format(number) for number in range(SIZE // len(piece.format(0))))[:SIZE]


PAGES = {
    "prose": lambda: filled("<p>Paragraph {}, posted 3 hours ago, has a <b>few</b> words."),
    "distinct links": lambda: filled("<a href=/p{}>x</a>"),
    "one table": lambda: "<table>" + filled("<tr><td>{}<td>x"),
    "furniture": lambda: filled("<div class=sidebar><h2>Related articles</h2>{}</div>"),
    "24,000 levels, again and again": lambda: filled("<div>" * 24_000 + "{}" + "</div>" * 24_000),
    "24,000 levels, then paragraphs": lambda: ("<div>" * 24_000 + filled("<p>{}</p>"))[:SIZE],
    "24,000 levels, then stray end tags": lambda: ("<span>" * 24_000 + filled("</x>"))[:SIZE],
    "unclosed formatting": lambda: filled("<p><b id={}>x</p>"),
    "attributes": lambda: "<p " + filled("a{}=1 ") + ">",
    "two million levels": lambda: filled("<div>"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name, served(Path(name)) as origin:
        folder = Path(name)
        (folder / "index.html").write_text("<a href=hard.html>A hard page</a>")
        for kind, make in PAGES.items():
            (folder / "hard.html").write_text(make())
            command = [*SYNDSCRAPY, "crawl", f"{origin}/index.html", "--max-pages=2", "--output=pages.jsonl"]
            run = measure(command, lambda _: 0, folder)
            page = json.loads((folder / "pages.jsonl").read_text().splitlines()[-1])
            outcome = page["error"]["code"] if page["error"] else page["outcome"]
            print(f"{kind:<36} {run.cpu_seconds:5.1f} s CPU, {run.peak_megabytes:5.0f} MB, {outcome}", flush=True)
            at_most("its CPU in seconds", run.cpu_seconds, LEASE_SECONDS)
    finish()


if __name__ == "__main__":
    main()
