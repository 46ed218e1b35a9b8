"""Holding requests until the run has signed in, and looking after the sign-in of a spider's own requests."""

from collections import defaultdict
from collections.abc import Awaitable
from contextlib import suppress

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.requests import OwnRequest, RobotsRequest
from syndscrapy.core.responses import analyze_response
from syndscrapy.core.services import Component, Services, logger
from syndscrapy.errors import FetchError, SignInError, SyndscrapyError
from syndscrapy.hosts.sessions import REFUSALS_IN_A_ROW, SignInRequiredError, is_sign_in_page, redirect_of
from syndscrapy.middlewares.sign_in.hook import HOOK
from syndscrapy.middlewares.sign_in.state import SignIn
from syndscrapy.policy.actions.sign_in import is_sign_in_url
from syndscrapy.policy.urls import origin_of
from syndscrapy.store.notes import SHORTFALLS

#: This many URLs that land on one sign-in page are worth a warning.
MANY_LANDINGS = 5


class SignInMiddleware(Component):
    """Stands just outside the cookies, so that a request takes those of the latest sign-in.

    The session middleware looks after the pages of a site crawl.
    """

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._sign_in = SignIn.of(services)
        self._landings: defaultdict[str, set[str]] = defaultdict(set)
        self._refusals = 0

    def process_request(self, request: Request) -> Awaitable[Request | None] | None:
        return self._admit(request) if self._sign_in.is_set_up and not isinstance(request, RobotsRequest) else None

    async def _admit(self, request: Request) -> Request | None:
        try:
            await self._sign_in.admit(request)
        except SyndscrapyError as error:
            if attempt := attempt_of(request):
                return attempt.postpone(request)
            raise SignInRequiredError(str(error)) from None
        return None

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._sign_in.note_answer(request)

    def process_response(self, request: Request, response: Response) -> Response | Awaitable[Request | Response]:
        self._sign_in.note_answer(request)
        if isinstance(request, OwnRequest) or request.callback is NO_CALLBACK or request.meta.get("dont_sign_in"):
            return response
        if self._sign_in.is_set_up and not self._sign_in.knows(request):
            return response
        if place := self._sign_in_page_of(request, response):
            return self._turned_away(request, response, place)
        if response.status == 200:
            self._sign_in.note_good(request, response)
            self._refusals = 0
        return response

    def _sign_in_page_of(self, request: Request, response: Response) -> str | None:
        """Where a request that wanted something else has landed."""
        target = redirect_of(response) or response.url  # a browser has followed any redirect by itself
        is_redirected = target != request.url and is_sign_in_url(target)
        may_be_form = response.status in (200, 401, 403) and b"password" in response.body
        if not (is_redirected or may_be_form or response.status == 401):
            return None
        if is_sign_in_url(request.url) or b"pass" in request.body.lower():  # the spider is signing in
            return None
        if is_redirected:
            return target.partition("?")[0]
        if request.meta.get("is_start_request") and response.status == 200:
            return None
        with suppress(FetchError):
            if response.status == 401 or is_sign_in_page(
                analyze_response(response, self.services.config, signed_in=True)
            ):
                return origin_of(response.url)
        return None

    async def _turned_away(self, request: Request, response: Response, place: str) -> Request | Response:
        attempt = attempt_of(request)
        if not self._sign_in.is_set_up:
            self._count_landing(request, place)
            return response
        if await self._sign_in.renew(request):
            return attempt.postpone(request) if attempt else request.replace(dont_filter=True)
        self._refusals += 1
        if self._refusals >= REFUSALS_IN_A_ROW:
            self._sign_in.give_up(SignInError(f"cannot sign in: even after a new sign-in, requests land on {place}"))
        error = SignInRequiredError(f"it lands on the sign-in page of {place}, even after a new sign-in")
        if attempt:
            page_lifecycle.fetch(attempt, response)
            attempt.fail(error)
        raise error

    def _count_landing(self, request: Request, place: str) -> None:
        if len(urls := self._landings[place]) >= MANY_LANDINGS:
            return
        urls.add(request.url)
        if len(urls) == MANY_LANDINGS:
            sentence = (
                f"{MANY_LANDINGS} or more requests landed on the sign-in page of {place}, and their pages are missing"
            )
            logger.warning(
                "%s. If the spider's session has ended, give it a %s() method or set SYNDSCRAPY_LOGIN_URL and "
                "SYNDSCRAPY_LOGIN, and run it under a new crawl ID.",
                sentence,
                HOOK,
            )
            self.services.remember(SHORTFALLS.note(sentence, True))
