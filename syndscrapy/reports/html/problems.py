"""The report's lists of links to fix and of pages that failed."""

from collections import defaultdict

from syndscrapy.records import Page
from syndscrapy.reports.html.markup import badge, link, note, table, text
from syndscrapy.reports.links.audit import Link, audit_links
from syndscrapy.store.base import Store

#: For each kind of problem.
SHOWN_ROWS = 200
SHOWN_SOURCES = 3

_TITLES = {
    "broken": ("Broken links", "bad"),
    "loop": ("Redirect loops", "bad"),
    "missing_anchor": ("Missing anchors", "warn"),
    "chain": ("Redirect chains", "warn"),
}


def _group(title: str, tone: str, count: int, body: str, command: str, *, is_open: bool) -> str:
    more = note(f"The first {SHOWN_ROWS} are shown. '{command}' lists them all.") if count > SHOWN_ROWS else ""
    summary = f"<summary>{title} {badge(f'{count:,}', tone)}</summary>"
    return f'<details class="group"{" open" * is_open}>{summary}{body}{more}</details>\n'


def _row(found: Link, home: str) -> list[str]:
    sources = [
        link(url, home) + (f" <q>{text(words)}</q>" if words else "")
        for url, words in zip(found.found_on[:SHOWN_SOURCES], found.texts, strict=False)
    ]
    if (more := len(found.found_on) - SHOWN_SOURCES) > 0:
        sources.append(f"and {more:,} more")
    return [link(found.url, home), text(found.detail), "<br>".join(sources)]


async def link_problems(store: Store, home: str) -> tuple[int, str]:
    """Their number, and their HTML."""
    rows: defaultdict[str | None, list[list[str]]] = defaultdict(list)
    async with audit_links(store, problems_only=True) as audit:
        async for found in audit.links():
            if len(rows[found.problem]) < SHOWN_ROWS:
                rows[found.problem].append(_row(found, home))
    command, groups = f"syndscrapy links {store.crawl_id} --problems", []
    for problem, (title, tone) in _TITLES.items():
        if count := audit.counts[problem]:
            body = table(("Link", "What happens", "Found on"), rows[problem])
            groups.append(_group(title, tone, count, body, command, is_open=count <= 20))
    notes = [*([] if groups else ["No link has a problem."]), *(f"{line}." for line in audit.shortfalls())]
    return audit.problems, "".join([*groups, *map(note, notes)])


def failed_pages(shown: list[Page], count: int, crawl_id: str, home: str) -> str:
    rows = (
        [
            link(page.url, home),
            text(page.error.message if page.error else f"HTTP {page.status}"),
            link(page.parent_url, home) if page.parent_url else "a seed",
        ]
        for page in shown
    )
    body, command = table(("URL", "What happened", "Reached from"), rows), f"syndscrapy export {crawl_id}"
    return _group("Pages that failed", "bad", count, body, command, is_open=False) if count else ""
