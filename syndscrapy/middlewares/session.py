"""Noticing that a crawl's sign-in has ended, before a sign-in page is stored as content."""

import logging
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import Attempt, attempt_of
from syndscrapy.core.requests import RENDERED, PageRequest
from syndscrapy.core.responses import analyze_anywhere
from syndscrapy.core.services import Component
from syndscrapy.errors import FetchError, SignInError
from syndscrapy.frontier.base import Hop, HostOrder
from syndscrapy.hosts.sessions import GoodPage, SignInRequiredError, is_sign_in_page, redirect_of
from syndscrapy.hosts.state import Hosts
from syndscrapy.middlewares.sign_in.state import SignIn
from syndscrapy.policy.actions.sign_in import is_sign_in_url
from syndscrapy.policy.urls import origin_of

#: How long a page waits for others to show whether the sign-in still holds.
SECOND_TRY_SECONDS = 1.0


class _Sign(NamedTuple):
    """How an answer suggests that the sign-in has ended."""

    wording: str
    #: A member may well get such an answer.
    is_faint: bool = False
    #: The answer itself is a sign-in page.
    is_form: bool = False


class SessionMiddleware(Component):
    """Holds an origin's queue once its sign-in has ended. It sees rendered pages, and unfollowed redirects."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        crawl, attempt = self.services.crawl, attempt_of(request)
        if not (crawl and crawl.is_signed_in and attempt and isinstance(request, PageRequest)):
            return response
        lease, sign_in = attempt.lease, SignIn.of(self.services)
        if is_sign_in_url(lease.url):
            return response
        if not (sign := await self._sign(attempt, response)):
            sign_in.note_good(request, response)
            return response
        if sign_in.is_set_up:
            if again := await self._sign_in_again(attempt, request, sign):
                return again
        # A recheck that fails leaves its record standing, and a crawl whose seed fails is tried again as a whole.
        elif not lease.resource and lease.depth > 0:
            sessions = Hosts.of(self.services).sessions
            standing = await sessions.standing(lease.url, is_faint=sign.is_faint, is_first_try=not lease.retries)
            if standing == "ended":
                return await self._on_ended(attempt, request, sign.wording)
            if standing == "unknown" and not (sign.is_faint or lease.retries):
                return attempt.postpone(request, SECOND_TRY_SECONDS, retry=True)
        if sign.is_form:
            error = SignInRequiredError(f"it {sign.wording}")
            page_lifecycle.fetch(attempt, response)
            attempt.fail(error)
            raise error
        return response

    async def _sign(self, attempt: Attempt, response: Response) -> _Sign | None:
        if target := redirect_of(response):
            return _Sign("redirects to a sign-in page") if is_sign_in_url(target) else None
        if response.status in (401, 403):
            return _Sign(f"answers HTTP {response.status}", is_faint=True)
        if response.status != 200:
            return None
        try:
            analysis = self.services.analyses.get(response) or await analyze_anywhere(
                response, self.services.config, signed_in=True
            )
        except FetchError:  # the spider reports that
            return None
        self.services.analyses[response] = analysis
        if attempt.lease.redirects and is_sign_in_url(response.url) and not analysis.hints.offers_sign_out:
            return _Sign(f"redirects to the sign-in page {response.url}", is_form=True)
        if is_sign_in_page(analysis):
            return _Sign("shows a sign-in form", is_form=True)
        sessions, offers = Hosts.of(self.services).sessions, analysis.hints.offers_sign_out
        had_offered = not offers and await sessions.offered_sign_out(origin_of(response.url))
        if had_offered and any(map(is_sign_in_url, analysis.links)):
            return _Sign("offers to sign in, where earlier pages offered to sign out", is_faint=True)
        is_expected = self.services.config.login_url or sessions.usually_offers_sign_out(origin_of(response.url))
        if had_offered and analysis.html and is_expected:  # many sites link to no sign-in page
            return _Sign("does not offer to sign out, as earlier pages did", is_faint=True)
        if analysis.html:  # a probe is not rendered, and would not see what scripts add
            await sessions.note_good(GoodPage(response.url, offers and RENDERED not in response.flags))
        return None

    async def _sign_in_again(self, attempt: Attempt, request: Request, sign: _Sign) -> Request | None:
        """For a crawl that can sign in by itself. None if the answer is the page's own."""
        lease, sessions, sign_in = attempt.lease, Hosts.of(self.services).sessions, SignIn.of(self.services)
        from_start = Hop(lease.url, None, []) if lease.redirects else None
        if sign_in.is_stale(request):
            return attempt.postpone(request, hop=from_start)
        standing = await sessions.standing(lease.url, is_faint=sign.is_faint, is_first_try=not lease.retries)
        is_ended = standing == "ended"
        is_likely = is_ended or (standing == "unknown" and not sign.is_faint)
        if sign_in.is_stale(request) or (is_likely and await sign_in.renew(request, is_certain=is_ended)):
            sessions.renew(origin_of(lease.url))
            return attempt.postpone(request, hop=from_start)
        if is_likely and not lease.retries:
            return attempt.postpone(request, SECOND_TRY_SECONDS, retry=True, hop=from_start)
        if is_ended:
            sign_in.give_up(SignInError(f"cannot sign in: even after a new sign-in, {lease.url} {sign.wording}"))
            return attempt.postpone(request, hop=from_start)
        return None

    async def _on_ended(self, attempt: Attempt, request: Request, sign: str) -> Request:
        """For a crawl that cannot sign in by itself."""
        url = attempt.lease.url
        reason = f"the sign-in has ended ({url} {sign}); sign in again, and resume with the new --cookies-file"
        for origin in {origin_of(url), origin_of(request.url)}:
            self.services.order(HostOrder(origin, hold=True, reason=reason))
        self.services.log(logging.INFO, reason, url)
        return attempt.postpone(request)
