"""The life of a page, from top to bottom. Scrapy's components only call these steps, in Scrapy's order.

    step      gives       called by
    lease     Attempt     the lease manager, which hands the spider's request for it to Scrapy
    fetch     Response    the outermost middleware, once the others, the transport and the browser have run
    analyze   Analysis    the spider, which may have a worker process read a large page
    follow    new URLs    the spider
    compare   Check       the change pipeline
    record    Capture     the record pipeline
    settle    Settlement  the lease manager, which commits it with the page's links and items

A middleware may instead postpone the attempt, for a retry or a redirect. It then goes straight to `settle`.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol

from scrapy import Request
from scrapy.http import Response

from syndscrapy.change.fingerprint import FINGERPRINT_VERSION
from syndscrapy.change.schedule import fixed_time
from syndscrapy.core.attempt import Attempt, Check
from syndscrapy.core.failing_pages import failure_notes
from syndscrapy.core.failures import as_fetch_error
from syndscrapy.core.page_records import analyzed_page, answered_page, bare_page, skip_of, unanswered_page
from syndscrapy.core.requests import HEADERS_ONLY
from syndscrapy.core.responses import analyze_anywhere, analyze_response, encoding_of, header_list
from syndscrapy.core.services import Services, logger
from syndscrapy.core.sitemaps import report_bound
from syndscrapy.errors import FetchError, StoreError
from syndscrapy.extract.html.links import MAX_LINKS
from syndscrapy.frontier.base import Lease, NoRecord, Observation, Postponement, Settlement
from syndscrapy.records import DONE, Change, Page, PageError, Skip
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture


class Monitor(Protocol):
    """What the steps ask of `syndscrapy.monitoring`."""

    def is_as_before(self, attempt: Attempt, response: Response) -> bool: ...

    async def check(self, attempt: Attempt, page: Page) -> tuple[Page, Check | None]: ...


def lease(leased: Lease, build_request: Callable[[Lease], Request | None]) -> Attempt:
    """An attempt that has no request is settled at once."""
    attempt = Attempt(leased, key=leased.key, unfinished=1)
    try:
        attempt.request = build_request(leased)
    except Exception as error:
        attempt.fail(error)
    return attempt


def fetch(attempt: Attempt, result: Response | BaseException) -> None:
    """Keep what the download gave. A spider may send the very same request again, which changes nothing here."""
    if isinstance(result, BaseException):
        attempt.fail(result)
    elif attempt.response is None:
        attempt.response = result


def analyze(services: Services, monitor: Monitor, attempt: Attempt, response: Response) -> Page:
    """An answer that is the same as at the last check is not parsed, and gives a record with nothing in it."""
    if monitor.is_as_before(attempt, response):
        attempt.is_as_before = True
        return bare_page(attempt, "ok", status=response.status)
    try:
        analysis = services.analyses.pop(response, None) or analyze_response(response, services.config)
    except Exception as error:
        return _unread_page(attempt, response, error)
    attempt.analysis = analysis
    return analyzed_page(attempt, response, analysis)


async def analyze_in_worker(services: Services, monitor: Monitor, attempt: Attempt, response: Response) -> Page:
    """The same step for a large page, during which the other pages go on."""
    if response not in services.analyses and not monitor.is_as_before(attempt, response):
        try:
            services.analyses[response] = await analyze_anywhere(response, services.config)
        except Exception as error:
            return _unread_page(attempt, response, error)
    return analyze(services, monitor, attempt, response)


def _unread_page(attempt: Attempt, response: Response, error: Exception) -> Page:
    if not isinstance(error, FetchError):
        logger.error("Could not read %s", response.url, exc_info=error)
    attempt.fail(error)
    return unanswered_page(attempt)


def follow(services: Services, attempt: Attempt, page: Page, links: Iterable[str]) -> None:
    """Enter a good page's links. Those out of scope are entered too, as skipped, so that they can be explained."""
    crawl = services.crawl
    if not crawl or not crawl.follows_links or page.outcome not in DONE or attempt.is_as_before:
        return
    if page.depth == 0 and page.redirects and (note := crawl.widen(page.final_url)):
        services.remember(note)
    if crawl.on_listed:
        return
    attempt.found += map(crawl.entry, links)
    if attempt.analysis and attempt.analysis.html and attempt.analysis.html.has_too_many_links:
        report_bound(services, f"{page.url} has over {MAX_LINKS:,} links")


