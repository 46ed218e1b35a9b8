"""Learning where rendering adds nothing, and stopping there."""

import re
from dataclasses import dataclass, replace
from typing import Self

from syndscrapy.policy.urls import route_of, split

#: Renders in a row that must add nothing before a pattern is spared; more if one of its renders ever added something.
IDLE_TO_STOP, IDLE_TO_STOP_AFTER_A_GAIN = 5, 50
#: Of the pages that could be spared, one in this many is rendered all the same.
SAMPLE_EVERY = 20

#: How reasons in a record's `render` end, where the page may be less than whole. A crawl's summary counts each.
SPARED, STAYED_BLANK, NEVER_MATCHED = "added nothing", "it stayed blank in the browser", "never matched"
#: How the reasons begin for a list that was left as it was, and for one that expanding did not read whole.
UNPRESSED, LIST_CUT_SHORT = "its list goes on behind a button", "its list may not be whole"
#: How the reason begins for a page that looks whole but for one part.
PART_MISSING = "its main part may come by script"

_VARYING = re.compile(r".*\d.*|[^-_]*(?:[-_][^-_]*){2,}")
_SUFFIX = re.compile(r"\.[A-Za-z]{2,5}$")


def url_pattern(url: str) -> str:
    """The URL with its last segment, its numbers and slugs, and its query's values left open."""
    scheme, host, path, query = split(url)
    *folders, last = path.removesuffix("/").split("/")
    suffix = _SUFFIX.search(last)
    parts = ["*" if _VARYING.fullmatch(folder) else folder for folder in folders]
    parts.append("*" + (suffix[0] if suffix else "") if last else "")
    names = sorted({pair.partition("=")[0] + "=*" for pair in query.split("&") if pair})
    ending = ("?" + "&".join(names) if names else "") + ("#*" if route_of(url) else "")
    return f"{scheme}{host}{'/'.join(parts) or '/'}{ending}"[:300]


@dataclass(frozen=True)
class RenderCounts:
    """Render statistics: how often rendering added something to one URL pattern's pages.

    What the renders of one pattern's pages have shown. Pages with other reasons to render have their own.
    """

    renders: int = 0
    gains: int = 0
    #: The latest renders in a row that added nothing, and the pages spared since the last sample.
    idle: int = 0
    spared: int = 0

    @property
    def is_futile(self) -> bool:
        return self.idle >= (IDLE_TO_STOP_AFTER_A_GAIN if self.gains else IDLE_TO_STOP)

    def next_page(self) -> tuple[Self, bool]:
        """The statistics after one more page has come, and whether to render that page."""
        spares = self.is_futile and self.spared < SAMPLE_EVERY - 1
        return replace(self, spared=self.spared + 1 if spares else 0), not spares

    def after(self, *, gained: bool) -> Self:
        return replace(self, renders=self.renders + 1, gains=self.gains + gained, idle=0 if gained else self.idle + 1)
