"""Reads labelled sitemaps and feeds with the parser alone, then times a large one. No URL is requested.

Usage: python benchmarks/sitemap_conformance.py FOLDER

FOLDER holds the files, and an `expected.json` that maps each file's name to its `kind` and `urls`.
"""

import gzip
import json
import sys
import time
import tracemalloc
from pathlib import Path

from syndscrapy.extract.sitemaps.reader import SitemapError, read_sitemap

ADDRESS = "https://example.com/sitemap.xml"


def mismatch(path: Path, kind: str, urls: list[str]) -> str | None:
    try:
        found = [(listed.url, listed.is_sitemap) for listed in read_sitemap(path.read_bytes(), ADDRESS)]
    except SitemapError as error:
        return str(error)
    return None if found == [(url, kind == "index") for url in urls] else f"read {found}"


def measure(entries: int) -> None:
    entry = (
        "<url>\n <loc>https://example.com/shop/item-{0}?a=1&amp;b=2</loc>\n"
        " <lastmod>2026-05-01T10:{1:02}:{2:02}Z</lastmod>\n <changefreq>daily</changefreq>\n</url>\n"
    )
    text = "".join(entry.format(number, number // 60 % 60, number % 60) for number in range(entries))
    body = gzip.compress(f"<urlset>{text}</urlset>".encode(), 1)
    started = time.process_time()
    count = sum(1 for _ in read_sitemap(body, ADDRESS))
    seconds = time.process_time() - started
    tracemalloc.start()
    sum(1 for _ in read_sitemap(body, ADDRESS))
    print(f"{count:,} entries: {seconds:.2f} s of CPU, {tracemalloc.get_traced_memory()[1] / 2**20:.1f} MiB at most")
    tracemalloc.stop()


def main(folder: Path) -> int:
    labels = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    wrong = {name: problem for name, label in labels.items() if (problem := mismatch(folder / name, **label))}
    for name, problem in wrong.items():
        print(f"{name}: {problem}")
    print(f"{len(labels) - len(wrong)} of {len(labels)} files read as labelled")
    for entries in (5_000, 50_000):
        measure(entries)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
