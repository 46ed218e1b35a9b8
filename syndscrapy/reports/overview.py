"""What a list of watches shows of a crawl: its title, its fields, and the times of its checks."""

from typing import Any

from syndscrapy.policy.urls import url_key
from syndscrapy.records import NOTABLE, Status, timestamp
from syndscrapy.reports.unread import read_marks
from syndscrapy.store.base import Manifest, Store
from syndscrapy.store.notes import NoteKind

#: Under `at`: when a round of rechecks last ended, in a crawl of several pages.
LAST_ROUND = NoteKind[float]("last_round")
#: A status leaves out larger values, such as a whole listing. The page's record has them.
LONGEST_FIELD = 200


async def read_overview(store: Store, manifest: Manifest) -> dict[str, Any]:
    """Fields of `Status`."""
    options, known = manifest.options, None
    for seed in manifest.seeds[:1]:
        known = await store.lookup(url_key(seed, options.get("merge_trailing_slash", False)))
    page, resource = known and known.page, known and known.resource
    fields = page.fields if page and isinstance(page.fields, dict) else {}
    checks = [resource.checked_at if resource else 0, await LAST_ROUND.get(store, "at") or 0]
    changes = await store.latest_changes(1, NOTABLE)
    marks = await read_marks(store) if changes else None
    is_monitored = manifest.state == "completed" and options.get("monitor", True)
    next_at = (await store.outlook()).next_at if is_monitored else None
    title = page.title if page else None
    if changes and changes[0].change == "gone" and changes[0].url in manifest.seeds[:1]:
        title = changes[0].title
    return {
        "title": options.get("title") or title,
        "tags": options.get("tags", []),
        "fields": {name: value for name, value in fields.items() if len(str(value)) <= LONGEST_FIELD},
        "last_check_at": timestamp(max(checks)) if any(checks) else None,
        "last_change_at": changes[0].observed_at if changes else None,
        "next_check_at": None if next_at is None else timestamp(next_at),
        "is_watch": bool(options.get("seeds_only") and manifest.seed_count == 1 and options.get("monitor", True)),
        "unread": bool(marks and (marks.unread or marks.is_unread(changes[0].cursor))),
    }


def price_of(status: Status) -> str:
    """Such as "49.00 GBP", or empty."""
    if (price := status.fields.get("price")) is None:
        return ""
    amount = f"{price:,.2f}" if isinstance(price, int | float) and round(price, 2) == price else str(price)
    stock = ", out of stock" if status.fields.get("in_stock") is False else ""
    return f"{amount} {status.fields.get('currency') or ''}".strip() + stock
