"""Telling a sign-in that has ended from one page that the member may not see, by asking again for good pages."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.core.analysis import Analysis
from syndscrapy.core.requests import ProbeRequest
from syndscrapy.core.responses import analyze_response, header_text
from syndscrapy.core.services import Services
from syndscrapy.errors import FetchError
from syndscrapy.policy.actions.sign_in import is_sign_in_title, is_sign_in_url
from syndscrapy.policy.redirects import REDIRECTS
from syndscrapy.policy.urls import origin_of, resolve, split
from syndscrapy.store.notes import NoteKind

PROBES = 2
MOST_PROBE_HOPS = 5
REMEMBERED_FOLDERS = 20
#: Without a page to ask for, this many in a row that lead to a sign-in show that it has ended.
REFUSALS_IN_A_ROW = 5
#: Once this many pages have offered to sign out, one that does not is worth a probe.
USUAL_OFFERS = 3
#: How long a sign-in that was found ended is believed to be so.
ENDED_SECONDS = 5
#: A page with a password field and less text than this is a sign-in page, whatever its title.
_BARE_FORM = 300

OriginRoutes = Literal["alive", "ended", "unknown"]


class SignInRequiredError(FetchError):
    """The error for a page in whose place a signed-in crawl was shown a sign-in page."""

    code = "sign_in_required"


class GoodPage(NamedTuple):
    """A page that the member was shown."""

    url: str
    offered_sign_out: bool


#: By origin: the latest good page of each top folder, the very latest last.
_GOOD_PAGES = NoteKind[list[GoodPage]]("member_pages", lambda stored: [GoodPage(*each) for each in stored])


@dataclass
class _Session:
    good: dict[str, GoodPage] | None = None
    #: How many pages have offered to sign out.
    offers: int = 0
    refusals: int = 0
    ended_until: float = 0
    #: Faint signs that have proved wrong, and how many more are passed over before the next probe.
    false_alarms: int = 0
    passes_left: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


def is_sign_in_page(analysis: Analysis) -> bool:
    """A member's page may have a password field too, and then offers to sign out."""
    if not (analysis.html and analysis.hints.has_password_field) or analysis.hints.offers_sign_out:
        return False
    return len(analysis.html.text) < _BARE_FORM or is_sign_in_title(analysis.title or "")


def redirect_of(response: Response) -> str | None:
    location = header_text(response, b"Location") if response.status in REDIRECTS else None
    return resolve(location, response.url) if location else None


def _folder(url: str) -> str:
    return split(url)[2].rpartition("/")[0].removeprefix("/").partition("/")[0]


class Sessions:
    """The sign-in of a crawl at each origin."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._sessions: defaultdict[str, _Session] = defaultdict(_Session)

    async def _good_pages(self, origin: str) -> dict[str, GoodPage]:
        session = self._sessions[origin]
        if session.good is None:
            stored = await self._services.recall(_GOOD_PAGES, origin) or []
            session.good = session.good or {_folder(page.url): page for page in stored}
            if any(page.offered_sign_out for page in stored):  # a resumed crawl's cookies may have expired meanwhile
                session.offers = USUAL_OFFERS
        return session.good

    async def note_good(self, page: GoodPage) -> None:
        origin, folder = origin_of(page.url), _folder(page.url)
        good = await self._good_pages(origin)
        self._sessions[origin].refusals = 0
        self._sessions[origin].offers += page.offered_sign_out
        if folder in good and good[folder].offered_sign_out and not page.offered_sign_out:
            return
        good.pop(folder, None)
        good[folder] = page
        if len(good) > REMEMBERED_FOLDERS:
            del good[next(iter(good))]
        self._services.remember(_GOOD_PAGES.note(origin, list(good.values())))

    async def offered_sign_out(self, origin: str) -> bool:
        return any(page.offered_sign_out for page in (await self._good_pages(origin)).values())

    def usually_offers_sign_out(self, origin: str) -> bool:
        return self._sessions[origin].offers >= USUAL_OFFERS

    def renew(self, origin: str) -> None:
        """The crawl has signed in again."""
        self._sessions[origin].ended_until = self._sessions[origin].refusals = 0

    async def standing(self, url: str, *, is_faint: bool, is_first_try: bool) -> OriginRoutes:
        """Whether the sign-in still holds, now that `url` has shown a sign that it does not."""
        session = self._sessions[origin_of(url)]
        async with session.lock:
            if session.ended_until > time.monotonic():
                return "ended"
            if is_faint and session.passes_left:
                session.passes_left -= 1
                return "unknown"
            standing = await self._probe(url)
            if standing == "unknown" and is_first_try and not is_faint:
                session.refusals += 1
            if standing == "ended" or session.refusals >= REFUSALS_IN_A_ROW:
                session.ended_until, session.refusals = time.monotonic() + ENDED_SECONDS, 0
                return "ended"
            if is_faint:
                session.passes_left = 2**session.false_alarms // 4
                session.false_alarms += 1
            return standing

    async def _probe(self, url: str) -> OriginRoutes:
        latest = reversed((await self._good_pages(origin_of(url))).values())
        pages = sorted(latest, key=lambda page: (not page.offered_sign_out, _folder(page.url) != _folder(url)))
        for page in [page for page in pages if page.url != url][:PROBES]:
            with suppress(FetchError):
                if (standing := await self._ask(page)) != "unknown":
                    return standing
        return "unknown"

    async def _ask(self, page: GoodPage) -> OriginRoutes:
        url = page.url
        for _ in range(MOST_PROBE_HOPS):
            request = ProbeRequest.to(url, callback=NO_CALLBACK)
            request.meta["dont_retry"] = True
            response = await self._services.crawler.engine.download_async(request)
            if not (target := redirect_of(response)):
                break
            url = target
            if self._services.open_crawl.scope.refusal(url):
                break
        if response.status in (401, 403) or (url != page.url and is_sign_in_url(url)):
            return "ended"
        if response.status != 200:
            return "unknown"
        analysis = analyze_response(response, self._services.config, signed_in=True)
        if analysis.hints.offers_sign_out:
            return "alive"
        return "ended" if page.offered_sign_out or is_sign_in_page(analysis) else "unknown"
