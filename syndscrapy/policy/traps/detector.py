"""Telling when a family of URLs has stopped yielding anything new.

A page that adds nothing to its family is a near-duplicate. Its links are doubted, and after a long enough run of
them the family's doubted URLs are refused. Whatever is forgotten makes a page look new, so the bounds err towards
crawling.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cachetools import FIFOCache

from syndscrapy.policy.traps.marks import image_mark, link_marks, own_marks, says_empty, text_marks
from syndscrapy.policy.traps.shape import Kind, Shape, shape_of

#: The weight of near-duplicates in a row that closes a family. The run must also be longer by one page for each new
#: page that the family has yielded, up to `MOST_CREDIT`.
PATIENCE = 50
MOST_CREDIT = 200
#: After this many new pages in a row, only one page in `SAMPLE` is compared.
TRUSTED = 20
SAMPLE = 8
MOST_MARKS = 50_000
MOST_FAMILIES = 5_000

#: What a near-duplicate weighs if it is no exact repeat, and so might be a thin but real page.
_FAINT: dict[Kind, float] = {"pager": 0.25, "numbered": 0.25, "calendar": 0.5, "query": 0.5}
_NAMES: dict[Kind, str] = {
    "plain": "nesting paths",
    "nesting": "nesting paths",
    "calendar": "a calendar",
    "pager": "an endless pager",
    "session": "session IDs",
    "numbered": "an endless series",
    "query": "facets or a growing query",
}


class FetchedPage(NamedTuple):
    """A fetched page as the trap detector sees it. Its costlier parts are functions, which are seldom called."""

    url: str
    title: str
    text: str
    blocks: Callable[[], list[str]]
    images: Callable[[], list[str]]
    #: Those that the crawl would follow.
    links: Callable[[], list[str]]
    doubted: bool = False


@dataclass(slots=True)
class Family:
    """The trap detector's statistics for one family of URLs."""

    #: The near-duplicates since the last new page: their number, their weight, and the folder that holds them all.
    run: int = 0
    weight: float = 0
    prefix: str = ""
    credit: int = 0
    #: The rest is not stored.
    had_duplicate: bool = False
    new_in_a_row: int = 0
    compared: bool = False

    @property
    def is_closed(self) -> bool:
        return self.weight >= PATIENCE and self.run >= PATIENCE + self.credit


class Traps:
    """The trap detector, which closes the families of URLs that yield only near-duplicates."""

    def __init__(self, stored: Mapping[str, Any], keep: Callable[[str, Any], None]) -> None:
        """`keep` is given each family's name and state as they change, to come back as `stored`."""
        self._families = {name: Family(*state) for name, state in stored.items()}
        self._kept = set(stored)
        self._keep = keep
        self._marks: set[int] = set()
        self._older: set[int] = set()
        self._depths = FIFOCache[int, int](MOST_MARKS)

    def verdict(self, url: str) -> str | None:
        """For a doubted URL: its pattern and kind in words, if it is to be skipped."""
        shape = shape_of(url)
        family = self._families.get(shape.family)
        if not family or not family.is_closed:
            return None
        pattern = f"{family.prefix}*" if shape.kind in ("plain", "nesting") else shape.family
        return f"{pattern} ({_NAMES[shape.kind]})"

    def observe(self, page: FetchedPage) -> Collection[str]:
        """Take a page in, and return those of its links that are doubted."""
        shape = shape_of(page.url)
        if shape.kind == "plain" and not self._repeats_a_shallower_page(page, shape) and not page.doubted:
            return ()
        is_first = shape.family not in self._families
        family = self._family(shape.family)
        is_repeat = not self._any_new(shape, [(page.title, page.text)])
        is_empty = says_empty(page.text)
        if not (is_repeat or is_empty or page.doubted):
            is_trusted = family.new_in_a_row >= TRUSTED and family.new_in_a_row % SAMPLE and not shape.absurd
            if is_first or is_trusted:
                self._count_new(shape, family)
                return ()
        if shape.kind in ("plain", "numbered") and not (is_repeat or is_empty):
            self._count_new(shape, family)
            return ()

        links = page.links()
        known = [link for link in links if not self._is_new_link(link, shape)]
        has_news = self._has_new_content(page, shape, is_empty) and not shape.absurd
        was_compared, family.compared = family.compared, True
        if not has_news and len(known) == len(links):
            is_plain_duplicate = is_empty or shape.absurd or (is_repeat and page.text and shape.kind != "numbered")
            self._count_duplicate(shape, family, 1 if is_plain_duplicate else _FAINT.get(shape.kind, 1))
            return set(links)
        if was_compared:  # after a resume there is nothing yet to compare with
            self._count_new(shape, family)
        return {link for link in known if _is_variation(shape_of(link), shape, family)}

    def _repeats_a_shallower_page(self, page: FetchedPage, shape: Shape) -> bool:
        """Copies at one depth, such as the versions of a manual, are no sign of nesting."""
        depth = shape.path.count("/")
        return depth - self._depths.setdefault(hash((shape.family, page.title, page.text)), depth) >= 2

    def _has_new_content(self, page: FetchedPage, shape: Shape, is_empty: bool) -> bool:
        numbers_count = shape.kind in ("plain", "nesting", "session", "numbered") and not is_empty
        marks = [*text_marks(page.url, [page.title, *page.blocks()], numbers_count=numbers_count)]
        marks += map(image_mark, page.images())
        if shape.kind != "numbered":
            marks += own_marks(shape)
        return self._any_new(shape, marks)

    def _is_new_link(self, url: str, page: Shape) -> bool:
        return self._any_new(page, [("link", url)]) and self._any_new(page, link_marks(url, page))

    def _any_new(self, shape: Shape, marks: Iterable[object]) -> bool:
        if len(self._marks) > MOST_MARKS:
            self._marks, self._older = set(), self._marks
        unseen = {hash((shape.family, mark)) for mark in marks} - self._marks
        self._marks |= unseen
        return not unseen <= self._older

    def _family(self, name: str) -> Family:
        family = self._families[name] = self._families.pop(name, Family())
        if len(self._families) > MOST_FAMILIES + len(self._kept):
            oldest = next(iter(self._families))
            dropped = self._families.pop(oldest)
            if oldest in self._kept:
                self._families[oldest] = dropped
        return family

    def _count_new(self, shape: Shape, family: Family) -> None:
        family.new_in_a_row += 1
        family.credit = min(family.credit + 1, MOST_CREDIT)
        if family.run:
            family.run, family.weight, family.prefix = 0, 0, ""
            self._store(shape.family, family)

    def _count_duplicate(self, shape: Shape, family: Family, weight: float) -> None:
        family.prefix = family.prefix or shape.path[:200].rpartition("/")[0] + "/"
        while family.prefix and not shape.path.startswith(family.prefix):
            family.prefix = family.prefix[: family.prefix.rfind("/", 0, -1) + 1]
        family.run += 1
        family.weight += weight
        family.had_duplicate = True
        family.new_in_a_row = 0
        self._store(shape.family, family)

    def _store(self, name: str, family: Family) -> None:
        if name in self._kept or (family.run >= PATIENCE / 10 and len(self._kept) < MOST_FAMILIES):
            self._kept.add(name)
            self._keep(name, [family.run, family.weight, family.prefix, family.credit])


def _is_variation(link: Shape, page: Shape, family: Family) -> bool:
    """Even a new page has these doubted: one more known filter, or a known page under another session ID."""
    if link.family != page.family:
        return False
    if page.kind == "session":
        return family.had_duplicate
    return page.kind == "query" and len(link.pairs) > len(page.pairs)
