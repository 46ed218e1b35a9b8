"""Real pages with their main content labelled, split by site into those to tune on and those held out.

A folder holds `pages/` and `labels.json`, which gives each page's `url`, its `main_content`, and snippets that the
content comes `with` and `without`.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from zlib import crc32

MARKUP = re.compile(rb"(?is)<(script|style|head|noscript|template|textarea|svg)\b.*?</\1>|<!--.*?-->|<[^>]*>")


class LabelledPage(NamedTuple):
    path: Path
    label: dict
    site: str
    is_held_out: bool

    def places(self) -> dict[str, list[int]]:
        """For each kind of snippet, where a word can be added to those that stand exactly once in the visible text."""
        shown = MARKUP.sub(lambda match: bytes(len(match[0])), self.path.read_bytes())
        snippets = {
            kind: [each.encode() for each in self.label[kind] if " " in each.strip()] for kind in ("with", "without")
        }
        return {
            kind: [shown.index(snippet) + snippet.index(b" ") for snippet in listed if shown.count(snippet) == 1]
            for kind, listed in snippets.items()
        }


def labelled_pages(folders: Sequence[Path]) -> Iterator[LabelledPage]:
    """Two sites in five are held out, but none that is in the first folder, on which the rules were tuned."""
    tuned_on = set()
    for folder in folders:
        for name, label in json.loads((folder / "labels.json").read_text(encoding="utf-8")).items():
            site = ".".join((urlsplit(label["url"]).hostname or "").split(".")[-2:])
            if folder == folders[0]:
                tuned_on.add(site)
            if not label["needs_javascript"]:
                is_held_out = site not in tuned_on and crc32(site.encode()) % 5 < 2
                yield LabelledPage(folder / "pages" / name, label, site, is_held_out)
