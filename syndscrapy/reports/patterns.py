"""A crawl's families of URLs: what each has yielded, and whether it was cut."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass

from syndscrapy.policy.traps.view_urls import NAME_MARK, address_of, exclusion, tool_in_path, without_numbers
from syndscrapy.policy.urls import query_pairs, split
from syndscrapy.records import Page
from syndscrapy.reports.walk import pages_of
from syndscrapy.store.base import PendingUrl, Store
from syndscrapy.store.notes import CUT_VIEWS

#: Beyond this many families, a URL of a further one counts under its host.
MOST_FAMILIES = 2000
MOST_CUTS = 500
#: At least this many families under one folder, with fewer URLs each than this on average, are shown as one.
SCATTERED_FAMILIES, SCATTERED_SIZE = 20, 5


@dataclass(frozen=True)
class UrlFamily:
    """The URLs of a crawl that have one shape. In `pattern`, `{n}` is a number, `{name}` one segment, `*` anything."""

    pattern: str
    #: Its records: the sum of `distinct`, `copies`, `soft_404` and `failed`.
    pages: int
    distinct: int
    copies: int
    soft_404: int
    failed: int
    queued: int
    #: Its URLs that were not fetched, by reason.
    skipped: dict[str, int]
    #: Whether it was cut short for giving nothing new.
    cut: bool
    #: The regular expression that leaves it out, for `--exclude` or `forget --match`.
    exclude: str
    example: str


def _kind_of(page: Page) -> str:
    if page.outcome == "duplicate" or page.duplicate_of:
        return "copies"
    return "failed" if page.outcome != "ok" else "soft_404" if page.soft_404 else "distinct"


def shape_pattern(url: str) -> str:
    """A parameter that chooses a tool, else the first parameter, else the tool in the path, else the folder."""
    address, pairs = address_of(url), query_pairs(split(url)[3])
    path = without_numbers(address.path[:200])
    if tool := next((each for each in address.parameters if each.is_tool), None):
        return f"{address.host}{path}?{tool.name}={tool.value if tool.is_choice else '*'}"
    if pairs:
        return f"{address.host}{path}?{pairs[0][0][:80]}=*"
    if in_path := tool_in_path(address):
        return in_path[0]
    folder, _, name = path.removesuffix("/").rpartition("/")
    return address.host + (f"{folder}/{NAME_MARK}" if name else path)


async def pending_urls(store: Store) -> AsyncIterator[PendingUrl]:
    after = 0
    while urls := await store.pending(after, 1000):
        after = urls[-1].cursor
        for url in urls:
            yield url
        await asyncio.sleep(0)


async def read_patterns(store: Store) -> list[UrlFamily]:
    """Largest first. Each URL counts once, under its cut if it has one. Other sites' URLs are left out."""
    cuts = sorted(await CUT_VIEWS.all(store), key=lambda pattern: (pattern.endswith("*"), pattern))[:MOST_CUTS]
    matchers = [(pattern, re.compile(exclusion(pattern))) for pattern in cuts]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, str] = {}

    def count(url: str, kind: str, detail: str = "") -> None:
        matching = [pattern for pattern, matcher in matchers if matcher.search(url)]
        named = [pattern for pattern in matching if f" {pattern} " in detail]
        pattern = next(iter(named or matching), None) or shape_pattern(url)
        if pattern not in counts and len(counts) >= MOST_FAMILIES:
            pattern = f"{split(url)[1]}/*"
        counts[pattern][kind] += 1
        examples.setdefault(pattern, url)

    async for _, page in pages_of(store):
        count(page.url, _kind_of(page))
    async for each in pending_urls(store):
        if each.reason not in ("out_of_scope", "already_reached"):
            count(each.url, f"skipped:{each.reason}" if each.reason else "queued", each.detail or "")
    for folder, patterns in _scattered(counts, set(cuts)):
        merged = sum((counts.pop(pattern) for pattern in patterns), Counter[str]())
        counts[f"{folder}/*"].update(merged)
        examples.setdefault(f"{folder}/*", examples[patterns[0]])
    largest = sorted(counts, key=lambda pattern: (-counts[pattern].total(), pattern))
    return [_family(pattern, counts[pattern], examples[pattern]) for pattern in largest]


def _scattered(counts: Mapping[str, Counter[str]], cuts: set[str]) -> Iterator[tuple[str, list[str]]]:
    """The folders, two deep, whose URLs have a family for nearly each one, as facets that are written as paths do."""
    folders: defaultdict[str, list[str]] = defaultdict(list)
    for pattern in counts:
        *folder, _ = pattern.partition("?")[0].split("/", 3)
        if len(folder) == 3 and pattern not in cuts:
            folders["/".join(folder)].append(pattern)
    for name, patterns in folders.items():
        size = sum(counts[pattern].total() for pattern in patterns)
        if len(patterns) >= SCATTERED_FAMILIES and size < SCATTERED_SIZE * len(patterns):
            yield name, patterns


def _family(pattern: str, counts: Counter[str], example: str) -> UrlFamily:
    records = {kind: counts[kind] for kind in ("distinct", "copies", "soft_404", "failed")}
    skipped = {kind.partition(":")[2]: count for kind, count in counts.items() if kind.startswith("skipped:")}
    return UrlFamily(
        pattern=pattern,
        pages=sum(records.values()),
        queued=counts["queued"],
        skipped=skipped,
        cut="trap" in skipped,
        exclude=exclusion(pattern),
        example=example,
        **records,
    )
