"""Count missed changes and false alarms, beside a hash of the bytes and a hash of the visible text.

A release folder holds `old/`, `new/` and `labels.json`, which maps each path to `same` or `changed` (other labels are
not scored). In folders of `labelled_pages`, one word is added to a snippet of each kind, and only held-out sites are
scored if there are any. Exits with 1 for any mistake in a release, or for over 1% missed or 10% false alarms in pages.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from labelled_pages import LabelledPage, labelled_pages
from selectolax.lexbor import LexborHTMLParser

from syndscrapy.change.compare import compare
from syndscrapy.change.meaning import Meaning, Rules, read_meaning
from syndscrapy.change.template import Template, learn_template

SAMPLE = 60
MOST_MISSED, MOST_FALSE_ALARMS = 0.01, 0.10


class Pair(NamedTuple):
    url: str
    old: bytes
    new: bytes
    changed: bool


def meaning(url: str, body: bytes) -> Meaning:
    return read_meaning(body, "text/html", url, None, Rules())


def visible_text(body: bytes) -> list[str]:
    tree = LexborHTMLParser(body)
    tree.strip_tags(["script", "style", "noscript", "template"])
    return tree.text(separator=" ").split()


def release_pairs(folder: Path, labels: dict[str, str]) -> Iterator[Pair]:
    for path, label in labels.items():
        if label in ("same", "changed"):
            old, new = ((folder / side / path).read_bytes() for side in ("old", "new"))
            yield Pair(f"https://site.example/{path}", old, new, label == "changed")


def edited_pairs(pages: list[LabelledPage]) -> Iterator[Pair]:
    for page in pages:
        source = page.path.read_bytes()
        for kind, places in page.places().items():
            for at in places[:1]:
                edited = source[:at] + b" never" + source[at:]
                yield Pair(f"https://site.example/{page.path.name}", source, edited, kind == "with")


def is_alarm(pair: Pair, template: Template) -> bool:
    old, new = meaning(pair.url, pair.old), meaning(pair.url, pair.new)
    return compare(old, new, template, is_lone=not template.fits(new)).semantic


def score(pairs: list[Pair], template: Template, verbose: bool) -> tuple[float, float]:
    """Returns syndscrapy's shares of changes missed and of false alarms."""
    detectors = {
        "raw hash": lambda pair: pair.old != pair.new,
        "visible-text hash": lambda pair: visible_text(pair.old) != visible_text(pair.new),
        "syndscrapy": lambda pair: is_alarm(pair, template),
    }
    changed = sum(pair.changed for pair in pairs)
    for name, alarms in detectors.items():
        wrong = [pair for pair in pairs if alarms(pair) != pair.changed]
        missed = sum(pair.changed for pair in wrong)
        print(f"  {name:18} missed {missed} of {changed}, false alarms {len(wrong) - missed} of {len(pairs) - changed}")
    for pair in wrong if verbose else ():
        print(f"    {'missed' if pair.changed else 'false alarm'}: {pair.url}")
    return missed / changed, (len(wrong) - missed) / (len(pairs) - changed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="list syndscrapy's mistakes")
    given, is_short = parser.parse_args(), False
    page_folders = [folder for folder in given.folders if (folder / "pages").is_dir()]
    for folder in (folder for folder in given.folders if folder not in page_folders):
        print(folder)
        pairs = list(release_pairs(folder, json.loads((folder / "labels.json").read_text(encoding="utf-8"))))
        sample = pairs[:: max(1, len(pairs) // SAMPLE)][:SAMPLE]
        is_short |= any(score(pairs, learn_template(meaning(pair.url, pair.old) for pair in sample), given.verbose))
    if pages := list(labelled_pages(page_folders)):
        held_out = [page for page in pages if page.is_held_out]
        print(f"{len(held_out)} pages of held-out sites" if held_out else "pages that were tuned on")
        missed, false_alarms = score(list(edited_pairs(held_out or pages)), Template(), given.verbose)
        is_short |= missed > MOST_MISSED or false_alarms > MOST_FALSE_ALARMS
    sys.exit(is_short)


if __name__ == "__main__":
    main()
