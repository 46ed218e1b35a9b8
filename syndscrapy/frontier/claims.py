"""Turning a URL whose turn has come into a lease: the budget, and who fetches a redirect's target."""

import json
import math
from collections.abc import Callable

from syndscrapy.frontier.admission import Admission
from syndscrapy.frontier.base import Lease
from syndscrapy.records import Page, Redirect, from_fields
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.counters import in_stage
from syndscrapy.store.rows import resource_from
from syndscrapy.store.tables import UrlRow

Count = Callable[[str], int]


def budget_left(config: CrawlConfig, count: Count) -> float:
    return math.inf if config.max_pages is None else config.max_pages - count("charged")


def has_work(config: CrawlConfig, count: Count) -> bool:
    """Whether anything within the budget is unfinished."""
    begun = in_stage(count, "ready", "delayed", "waiting", "leased")
    return bool(begun or (budget_left(config, count) > 0 and in_stage(count, "queued")))


class Claims:
    """One round of leasing. The caller holds the transaction."""

    def __init__(self, urls: Admission, worker: str, expiry: float) -> None:
        self._urls = urls
        self._tables = urls.tables
        self._worker = worker
        self._expiry = expiry
        self.budget = budget_left(urls.config(), urls.tables.count)

    def lease(self, row: UrlRow, gap: float) -> Lease | None:
        """None if the row turned out to be skipped, or to have to wait for another that wants the same page."""
        tables, duplicate_status = self._tables, None
        state = row["role"] and tables.resource(row["id"])
        if (row["target"] or not state) and (rival := self._rival(row)):
            if rival["stage"] != "done":
                tables.update(row, stage="waiting", waits_for=rival["id"])
                return None
            if not row["target"]:
                self.budget += row["charged"]
                self._urls.mark_reached(row, rival)
                return None
            self._urls.shorten(rival, row["depth"], row["parent"])
            duplicate_status = page.status if (page := self._page(rival)) else None
        elif row["target_key"]:
            tables.claim(row["target_key"], row["id"])
        self.budget -= not (row["charged"] or row["listing"])
        fence = row["fence"] + 1
        tables.update(
            row, stage="leased", charged=not row["listing"], fence=fence, worker=self._worker, due=self._expiry
        )
        return Lease(
            key=row["key"],
            fence=fence,
            url=row["url"],
            target=row["target"] or row["url"],
            redirects=[from_fields(Redirect, hop) for hop in json.loads(row["redirects"])] if row["redirects"] else [],
            depth=row["depth"],
            parent_url=tables.url_of(row["parent"]),
            priority=row["priority"],
            request=row["request"],
            retries=row["retries"],
            crashes=row["crashes"],
            duplicate_status=duplicate_status,
            gap=gap,
            doubted=bool(row["doubted"]),
            sitemap_level=row["listing"],
            listed_date=row["listed_date"],
            late=bool(row["late"]),
            resource=resource_from(state, row["url"]) if state else None,
        )

    def _page(self, row: UrlRow) -> Page | None:
        record = self._tables.record(row["id"])
        return Page.from_json(record) if record else None

    def _rival(self, row: UrlRow) -> UrlRow | None:
        """Another URL that has fetched, or is sure to request, what `row` would request next.

        A redirect gives way to the target's own entry, so that a linked page keeps its own record. Only a final
        answer counts: many pages may pass through one URL that sets a cookie and sends them back.
        """
        if not (key := row["target_key"] if row["target"] else row["key"]):
            return None
        if owner := self._tables.claimant(key):
            return owner if owner["id"] != row["id"] else None
        own = self._tables.by_key(key) if row["target"] else None
        if own is None or own["target"] or own["stage"] == "skipped":
            return None
        if own["stage"] == "done":
            return own if (page := self._page(own)) and page.outcome == "ok" else None
        if not own["charged"]:
            if self.budget <= 0:
                return None
            self.budget -= 1
            self._tables.update(own, stage="ready", charged=True)
        return own
