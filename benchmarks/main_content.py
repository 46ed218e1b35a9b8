"""Word F1 and CPU time of the main content, on the held-out sites of a folder with `pages/` and `labels.json`."""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from urllib.parse import urlsplit
from zlib import crc32

TARGET = 0.88


def word_f1(found: str, wanted: str) -> float:
    ours, theirs = (Counter(re.findall(r"\w+", text.lower())) for text in (found, wanted))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1)


def site_of(label: dict) -> str:
    return ".".join((urlsplit(label["url"] or "").hostname or "").split(".")[-2:]) or label["main_content"][:50]


def is_held_out(label: dict) -> bool:
    """The model is trained without these sites, in every folder."""
    return crc32(site_of(label).encode()) % 3 == 0


def is_scored(label: dict, every_site: bool) -> bool:
    return not label["needs_javascript"] and (every_site or is_held_out(label))


def extractor(name: str):
    if name == "trafilatura":
        import trafilatura

        return lambda body, url: trafilatura.extract(body, url=url) or ""
    from syndscrapy.extract.content.readable import to_text
    from syndscrapy.extract.html.charset import find_encoding

    return lambda body, url: to_text(body, url, find_encoding(body))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tool", choices=("syndscrapy", "trafilatura"), default="syndscrapy")
    parser.add_argument("--peer", metavar="PYTHON", help="also run trafilatura, with this interpreter")
    parser.add_argument("--every-site", action="store_true", help="also the sites that the model was trained on")
    arguments = parser.parse_args()
    labels = json.loads((arguments.folder / "labels.json").read_text(encoding="utf-8"))
    names = sorted(name for name, label in labels.items() if is_scored(label, arguments.every_site))
    extract, scores, seconds = extractor(arguments.tool), defaultdict(list), 0.0
    for name in names:
        body, label = (arguments.folder / "pages" / name).read_bytes(), labels[name]
        started = time.process_time()
        text = extract(body, label["url"] or "https://example.com/")
        seconds += time.process_time() - started
        for group in ("all", f"type {label['type']}"):
            scores[group].append(word_f1(text, label["main_content"]))
    print(f"{arguments.tool}: {1000 * seconds / len(names):.1f} ms of CPU a page")
    for group, values in sorted(scores.items()):
        print(f"  {group:20} {len(values):4} pages  F1 {mean(values):.3f}")
    if arguments.peer:
        sys.stdout.flush()
        subprocess.run([arguments.peer, __file__, arguments.folder, "--tool=trafilatura"], check=True)
    if arguments.tool == "syndscrapy" and mean(scores["all"]) < TARGET:
        sys.exit(f"F1 is below {TARGET}")


if __name__ == "__main__":
    main()