async def compare(monitor: Monitor, attempt: Attempt, page: Page) -> Page:
    """Classify the page against what was known of it. Every check comes here, an unchanged one too."""
    try:
        page, check = await monitor.check(attempt, page)
    except StoreError as error:
        attempt.fail(error)
    else:
        if check:
            attempt.check = check
    return page


def record(services: Services, attempt: Attempt, page: Page) -> Capture:
    """Stage the page's record with its headers and body. Nothing that a later pipeline does can change it."""
    response, capture = attempt.response, Capture(page)
    if response and not (attempt.check and attempt.check.no_record):
        capture = Capture(
            page,
            headers=header_list(response),
            body=response.body if page.raw_sha256 and services.config.keeps_bodies else None,
            encoding=encoding_of(response),
            fingerprint_version=FINGERPRINT_VERSION if page.semantic_sha256 else None,
            headers_only=HEADERS_ONLY in response.flags,
        )
    attempt.capture = capture
    return capture


def settle(attempt: Attempt, config: CrawlConfig | None = None, *, is_aborted: bool = False) -> Settlement:
    """All that is to be committed. The errors of an aborted run are not their pages' fault."""
    if attempt.store_error:
        raise attempt.store_error
    leased, check, found, items = attempt.lease, attempt.check, attempt.found, attempt.items
    result: Capture | NoRecord | Skip | Postponement
    if postponement := Postponement() if attempt.error and is_aborted else attempt.postponement:
        return Settlement(leased, postponement, found, items, attempt.notes, attempt.trace.requested)
    if not check and (leased.resource or leased.sitemap_level):  # it never came to be compared
        cause = str(as_fetch_error(attempt.error)) if attempt.error else attempt.spider_error
        cause = cause or "its answer was dropped"
        if not leased.resource:
            return Settlement(leased, NoRecord(cause), found, (), attempt.notes, attempt.trace.requested)
        check = failed_check(leased, cause)
    if check and check.no_record:  # the standing record keeps its items, and a failed check's links are not the page's
        result, found, items = check.no_record, [] if check.observation.verdict == "failed" else found, []
    else:
        result = _capture(attempt) or skip_of(attempt) or _plain_capture(attempt)
    observation = check.observation if check else None
    if config and observation and leased.resource and observation.resource.failing:  # the user's times hold even so
        due = fixed_time(config, time.time(), leased.resource.next_at)
        observation.resource = replace(observation.resource, next_at=due or observation.resource.next_at)
    notes = attempt.notes + failure_notes(attempt, check) if check else attempt.notes
    return Settlement(leased, result, found, items, notes, attempt.trace.requested, observation)


def failed_check(leased: Lease, note: str, soonest: float = 0) -> Check:
    """A recheck that could not tell. A first failure is logged, and is looked at again sooner."""
    old = leased.resource
    assert old
    now, wait = time.time(), old.interval if old.failing else max(old.interval / 4, soonest)
    resource = replace(
        old,
        failing=True,
        failures=old.failures + 1 if old.failing else 1,
        checked_at=now,
        checks=old.checks + 1,
        next_at=now + wait,
    )
    if leased.sitemap_level:
        return Check(Observation(resource), NoRecord(note))
    change = None if old.failing else Change(url=leased.url, change="failed", note=note)
    return Check(Observation(resource, "failed", change), NoRecord(), note)


def _capture(attempt: Attempt) -> Capture | None:
    """With any exception that a user's code raised after the record was made."""
    capture = attempt.capture
    if capture and attempt.spider_error and not capture.page.error:
        return replace(capture, page=replace(capture.page, error=PageError("spider_error", attempt.spider_error)))
    return capture


def _plain_capture(attempt: Attempt) -> Capture:
    """The record of a request that a spider made itself, whose body is its own business."""
    if attempt.response and not attempt.error:
        return Capture(answered_page(attempt, attempt.response))
    return Capture(unanswered_page(attempt))
