"""What becomes of someone who follows a link, judged from page records."""

from dataclasses import dataclass, field, replace
from typing import Literal

from syndscrapy.policy.urls import url_key
from syndscrapy.records import Page, Redirect
from syndscrapy.store.base import Store

Problem = Literal["broken", "chain", "loop", "missing_anchor"]

#: Errors that say nothing of the link itself, and those that come from a page that did answer.
_UNDECIDED = (
    "action",
    "sign_in_required",
    "out_of_scope",
    "robots_denied",
    "egress_denied",
    "worker_killed",
    "dropped",
    "internal_error",
)
_ANSWERED = ("too_large", "too_deep", "too_costly")
#: How other people's sites turn away a program, but not a visitor.
_TURNED_AWAY = (401, 403, 429, 999)


@dataclass(frozen=True)
class LinkResult:
    """The result of following a link."""

    status: int | None = None
    problem: Problem | None = None
    #: Whether it is known if the link works.
    checked: bool = False
    detail: str | None = None
    redirects: list[Redirect] = field(default_factory=list)
    final_url: str | None = None
    #: The crawl did not find out only because the URL is not one of its own pages.
    outside: bool = False


def _with_hops(result: LinkResult, hops: list[Redirect]) -> LinkResult:
    if len(hops) >= 2 and result.problem in (None, "chain"):
        return replace(result, redirects=hops, problem="chain", detail=f"{len(hops)} redirects to {result.final_url}")
    return replace(result, redirects=hops)


def link_result(page: Page, skipped_hops: int = 0, *, foreign: bool = False) -> LinkResult:
    result, code = LinkResult(page.status, checked=True, final_url=page.final_url), page.error and page.error.code
    detail = page.error.message if page.error else f"HTTP {page.status}"
    if page.outcome == "blocked" or page.status in (_TURNED_AWAY if foreign else (429,)):
        result = replace(result, checked=False, detail=f"the site turned the crawler away: {detail}")
    elif page.outcome == "failed" and code in _UNDECIDED:
        result = replace(result, checked=False, detail=detail, outside=code == "out_of_scope")
    elif page.outcome == "http_error" or (page.outcome == "failed" and code not in _ANSWERED):
        result = replace(result, problem="loop" if code == "redirect_loop" else "broken", detail=detail)
    elif page.soft_404:
        result = replace(
            result, problem="broken", detail=f"HTTP {page.status}, but the page says that it does not exist"
        )
    elif (page.status or 0) >= 400:
        result = replace(result, problem="broken", detail=f"HTTP {page.status}")
    return _with_hops(result, page.redirects[skipped_hops:])


def _place_in(page: Page, url: str, merge: bool) -> int:
    """A record also answers for the URLs that its redirects passed through."""
    stops = [*(hop.url for hop in page.redirects), page.final_url]
    if url in stops:
        return stops.index(url)
    return next((n for n, stop in enumerate(stops) if url_key(stop, merge) == url_key(url, merge)), 0)


async def look_up(store: Store, url: str, merge: bool, passed: tuple[str, ...] = ()) -> LinkResult:
    if not (known := await store.lookup(url_key(url, merge))):
        return LinkResult(detail="the crawl did not fetch it", outside=True)
    if not (page := known.page):
        if known.skip:
            return LinkResult(detail=known.skip.detail, outside=known.skip.reason == "out_of_scope")
        if known.stage == "done":
            return LinkResult(detail="it was read as a sitemap or feed", outside=True)
        return LinkResult(detail="it is still queued")
    result = link_result(page, _place_in(page, url, merge))
    if page.outcome == "duplicate" and page.url not in passed:  # its redirects stop where another record's go on
        rest = await look_up(store, page.final_url, merge, (*passed, page.url))
        if rest.final_url:
            return _with_hops(rest, result.redirects + rest.redirects)
    return result
