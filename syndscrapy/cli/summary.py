"""A crawl's status in words."""

import shlex
from collections.abc import Iterator, Sequence

from syndscrapy.records import Status
from syndscrapy.reports.fields import fill_rate_lines
from syndscrapy.reports.overview import price_of
from syndscrapy.reports.status import counted, list_counts


def state_of(status: Status) -> str:
    if status.state != "active":
        return status.state
    return "running" if status.running else "stopped"


def listed_state(status: Status) -> str:
    """A watch's work is never completed, and one that awaits its first check was never stopped."""
    state = state_of(status)
    if state == "completed" and (status.failing or (status.is_watch and status.stats.failed)):
        return "failing"
    return {"completed": "watching", "stopped": "waiting"}.get(state, state) if status.is_watch else state


def shortfall_lines(shortfalls: Sequence[str]) -> list[str]:
    return ["Incomplete:", *(f"  - {line}" for line in shortfalls)] if shortfalls else []


def suggestion(step: str, state_dir: str | None) -> str:
    return f"Next: syndscrapy {step}" + (f" --state-dir {shlex.quote(state_dir)}" if state_dir else "")


def watch_lines(status: Status) -> Iterator[str]:
    """Its title and price, and the times of its checks."""
    tags = f" [{', '.join(status.tags)}]" if status.tags else ""
    price = f": {price_of(status)}" if price_of(status) else ""
    yield f"{status.title or ' '.join(status.seeds[:1]) or status.crawl_id}{tags}{price}"
    times = {
        "last check": status.last_check_at,
        "last change": status.last_change_at,
        "next check": status.next_check_at,
    }
    if any(times.values()):
        yield "Times: " + ", ".join(f"{name} {moment}" for name, moment in times.items() if moment)


def watch_heading(status: Status) -> str:
    """A watch between two checks has neither completed nor stopped."""
    state = listed_state(status)
    if state in ("waiting", "watching"):
        state = f"waiting for its {'next' if status.stats.done + status.stats.failed else 'first'} check"
    return f"Watch {status.crawl_id} is {state}" if state != "failed" else f"Watch {status.crawl_id} has failed"


def status_lines(status: Status) -> Iterator[str]:
    stats = status.stats
    counts = f"{counted(stats.done, 'page')} done, {stats.failed:,} failed, {stats.queued:,} queued"
    in_flight = f", {stats.in_flight:,} in flight" if stats.in_flight else ""
    heading = watch_heading(status) if status.is_watch else f"Crawl {status.crawl_id} {state_of(status)}"
    yield f"{heading}: {counts}{in_flight}, {stats.skipped:,} skipped"
    if stats.skipped:
        yield f"Skipped: {list_counts(stats.skipped_by_reason)}"
    others = {
        "items": stats.items,
        "redirects to pages already recorded": stats.duplicates,
        "repeated links": stats.repeated_links,
        "retries": stats.retries,
    }
    if any(others.values()):
        yield "Also: " + ", ".join(f"{name} {count:,}" for name, count in others.items() if count)
    yield from fill_rate_lines(stats)
    yield from shortfall_lines(status.incomplete)


def next_command(status: Status, state_dir: str | None, *, exported: bool = False) -> str:
    stats, crawl = status.stats, status.crawl_id
    if status.is_watch and listed_state(status) in ("waiting", "watching") and not stats.failed:
        step = "watch"
    elif status.is_watch and listed_state(status) == "failing":
        step = f"recrawl {crawl} --force"
    elif status.state == "completed" and stats.queued:
        step = f"resume {crawl} --max-pages {10 * (stats.done + stats.failed)}"
    elif status.state in ("active", "paused", "failed") and not status.running:
        step = f"resume {crawl}"
    elif stats.done + stats.failed and not exported:
        step = f"export {crawl} {'--items -o items' if stats.items else '-o pages'}.jsonl"
    elif status.state == "completed" and set(stats.failed_by_cause) - {"http_404", "http_410", "out_of_scope"}:
        step = f"resume {crawl} --retry-failed"
    elif stats.skipped or stats.failed:
        step = f"explain {crawl} URL"
    else:
        step = f"status {crawl}"
    return suggestion(step, state_dir)
