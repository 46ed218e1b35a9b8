"""Signing in by a form. The browser is used only where the form needs its scripts."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

from scrapy import Request
from scrapy.http import Response, TextResponse
from scrapy.http.request import NO_CALLBACK

from syndscrapy.browser.loading import RunRenderer
from syndscrapy.core.responses import challenge_in, encoding_of, header_text
from syndscrapy.core.services import Services
from syndscrapy.errors import BrowserError, FetchError, SignInError, StepError
from syndscrapy.extract.html.forms import TYPED
from syndscrapy.extract.html.sign_in_form import Filling
from syndscrapy.extract.html.sign_in_progress import USE_COOKIES, SignInPage, SignInProgress
from syndscrapy.hosts.state import Hosts
from syndscrapy.middlewares.browsing import Browsing
from syndscrapy.policy.cookies import Cookie
from syndscrapy.policy.redirects import REDIRECTS
from syndscrapy.policy.retry import is_retryable
from syndscrapy.policy.urls import origin_of, resolve
from syndscrapy.settings.login import login_values
from syndscrapy.settings.secrets import is_reference, reveal, without_secrets
from syndscrapy.settings.steps import Step

#: The redirects and relaying forms that one request may lead through.
MOST_HOPS = 20
#: Answers to a POST which show that the site did not read it: the form is for a script to send.
NOT_READ = (404, 405, 415, 501)


def _request(url: str, *, body: bytes | None = None, referer: str | None = None) -> Request:
    """The user has named the place, so robots.txt is not asked. Its cookies go to the jar that serves every route."""
    meta = dict.fromkeys(["dont_redirect", "dont_obey_robotstxt", "dont_cache", "verbatim_url"], True)
    headers = (
        {"Referer": referer if origin_of(referer) == origin_of(url) else origin_of(referer) + "/"} if referer else {}
    )
    if body is None:
        return Request(url, NO_CALLBACK, headers=headers, meta=meta, dont_filter=True)
    headers |= {"Content-Type": "application/x-www-form-urlencoded", "Origin": origin_of(referer or url)}
    return Request(url, NO_CALLBACK, "POST", headers, body, meta=meta | {"dont_retry": True}, dont_filter=True)


def _post(response: Response, action: str, pairs: Sequence[tuple[str, str]]) -> Request:
    body = urlencode(pairs, encoding=encoding_of(response) or "utf-8", errors="xmlcharrefreplace")
    return _request(action.partition("#")[0], body=body.encode(), referer=response.url)


def _page(response: Response) -> SignInPage:
    return SignInPage(response.text if isinstance(response, TextResponse) else "", response.url)


def _steps(filling: Filling) -> list[Step]:
    steps, button = [], filling.button
    for each in sorted(filling.fields.values(), key=lambda each: each.position):
        if each.kind in (*TYPED, "textarea", "select"):
            action = "select" if each.kind == "select" else "fill"
            steps.append(Step(action, each.selector, filling.values[each.position]))
        elif each.kind != "hidden" and "checked" not in each.attributes:
            steps.append(Step("click", each.selector, optional=True))
    return [*steps, Step("click", button.selector) if button else Step("press", "Enter")]


class FormSignIn:
    """One try at the form of `login_url`."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._url = services.config.login_url or ""
        self._given = login_values(services.config.login)
        self.values = {name: reveal(value) for name, value in self._given.items()}
        self._progress = SignInProgress(self.values)

    @property
    def _secrets(self) -> list[str]:
        names = {*self._progress.passwords, *(name for name, value in self._given.items() if is_reference(value))}
        return [self.values[name] for name in names]

    async def run(self) -> None:
        """Raises `SignInError`, which `is_final` if the password has been judged."""
        try:
            await self._run()
        except (SignInError, FetchError) as error:
            is_final = bool(self._progress.passwords) and isinstance(error, SignInError | StepError)
            message = f"cannot sign in at {self._url}: {error}"
            raise SignInError(without_secrets(message, self._secrets), is_final=is_final) from None
        if plain := [name for name in self._progress.passwords if not is_reference(self._given[name])]:
            advice = f"--login {plain[0]} is stored with the crawl as it was typed; {plain[0]}=env:NAME would not be"
            self._services.log(logging.INFO, advice, self._url)

    async def forget_session(self) -> None:
        """Drops the cookies of an earlier sign-in, which may have been another user's."""
        cookies = [replace(cookie, expires=0) for cookie in await self._cookies(self._url) if not cookie.supplied]
        await Hosts.of(self._services).jars.set(_request(self._url), cookies)

    async def _cookies(self, url: str) -> list[Cookie]:
        return await Hosts.of(self._services).jars.get(_request(url))

    async def _run(self) -> None:
        if not self._services.crawler.settings.getbool("COOKIES_ENABLED"):
            raise SignInError("COOKIES_ENABLED is off, so no session could be kept")
        start = _request(self._url)
        response = await self._fetch(start)
        if response.status >= 400 and not _page(response).forms:
            raise FetchError(f"it answers HTTP {response.status}")
        while filling := self._progress.filling_for(page := _page(response)):
            if filling.needs_script and (filling.form.method != "POST" or self._can_render()):
                return await self._in_browser(response)
            self._progress.sending(filling)
            pairs = filling.form.data(filling.values, filling.button)
            answer = await self._fetch(post := _post(response, filling.form.action or response.url, pairs))
            if answer.status in NOT_READ and answer.request is post and page.has_script:
                self._progress = SignInProgress(self.values)
                return await self._in_browser(response)
            response = answer
        if not self._progress.passwords and page.has_script and not (page.offers_sign_out or page.has_captcha):
            return await self._in_browser(response)
        is_refusal = response.status in (400, 401, 403, 422, 423) or bool(response.request and response.request.body)
        self._progress.check_outcome(page, response.status if is_refusal else 200)  # where it lands may be missing
        if not (await self._cookies(response.url) or await self._cookies(self._url)):
            raise SignInError("the site set no cookie, so it has not taken the name and the password")
        return None

    async def _fetch(self, request: Request) -> Response:
        """Follows redirects, and forms that only relay."""
        for _ in range(MOST_HOPS):
            response = await self._services.crawler.engine.download_async(request)
            if challenge := challenge_in(response):
                raise SignInError(f"{challenge.message}, which is never solved; {USE_COOKIES}")
            if is_retryable(response.status) and response.status not in NOT_READ:
                raise FetchError(f"{response.url.partition('?')[0]} answers HTTP {response.status}")
            if not (onward := self._onward(request, response)):
                return response
            request = onward
        raise FetchError(f"it redirects more than {MOST_HOPS} times")

    def _onward(self, request: Request, response: Response) -> Request | None:
        location = header_text(response, b"Location") if response.status in REDIRECTS else None
        if location and (target := resolve(location, response.url)):
            if request.method == "GET" or response.status not in (307, 308):
                return _request(target)
            if origin_of(target) not in (origin_of(request.url), origin_of(request.url).replace("http:", "https:")):
                raise FetchError(f"the form is redirected to {origin_of(target)}; give a --login-url that is there")
            return _request(target, body=request.body, referer=request.url)
        relay = _page(response).relay
        return _post(response, relay.action, relay.data({}, None)) if relay and relay.action else None

    def _can_render(self) -> bool:
        try:
            self._check_browser()
        except (SignInError, BrowserError):
            return False
        return True

    def _check_browser(self) -> None:
        config = self._services.config
        if "render" in config.model_fields_set and config.render == "never":
            raise SignInError("its form needs a browser, which --render never forbids")
        RunRenderer.of(self._services).get()

    async def _in_browser(self, response: Response) -> None:
        self._check_browser()
        assert response.request
        renderer, browsing = RunRenderer.of(self._services), Browsing(self._services, response.request)
        renderer.storage.clear()
        pages: list[SignInPage] = []

        def next_steps(html: str, url: str) -> list[Step]:
            pages.append(SignInPage(html, url))
            if not (filling := self._progress.filling_for(pages[-1])):
                return []
            self._progress.sending(filling)
            browsing.secrets = self._secrets
            return _steps(filling)

        job = replace(browsing.job(response, fresh=True), next_steps=next_steps, is_complete=None)
        rendered = await renderer.get().render(job)
        if not pages:
            raise SignInError("its form needs a browser, and the renderer that is set up cannot fill one in")
        self._progress.check_outcome(pages[-1])
        await browsing.keep(rendered.cookies)
        renderer.storage |= {origin: held for origin, held in rendered.storage.items() if any(held.values())}
        if not (renderer.storage or rendered.cookies or await self._cookies(self._url)):
            raise SignInError("the site kept no session, so it has not taken the name and the password")
