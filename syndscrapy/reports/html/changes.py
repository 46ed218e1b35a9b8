"""The report's latest changes, with their diffs."""

from collections import deque

from syndscrapy.change.words import Span, word_diff
from syndscrapy.records import Change, ChangeGroup, to_json
from syndscrapy.reports.groups import read_groups
from syndscrapy.reports.html.markup import badge, link, note, table, text
from syndscrapy.store.base import Store

SHOWN_CHANGES, SHOWN_LINES, OPEN_CHANGES, SHOWN_PAGES = 200, 200, 5, 50

_LISTED = {
    "new": ("new", "good"),
    "semantic_changed": ("changed", "warn"),
    "gone": ("gone", "bad"),
    "moved": ("moved", "warn"),
}
_TAGS = {"same": "span", "added": "ins", "removed": "del", "note": "small"}


def _line(spans: list[Span]) -> str:
    return "".join(f"<{_TAGS[kind]}>{text(words, 2000)}</{_TAGS[kind]}>" for kind, words in spans)


def _diff(diff: str) -> str:
    lines = word_diff(diff)
    shown = ("<hr>" if _is_hunk_heading(spans) else f"<p>{_line(spans)}</p>" for spans in lines[:SHOWN_LINES])
    more = note(f"{len(lines) - SHOWN_LINES:,} more lines.") if len(lines) > SHOWN_LINES else ""
    return f'<div class="diff">{"".join(shown)}</div>{more}'


def _is_hunk_heading(spans: list[Span]) -> bool:
    return any(span.kind == "note" and span.text.startswith("@@") for span in spans)


def _other_pages(group: ChangeGroup, home: str) -> str:
    was = f"<p>It was at {link(group.moved_from, home)}.</p>" if group.moved_from else ""
    shown = ", ".join(link(url, home) for url in group.also[:SHOWN_PAGES])
    more = f" and {len(group.also) - SHOWN_PAGES:,} more" if len(group.also) > SHOWN_PAGES else ""
    return was + (f"<p>Also on {shown}{more}.</p>" if shown else "")


def change_html(change: Change, home: str, *, is_open: bool) -> str:
    title = f"{badge(*_LISTED[change.change])} {link(change.url, home)} <time>{text(change.observed_at)}</time>"
    rows = [
        [text(name), *(text(to_json(values[side])) for side in ("old", "new"))]
        for name, values in list(change.fields.items())[:SHOWN_LINES]
    ]
    body = (table(("Field", "Old", "New"), rows) if rows else "") + (_diff(change.diff) if change.diff else "")
    body += note(change.note) if change.note else ""
    body += _other_pages(change, home) if isinstance(change, ChangeGroup) else ""
    kind = f'data-change="{change.change}"'
    if not body:
        return f'<div class="group bare" {kind}>{title}</div>\n'
    return f'<details class="group" {kind}{" open" * is_open}><summary>{title}</summary>{body}</details>\n'


async def latest_changes(store: Store, home: str) -> tuple[int, str]:
    """The number of all edits, and the HTML of the latest."""
    latest, count = deque[Change](maxlen=SHOWN_CHANGES), 0
    async for group in read_groups(store):
        latest.append(group)
        count += 1
    shown = "".join(change_html(change, home, is_open=n < OPEN_CHANGES) for n, change in enumerate(reversed(latest)))
    if count > SHOWN_CHANGES:
        shown += note(
            f"The latest {SHOWN_CHANGES} are shown. 'syndscrapy changes {store.crawl_id} --grouped' lists them all."
        )
    return count, shown or note(f"None so far. 'syndscrapy recrawl {store.crawl_id}' looks for changes.")
