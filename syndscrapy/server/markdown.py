"""Records as Markdown, for a model to read."""

from collections.abc import Iterator, Mapping
from typing import Any

from syndscrapy.records import Change, Explanation, SiteMap, Status, to_json
from syndscrapy.reports.monitoring import group_remarks
from syndscrapy.reports.overview import price_of

_SHOWN_AS_JSON = ("fields", "structured", "headers")


def _line(text: str | None, most: int = 300) -> str:
    return " ".join((text or "").split())[:most]


def _fenced(text: str, language: str) -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _shortfalls(lines: list[str]) -> list[str]:
    return ["", "Incomplete:", *(f"- {_line(line, 1000)}" for line in lines)] if lines else []


def _page_parts(record: Mapping[str, Any]) -> Iterator[str]:
    facts = [f"Title: {_line(record['title'])}"] if record["title"] else []
    facts.append(f"URL: {record['url']}" + (f" -> {record['final_url']}" if record["redirects"] else ""))
    facts.append(f"Outcome: {record['outcome']}" + (f", HTTP {record['status']}" if record["status"] else ""))
    if error := record["error"]:
        facts.append(f"Error: {error['code']}: {_line(error['message'], 1000)}")
    if record["render"]["needed"] and record["engine"] == "http":
        facts.append('Warning: it may need JavaScript to show its content; ask with render="auto".')
    yield "\n".join(facts)
    for name in _SHOWN_AS_JSON:
        if record.get(name) is not None:
            yield f"{name}:\n{_fenced(to_json(record[name]), 'json')}"
    if record.get("content"):
        yield _fenced(record["content"], "html")
    if body := record.get("markdown") or record.get("text"):
        yield body
    elif "markdown" in record and record["outcome"] == "ok":
        yield f"(No text could be read from this {record['content_type'] or 'file'}.)"


def page_text(record: Mapping[str, Any]) -> str:
    return "\n\n".join(_page_parts(record))


def status_text(status: Status) -> str:
    stats = status.stats
    lines = [
        f"crawl_id: {status.crawl_id}",
        f"state: {status.state}",
        f"seeds: {', '.join(_line(seed) for seed in status.seeds)}",
        f"pages: {stats.done} done, {stats.failed} failed, {stats.queued} queued, {stats.in_flight} in flight, "
        f"{stats.skipped} skipped",
        *_shortfalls(status.incomplete),
    ]
    if status.state == "active":
        return "\n".join([*lines, "", "It runs in the background. Call get_crawl with wait_seconds to await its end."])
    return "\n".join([*lines, "", "Call get_crawl_results to read its pages."])


def map_text(found: SiteMap) -> str:
    urls = (f"- {each.url}" + (f" ({each.last_modified})" if each.last_modified else "") for each in found.urls)
    return "\n".join([f"{len(found.urls)} URLs; source: {found.source}", *_shortfalls(found.incomplete), "", *urls])


def hit_text(number: int, hit: Mapping[str, Any]) -> str:
    head = f"{number}. {_line(hit['title'])}\n{hit['url']}\n{_line(hit['description'], 1000)}".rstrip()
    if hit.get("page"):
        return f"{head}\n\n{page_text(hit['page'])}"
    return head + (f"\n(Not fetched: {hit['skipped']})" if hit.get("skipped") else "")


def watch_line(status: Status) -> str:
    facts = {
        "state": status.state,
        "tags": ", ".join(status.tags),
        "price": price_of(status),
        "last change": status.last_change_at,
        "next check": status.next_check_at,
        "incomplete": "; ".join(status.incomplete),
    }
    name = f"{status.title or ''} {' '.join(status.seeds[:1])}".strip()
    return "- " + _line(
        " | ".join([status.crawl_id, name, *(f"{what}: {fact}" for what, fact in facts.items() if fact)])
    )


def change_text(change: Change) -> str:
    parts = [f"{change.change}: {change.url} at {change.observed_at} (cursor {change.cursor})", change.note]
    parts += group_remarks(change)
    parts += [
        f"- {name}: {to_json(values['old'])} -> {to_json(values['new'])}" for name, values in change.fields.items()
    ]
    return "\n".join(filter(None, [*parts, change.diff and _fenced(change.diff, "diff")]))


def explanation_text(explanation: Explanation) -> str:
    return "\n".join([f"{explanation.url}: {explanation.verdict}", *(f"- {each}" for each in explanation.reasons)])
