"""Ending a lease. The caller holds the transaction."""

from collections.abc import Callable
from dataclasses import replace

from syndscrapy.frontier.admission import REACHED, Admission
from syndscrapy.frontier.base import TRAP, Lease, NoRecord, Observation, Postponement, Settlement
from syndscrapy.frontier.copies import Copies, content_number
from syndscrapy.policy.urls import origin_of, url_key
from syndscrapy.records import NOTABLE, Page, Skip, to_json
from syndscrapy.store.base import Capture
from syndscrapy.store.counters import PAGE, RECHECK
from syndscrapy.store.notes import FORGOTTEN
from syndscrapy.store.tables import UrlRow

_NO_REDIRECTS = dict.fromkeys(("target", "target_key", "redirects"))


class Settling:
    """Writes the results of leases to a crawl's tables."""

    def __init__(self, urls: Admission, worker: str) -> None:
        self._urls = urls
        self._tables = urls.tables
        self._worker = worker
        self._copies = Copies(urls.tables)

    def leased(self, lease: Lease) -> UrlRow | None:
        """None for a stale token."""
        row = self._tables.by_key(lease.key)
        is_current = row and (row["stage"], row["fence"], row["worker"]) == ("leased", lease.fence, self._worker)
        return row if is_current else None

    def settle(self, row: UrlRow, settlement: Settlement, *, was_queued: bool) -> Page | None:
        """`was_queued` says that the URL had not been begun before this lease."""
        tables, lease, result, page = self._tables, settlement.lease, settlement.result, None
        if isinstance(result, Capture):
            page = self._record(row, result, settlement.observation)
        elif isinstance(result, NoRecord):
            self._keep_record(row, result)
        elif isinstance(result, Skip):
            self._release_claim(row)
            # If a sound page has linked to it meanwhile, the doubt behind the skip is gone.
            self._urls.place(row, None if result.reason == TRAP and lease.doubted and not row["doubted"] else result)
        else:
            if result.priority is not None and lease.doubted == row["doubted"]:
                tables.update(row, priority=result.priority)
            if was_queued and not (result.seconds or result.retry or result.hop):
                self._urls.place(row, None)
            else:
                self._postpone(row, result)
        repeats = len(settlement.found) - self._urls.admit(settlement.found, row["depth"] + 1, row)
        tables.add_to_counter("repeated_links", 0 if lease.resource else repeats)
        if seen := settlement.observation:
            seen.cursor = tables.observe(row["id"], seen.resource, seen.change)
            tables.add_to_counter(f"check:{seen.verdict}", seen.verdict is not None)
        tables.insert_items(settlement.items, row["id"])
        tables.insert_notes(settlement.notes)
        self._wake_waiting(row)
        return page

    def _wake_waiting(self, row: UrlRow) -> None:
        for waiting in self._tables.waiting_for(row["id"]):
            self._tables.update(waiting, stage="ready" if waiting["charged"] else "queued")

    def forget(self, judge: Callable[[str], Skip | None], after: int, limit: int) -> tuple[int | None, int]:
        """Forget within one batch of URLs. Gives the ID to go on after, if any, and the number of records removed."""
        tables, rows = self._tables, self._tables.all_urls(after, limit)
        links = (row for row in rows if row["depth"] and not row["listing"] and row["reason"] != "out_of_scope")
        doomed = [(row, skip) for row in links if (skip := judge(row["url"]))]
        recorded = [row for row, _ in doomed if row["stage"] == "done" or row["role"] == RECHECK]
        numbers = [tables.content_of(row["id"]) for row in recorded]
        if recorded:
            tables.erase([row["id"] for row in recorded])
            tables.insert_notes([FORGOTTEN.note(row["url"], tables.now()) for row in recorded])
        for row, _ in doomed:
            self._give_up_claims(row, None)
            self._wake_waiting(row)
        for row, skip in doomed:
            self._urls.place(tables.by_id(row["id"]), skip, role=PAGE, retries=0, crashes=0, **_NO_REDIRECTS)
        for number in numbers:
            self._copies.succeed(number)
        return rows[-1]["id"] if rows else None, len(recorded)

    def _record(self, row: UrlRow, capture: Capture, seen: Observation | None) -> Page:
        tables = self._tables
        if capture.page.depth != row["depth"]:  # a shorter path turned up while it was in flight
            page = replace(capture.page, depth=row["depth"], parent_url=tables.url_of(row["parent"]))
            capture = replace(capture, page=page)
        earlier = tables.content_of(row["id"]) if row["role"] == RECHECK else None
        capture = self._copies.marked(row["id"], capture, content_number(capture.page, self._urls.config()))
        if row["role"] == RECHECK:
            keep = bool(seen and seen.change and seen.change.change in NOTABLE)
            tables.replace_page(row["id"], capture, keep_old=keep)
            self._copies.succeed(earlier)
            self._give_up_claims(row, row["target_key"] if capture.page.outcome == "ok" else None)
        else:
            tables.insert_page(row["id"], capture)
        tables.update(row, stage="done", role=PAGE, worker=None)
        if capture.page.outcome != "ok":
            self._release_claim(row)
        elif row["target_key"]:
            linked = tables.by_key(row["target_key"])
            if linked and linked["stage"] in ("queued", "skipped"):
                self._urls.mark_reached(linked, tables.by_id(row["id"]))
        return capture.page

    def _keep_record(self, row: UrlRow, result: NoRecord) -> None:
        """The row goes back to where its standing record says that its redirects lead."""
        record = self._tables.record(row["id"]) if row["role"] == RECHECK else None
        target = key = None
        if record and '"redirects":[]' not in str(record):
            page = Page.from_json(record)
            target, key = page.final_url, url_key(page.final_url, self._urls.config().merge_trailing_slash)
            self._give_up_claims(row, key if page.outcome == "ok" else None)
        else:
            self._give_up_claims(row, None)
        role = row["role"] if row["listing"] else PAGE
        self._tables.update(
            row, stage="done", role=role, worker=None, detail=result.problem, target=target, target_key=key
        )

    def _give_up_claims(self, row: UrlRow, kept: bytes | None) -> None:
        """Pages that a URL used to redirect to are fetched for themselves, if they are linked."""
        for key in self._tables.claims_of(row["id"]):
            if key != kept:
                self._tables.release(key, row["id"])
                if (linked := self._tables.by_key(key)) and linked["reason"] == REACHED:
                    self._urls.place(linked, None)

    def _postpone(self, row: UrlRow, result: Postponement) -> None:
        tables, queue = self._tables, row["queue"]
        if hop := result.hop:
            self._release_claim(row)
            queue = tables.queue_for(origin_of(hop.url))
            tables.update(
                row, target=hop.url, target_key=hop.key, redirects=to_json(hop.redirects), request=hop.request
            )
        tables.update(
            row,
            stage="delayed" if result.seconds else "ready",
            queue=queue,
            due=tables.now() + result.seconds,
            retries=row["retries"] + result.retry,
            crashes=0,
            worker=None,
        )
        tables.add_to_counter("retries", result.retry)

    def _release_claim(self, row: UrlRow) -> None:
        if row["target_key"]:
            self._tables.release(row["target_key"], row["id"])
