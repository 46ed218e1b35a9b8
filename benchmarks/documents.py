"""CPU time for reading PDFs, and how closely their Markdown matches their text editions.

The folder holds NAME.pdf and, where there is one, NAME.txt. The time covers all that a crawl does with a PDF:
converting it, its fingerprint and its Markdown, in both processes, with the start of the second.
"""

import argparse
import os
import re
import sys
import time
from collections import Counter
from pathlib import Path

import pypdfium2

from syndscrapy.core.analysis import analyze
from syndscrapy.extract.documents import reader
from syndscrapy.extract.extras import read_extras
from syndscrapy.records import Page
from syndscrapy.settings.config import CrawlConfig

MOST_SECONDS_PER_100_PAGES = 1.0
LEAST_F1 = 0.9
URL = "https://example.com/manual.pdf"


def trigrams(text: str) -> Counter:
    words = re.findall(r"[^\W_]+", re.sub(r"\]\(\S*\)", "", text).lower())
    return Counter(tuple(words[at : at + 3]) for at in range(len(words) - 2))


def read(body: bytes) -> str:
    analyze(body, [("Content-Type", "application/pdf")], URL, CrawlConfig())
    page = Page(url=URL, final_url=URL, outcome="ok", content_type="application/pdf")
    return read_extras(page, body, None, ["markdown"]).get("markdown") or ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.pdf"))
    pages, seconds, scores = 0, 0.0, []
    for path in paths:
        body = path.read_bytes()
        count, started = len(pypdfium2.PdfDocument(body)), time.process_time()
        markdown = read(body)
        pages, seconds = pages + count, seconds + time.process_time() - started
        if (edition := path.with_suffix(".txt")).exists():
            ours, theirs = trigrams(markdown), trigrams(edition.read_text(encoding="utf-8", errors="replace"))
            scores.append(2 * (ours & theirs).total() / (ours.total() + theirs.total()))
            print(f"{path.name}: {count} pages, F1 of word trigrams {scores[-1]:.3f}")
    reader.stop_converting()  # a child's time is counted when it has ended
    converting = sum(os.times()[2:4])
    rate = 100 * (seconds + converting) / pages
    print(f"{pages} pages: {converting:.2f} s of CPU converting, {seconds:.2f} s more; {rate:.2f} s for 100 pages")
    return int(rate >= MOST_SECONDS_PER_100_PAGES or min(scores, default=1) < LEAST_F1)


if __name__ == "__main__":
    sys.exit(main())
