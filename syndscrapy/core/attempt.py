"""What one lease has produced so far. None of it is durable until the lease manager settles the lease."""

import time
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from scrapy import Request
from scrapy.http import Response

from syndscrapy.change.meaning import Meaning
from syndscrapy.core.failures import DroppedError, RefusedError, as_fetch_error
from syndscrapy.core.requests import RENDERED
from syndscrapy.extract.html.document import Document
from syndscrapy.frontier.base import Entry, Hop, Item, Lease, NoRecord, Observation, Postponement, Settlement
from syndscrapy.policy.media import declared_type
from syndscrapy.records import Change, Headers, Outcome, Page, PageError, Redirect, Skip
from syndscrapy.store.base import Capture, Note


def header_text(response: Response, name: bytes) -> str | None:
    """Latin-1 keeps every byte, so that the value can be sent back as it came."""
    values = dict.get(response.headers, name)
    return values[-1].decode("latin-1") if values else None


def header_list(response: Response) -> Headers:
    pairs = dict.items(response.headers)
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, values in pairs for value in values]


@dataclass(eq=False, kw_only=True)
class Output:
    """The requests and items that are to be stored together."""

    found: list[Entry] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    #: Its requests that are in Scrapy's hands, or wait in memory because they cannot be stored.
    unfinished: int = 0
    #: Seeds the keys of its `dont_filter` requests, so that a replay gives the same ones.
    key: bytes
    unfiltered: int = 0


@dataclass(eq=False)
class Attempt(Output):
    lease: Lease
    #: The request that stands for the lease itself.
    request: Request | None = None
    #: Whether the host's turn was used.
    requested: bool = False
    route: str = "direct"
    started: float = field(default_factory=time.monotonic)
    response: Response | None = None
    document: Document | None = None
    error: BaseException | None = None
    spider_error: str | None = None
    #: A redirect that was read and could not be followed, and where it led.
    last_hop: tuple[Redirect, str] | None = None
    capture: Capture | None = None
    postponement: Postponement | None = None
    meaning: Meaning | None = None
    observation: Observation | None = None
    #: Set if the lease is to end with no new record.
    kept: NoRecord | None = None

    def postpone(self, request: Request, seconds: float = 0, *, retry: bool = False, hop: Hop | None = None) -> Request:
        """A downloader middleware returns the result, which gives the lease back without calling the spider."""
        self.postponement = Postponement(seconds, retry, hop)
        return request

    @property
    def skip(self) -> Skip | None:
        """A refused URL has no record, unless a redirect led to it."""
        if isinstance(self.error, RefusedError) and not (self.lease.redirects or self.last_hop or self.lease.resource):
            return Skip(self.error.code, str(self.error))
        return None

    def page(self, outcome: Outcome, **facts: Any) -> Page:
        lease = self.lease
        hops, final_url = lease.redirects, lease.target
        if self.last_hop:
            hops, final_url = [*hops, self.last_hop[0]], self.last_hop[1]
        if self.spider_error:
            facts.setdefault("error", PageError("spider_error", self.spider_error))
        return Page(
            url=lease.url,
            final_url=final_url,
            redirects=hops,
            outcome=outcome,
            depth=lease.depth,
            parent_url=lease.parent_url,
            route=self.route,
            took_ms=round((time.monotonic() - self.started) * 1000) if self.requested else 0,
            **facts,
        )

    def answered_page(self, response: Response, **facts: Any) -> Page:
        facts.setdefault("content_type", declared_type(header_text(response, b"Content-Type")))
        return self.page(
            "ok" if 200 <= response.status < 300 else "http_error",
            status=response.status,
            engine="browser" if RENDERED in response.flags else "http",
            etag=header_text(response, b"Etag"),
            last_modified=header_text(response, b"Last-Modified"),
            **facts,
        )

    def unanswered_page(self) -> Page:
        if self.lease.duplicate_status is not None:
            return self.page("duplicate", status=self.lease.duplicate_status)
        error = as_fetch_error(self.error or DroppedError("a middleware dropped the request or its response"))
        status = self.response.status if self.response else None
        if status is None and self.last_hop:
            status = self.last_hop[0].status
        return self.page("failed", status=status, error=PageError(error.code, str(error)))

    def fail_check(self, note: str, soonest: float = 0) -> None:
        """The recheck could not tell. A first failure is logged, and is looked at again sooner."""
        old = self.lease.resource
        assert old
        now, wait = time.time(), old.interval if old.failing else max(old.interval / 4, soonest)
        resource = replace(old, failing=True, checked_at=now, checks=old.checks + 1, next_at=now + wait)
        change = None if old.failing else Change(url=self.lease.url, change="failed", note=note)
        self.kept = NoRecord(note if self.lease.sitemap_level else None)
        self.observation = (
            Observation(resource) if self.lease.sitemap_level else Observation(resource, "failed", change)
        )

    def settlement(self) -> Settlement:
        lease = self.lease
        if self.postponement:
            return Settlement(lease, self.postponement, self.found, self.items, self.notes, self.requested)
        if not self.observation and (lease.resource or lease.sitemap_level):
            cause = str(as_fetch_error(self.error)) if self.error else self.spider_error or "its answer was dropped"
            self.kept = NoRecord(cause)
            if lease.resource:
                self.fail_check(cause)
        if self.kept:  # the standing record keeps its items, and the links of a failed check are not the page's
            is_failure = self.observation and self.observation.verdict == "failed"
            found = () if is_failure else self.found
            return Settlement(lease, self.kept, found, (), self.notes, self.requested, self.observation)
        if self.spider_error and self.capture and not self.capture.page.error:  # raised after the record was made
            page = replace(self.capture.page, error=PageError("spider_error", self.spider_error))
            self.capture = replace(self.capture, page=page)
        fate = self.capture or self.skip or self._plain_capture()
        return Settlement(lease, fate, self.found, self.items, self.notes, self.requested, self.observation)

    def _plain_capture(self) -> Capture:
        """The record of a request that a spider made itself, whose body is its own business."""
        if self.response and not self.error:
            return Capture(self.answered_page(self.response))
        return Capture(self.unanswered_page())


#: Set when a request is handed to Scrapy, and so inherited by its middlewares, callback and pipelines.
current_output: ContextVar[Output | None] = ContextVar("syndscrapy_output", default=None)


def current_attempt() -> Attempt | None:
    output = current_output.get()
    return output if isinstance(output, Attempt) and output.unfinished else None


def attempt_of(request: Request) -> Attempt | None:
    """None for a request with no lease of its own: one kept in memory, or made inline."""
    attempt = current_attempt()
    return attempt if attempt and attempt.request is request else None
