"""The report's latest changes, with their diffs."""

from collections import deque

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
_LINES = {"+": "ins", "-": "del", "@": "small"}


def _diff(diff: str) -> str:
    lines = diff.rstrip("\n").split("\n")
    if diff.startswith("--- "):
        del lines[:2]
    tagged = ((_LINES.get(line[:1], "span"), text(line, 2000)) for line in lines[:SHOWN_LINES])
    more = note(f"{len(lines) - SHOWN_LINES:,} more lines.") if len(lines) > SHOWN_LINES else ""
    return f'<div class="diff">{"".join(f"<{tag}>{line}</{tag}>" for tag, line in tagged)}</div>{more}'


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
    if not body:
        return f'<div class="group bare">{title}</div>\n'
    return f'<details class="group"{" open" * is_open}><summary>{title}</summary>{body}</details>\n'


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
