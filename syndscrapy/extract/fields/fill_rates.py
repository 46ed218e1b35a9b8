"""Fill rates, kept among a store's counters of pages."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from syndscrapy.records import FieldStats, Page
from syndscrapy.settings.schema import EACH

_PREFIX = "field:"


def field_counters(page: Page) -> list[str]:
    """A page raises each counter by one, so the number of its entries goes into the counter's name."""
    if page.fields is None:
        return []
    rows = page.fields if isinstance(page.fields, list) else [page.fields]
    counts = Counter(("empty" if value is None else "filled", name) for row in rows for name, value in row.items())
    if rows is page.fields:
        counts["filled" if rows else "empty", EACH] = 1
    counts.update((note["code"], note["field"]) for note in page.field_notes)
    return [f"{_PREFIX}{kind}:{count}:{name}" for (kind, name), count in counts.items()]


def field_stats(counters: Mapping[str, int]) -> dict[str, FieldStats]:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for counter, pages in counters.items():
        if counter.startswith(_PREFIX):
            kind, count, name = counter.removeprefix(_PREFIX).split(":", 2)
            totals[name][kind] += int(count) * pages
    return {name: FieldStats(**totals[name]) for name in sorted(totals)}
