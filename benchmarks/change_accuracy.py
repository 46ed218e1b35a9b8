"""Count missed changes and false alarms, beside a hash of the bytes and a hash of the visible text.

A release folder holds `old/`, `new/` and `labels.json`, which maps each path to `same` or `changed` (other labels are
not scored). A pages folder holds `pages/` and `labels.json`, with snippets that each page's content comes `with` and
`without`: one word is added to a snippet of each kind.
"""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from syndscrapy.change.compare import compare
from syndscrapy.change.meaning import Meaning, Rules, read_meaning
from syndscrapy.change.template import Template, learn_template

SAMPLE = 60
MARKUP = re.compile(rb"(?is)<(script|style|head|noscript|template|textarea|svg)\b.*?</\1>|<!--.*?-->|<[^>]*>")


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


def edited_pairs(folder: Path, labels: dict[str, dict]) -> Iterator[Pair]:
    for name, label in labels.items():
        if label["needs_javascript"]:
            continue
        source = (folder / "pages" / name).read_bytes()
        shown = MARKUP.sub(lambda match: bytes(len(match[0])), source)
        for kind in ("with", "without"):
            snippets = (snippet.encode() for snippet in label[kind] if " " in snippet.strip())
            if snippet := next((snippet for snippet in snippets if shown.count(snippet) == 1), None):
                at = shown.index(snippet) + snippet.index(b" ")
                yield Pair(
                    f"https://site.example/{name}", source, source[:at] + b" never" + source[at:], kind == "with"
                )


def score(pairs: list[Pair], template: Template, verbose: bool) -> None:
    detectors = {
        "raw hash": lambda pair: pair.old != pair.new,
        "visible-text hash": lambda pair: visible_text(pair.old) != visible_text(pair.new),
        "syndscrapy": lambda pair: compare(meaning(pair.url, pair.old), meaning(pair.url, pair.new), template).semantic,
    }
    changed = sum(pair.changed for pair in pairs)
    for name, alarms in detectors.items():
        wrong = [pair for pair in pairs if alarms(pair) != pair.changed]
        missed = sum(pair.changed for pair in wrong)
        print(f"  {name:18} missed {missed} of {changed}, false alarms {len(wrong) - missed} of {len(pairs) - changed}")
    for pair in wrong if verbose else ():
        print(f"    {'missed' if pair.changed else 'false alarm'}: {pair.url}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="list syndscrapy's mistakes")
    given = parser.parse_args()
    for folder in given.folders:
        print(folder)
        labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
        pairs = list((edited_pairs if (folder / "pages").is_dir() else release_pairs)(folder, labels))
        sample = pairs[:: max(1, len(pairs) // SAMPLE)][:SAMPLE]
        score(pairs, learn_template(meaning(pair.url, pair.old) for pair in sample), given.verbose)


if __name__ == "__main__":
    main()
