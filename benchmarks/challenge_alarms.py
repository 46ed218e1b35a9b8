"""Counts the ordinary pages that are taken for challenges, and times the checks for challenges and traps on them.

Usage: python benchmarks/challenge_alarms.py FOLDER

FOLDER holds `pages/`, none of them a challenge, and a `labels.json` that maps each file's name to its `url`.
"""

import json
import sys
import time
from pathlib import Path

from syndscrapy.core.analysis import analyze
from syndscrapy.extract.html.challenge import find_challenge
from syndscrapy.extract.html.charset import find_encoding
from syndscrapy.extract.html.document import Document
from syndscrapy.pipelines.traps import fetched_page
from syndscrapy.policy.traps.detector import Traps
from syndscrapy.settings.config import CrawlConfig


def main(folder: Path) -> int:
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    traps, alarms, seconds = Traps({}, lambda *_: None), 0, [0.0, 0.0, 0.0]
    for name, label in labels.items():
        body, url = (folder / "pages" / name).read_bytes(), label["url"] or "https://example.com/"
        analysis = analyze(body, [("Content-Type", "text/html")], url, CrawlConfig(), encoding=find_encoding(body))
        times = [time.process_time()]
        document = Document(body, url, find_encoding(body))
        _ = document.content
        times.append(time.process_time())
        evidence = find_challenge(200, lambda _: None, body, document)
        times.append(time.process_time())
        if analysis.html:
            traps.observe(fetched_page(url, analysis, document.links.copy))
        times.append(time.process_time())
        seconds = [total + end - start for total, start, end in zip(seconds, times, times[1:], strict=False)]
        if evidence:
            alarms += 1
            print(f"{name}: {evidence}")
    parsing, challenges, trapping = (1000 * total / len(labels) for total in seconds)
    print(f"{alarms} false alarms in {len(labels)} pages")
    print(f"ms of CPU a page: parsing {parsing:.2f}, challenges {challenges:.3f}, traps {trapping:.3f}")
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
