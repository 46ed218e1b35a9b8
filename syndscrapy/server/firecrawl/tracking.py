"""Firecrawl's change tracking: each document is compared with the last one that was given for its URL and tag."""

import re
from difflib import unified_diff
from typing import Any, TypedDict

from syndscrapy.policy.urls import digest
from syndscrapy.records import Page, to_json
from syndscrapy.server.firecrawl.bodies import Format, Reading
from syndscrapy.store.base import Catalog
from syndscrapy.store.notes import NoteKind

#: The crawl that holds the snapshots, and never runs. Deleting it makes every page new.
SNAPSHOT_CRAWL = "firecrawl-snapshots"
#: Longer documents get no diff, whose cost grows with the square of their lines.
MAX_DIFF_LINES = 10_000

_LINE_KINDS = {"+": "add", "-": "del", " ": "normal"}


class Snapshot(TypedDict):
    """A page's Markdown, which is None if the page was gone, and when it was fetched."""

    at: str
    markdown: str | None


_SNAPSHOTS = NoteKind[Snapshot]("firecrawl_snapshot")


def _diff(old: list[str], new: list[str]) -> dict[str, Any]:
    lines = list(unified_diff(old, new, "previous", "current", lineterm=""))[2:]
    chunks: list[dict[str, Any]] = []
    before = after = 0
    for line in lines:
        if head := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            before, after = int(head[1]), int(head[2])
            chunks.append({"content": line, "changes": []})
            continue
        kind = _LINE_KINDS[line[0]]
        places = {"ln1": before, "ln2": after} if kind == "normal" else {"ln": after if kind == "add" else before}
        chunks[-1]["changes"].append({"type": kind, kind: True, **places, "content": line})
        before, after = before + (kind != "add"), after + (kind != "del")
    return {"text": "\n".join(lines), "json": {"files": [{"from": None, "to": None, "chunks": chunks}]}}


def _comparison(old: Snapshot | None, new: Snapshot, asked: Format) -> dict[str, Any]:
    before, now = old["markdown"] if old else None, new["markdown"]
    result: dict[str, Any] = {"previousScrapeAt": old["at"] if old else None, "visibility": "visible"}
    if now is None or before is None:
        return result | {"changeStatus": "removed" if now is None else "new"}
    if before.split() == now.split():
        return result | {"changeStatus": "same"}
    if "git-diff" in asked.modes and max(before.count("\n"), now.count("\n")) < MAX_DIFF_LINES:
        result["diff"] = _diff(before.splitlines(), now.splitlines())
    return result | {"changeStatus": "changed"}


async def track(catalog: Catalog, page: Page, markdown: str, reading: Reading) -> dict[str, Any] | None:
    """The document's `changeTracking`. An error other than 404 or 410 says nothing of a page, and gets none."""
    asked, is_gone = reading.format("changeTracking"), page.status in (404, 410)
    if not asked or (page.outcome != "ok" and not is_gone):
        return None
    subject = [page.url, asked.tag, reading.only_main_content, reading.include_tags, reading.exclude_tags]
    new = Snapshot(at=page.fetched_at, markdown=None if is_gone else markdown)
    async with await catalog.create(SNAPSHOT_CRAWL, "site", [page.url], {"monitor": False}) as store:
        await store.set_state("cancelled", ["active"])
        old, _ = await store.change_note(
            _SNAPSHOTS.kind, digest(to_json(subject)).hex(), lambda old: old if old and old["at"] > new["at"] else new
        )
    return _comparison(old, new, asked)
