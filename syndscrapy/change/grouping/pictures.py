"""Entries that are about one picture: the file in several sizes, and the pages that only present it."""

import re
from collections import defaultdict
from urllib.parse import unquote

from syndscrapy.change.grouping.entries import Entry
from syndscrapy.policy.urls import split

_PICTURE = re.compile(r"[^=&]+\.(?:avif|gif|jpe?g|png|svg|webp)(?=&|$)", re.IGNORECASE)


def _picture(url: str) -> str | None:
    """The picture that the URL's query or path names."""
    _, host, path, query = split(url)
    found = _PICTURE.search(unquote(query)) or _PICTURE.search(path)
    return f"{host} {found[0]}" if found else None


def picture_causes(entries: list[Entry]) -> dict[Entry, Entry]:
    """For such entries, the page that has put the picture in or taken it out, or else the entry of the file itself.

    Of several, the earliest in `entries` is taken.
    """
    about, shown_by = defaultdict(list), dict[str | None, Entry]()
    for entry in entries:
        if picture := _picture(entry.url):
            about[picture].append(entry)
            continue
        sides = [{_picture(url) for line in entry.lines if line.sign == sign for url in line.targets} for sign in "+-"]
        for picture in sides[0] ^ sides[1]:
            shown_by.setdefault(picture, entry)
    causes: dict[Entry, Entry] = {}
    for picture, group in about.items():
        cause = shown_by.get(picture) or min(group, key=lambda entry: (not entry.is_edit, bool(entry.lines)))
        causes |= {entry: cause for entry in group if entry is not cause}
    return causes
