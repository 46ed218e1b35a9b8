"""Handing a page to the browser when it needs one."""

import asyncio
import logging
import random
from base64 import b64encode
from dataclasses import replace
from functools import cached_property

from scrapy import Request, signals
from scrapy.http import HtmlResponse, Response
from scrapy.http.request import NO_CALLBACK

from syndscrapy.browser.loading import RunRenderer
from syndscrapy.browser.protocol import Rendered
from syndscrapy.browser.verdicts import failure_of, has_gained
from syndscrapy.core import page_lifecycle
from syndscrapy.core.analysis import Analysis
from syndscrapy.core.attempt import Attempt, attempt_of
from syndscrapy.core.requests import RENDERED, SCRIPTED_REDIRECT, PageRequest, ProbeRequest
from syndscrapy.core.responses import analyze_anywhere
from syndscrapy.core.services import Component, Services, logger, retries_of
from syndscrapy.errors import BrowserError, FetchError, RenderError
from syndscrapy.extract.codings import too_large
from syndscrapy.hosts.render_statistics import RenderStatistics
from syndscrapy.middlewares.browsing import Browsing
from syndscrapy.policy.rendering import NEVER_MATCHED, PART_MISSING, SPARED, STAYED_BLANK, UNPRESSED, url_pattern
from syndscrapy.policy.retry import backoff
from syndscrapy.policy.urls import resolve, route_of
from syndscrapy.records import Page, Render
from syndscrapy.settings.secrets import without_secrets

ASKED_FOR = "the crawl asks for that"


def _rendered_response(response: Response, html: str, limit: int) -> Response:
    if len(body := html.encode(errors="replace")) > limit:
        raise too_large(limit)
    headers = response.headers.copy()
    headers[b"Content-Type"] = (headers.get(b"Content-Type") or b"text/html").partition(b";")[0] + b"; charset=utf-8"
    for name in (b"Content-Encoding", b"Content-Length", b"Transfer-Encoding"):
        headers.pop(name, None)
    flags = [*response.flags, RENDERED]
    return response.replace(cls=HtmlResponse, body=body, encoding="utf-8", headers=headers, flags=flags)


def _redirect(request: Request, response: Response, target: str) -> Response:
    """A page's hop keeps its true status. Scrapy's middleware, which serves a spider's own requests, needs a 302."""
    status = response.status if isinstance(request, PageRequest) else 302
    headers, flags = {"Location": target}, [*response.flags, SCRIPTED_REDIRECT]
    return response.replace(status=status, headers=headers, flags=flags)


def _signs(analysis: Analysis) -> list[str]:
    """The reasons to render the page."""
    return [reason for reason in analysis.render.reasons if not reason.startswith(UNPRESSED)]


def _unpressed(analysis: Analysis) -> list[str]:
    return [reason for reason in analysis.render.reasons if reason.startswith(UNPRESSED)]


def _lacks_only_a_part(analysis: Analysis) -> bool:
    return all(reason.startswith(PART_MISSING) for reason in _signs(analysis))


def _target(url: str) -> str | None:
    return (target := resolve(url)) and target + route_of(url)


class RenderMiddleware(Component):
    """Renders a response that needs it, after its cookies are kept and before redirects are followed."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._statistics = RenderStatistics(services)
        self._renderer = RunRenderer.of(services)
        services.crawler.signals.connect(self._opened, signals.spider_opened)

    @cached_property
    def _slots(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(self.services.config.browser_tabs)

    def _opened(self) -> None:
        """A browser that is missing is better named now than at the first page that needs it."""
        try:
            if not self.services.failure and self.services.config.rendering != "never":
                self._renderer.get()
        except BrowserError as error:
            self._stop(error)

    def _stop(self, error: BrowserError) -> None:
        if not self.services.failure:
            logger.error("Stopping: %s", error, extra={"ends_run": True})
        self.services.stop("browser_error", error)

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """The browser of a spider that was written for scrapy-playwright may fail to start too."""
        if not isinstance(exception, BrowserError):
            return None
        self._stop(exception)
        return attempt.postpone(request) if (attempt := attempt_of(request)) else None

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        config = self.services.config
        if config.rendering == "never" or request.callback is NO_CALLBACK or response.status not in (200, 203):
            return response
        attempt = attempt_of(request)
        if RENDERED in response.flags or (attempt and attempt.lease.sitemap_level):
            return response
        try:
            before = self.services.analyses[response] = await analyze_anywhere(response, config)
            if not before.html:  # to run a challenge's script would be to solve it
                return response
            record = await self._earlier_record(attempt)
            earlier = record if record and record.engine == "browser" else None
            must = config.rendering == "always" or config.steps or earlier
            if not (must or before.render.needed):
                return response
            if (
                not must
                and record
                and record.outcome == "ok"
                and not record.render.needed
                and _lacks_only_a_part(before)
            ):
                # To render now what was stored unrendered would show a change that the site never made.
                self.services.analyses[response] = replace(before, render=Render(False, _unpressed(before)))
                return response
            async with self._slots:
                if attempt and self.services.stop_reason:
                    return attempt.postpone(request)
                if not must and await self._spares(response, before):
                    return response
                return await self._render(request, response, before, earlier)
        except BrowserError as error:
            self._stop(error)
            if attempt:
                return attempt.postpone(request)
            raise
        except FetchError as error:
            return self._retry(request, response, error)

    async def _earlier_record(self, attempt: Attempt | None) -> Page | None:
        """For a recheck, the record that it will be compared with."""
        if not (attempt and attempt.lease.resource and self.services.crawl):
            return None
        known = await self.services.crawl.store.lookup(attempt.lease.key)
        return known.page if known else None

    async def _spares(self, response: Response, before: Analysis) -> bool:
        reasons = _signs(before)
        counts, renders = (await self._statistics.of(response.url, reasons)).next_page()
        if counts.is_futile:
            await self._statistics.put(response.url, reasons, counts)
        if not renders:
            self.services.count("render/spared")
            why = f"the last {counts.idle:,} renders of such pages at {url_pattern(response.url)} {SPARED}"
            self.services.analyses[response] = replace(before, render=Render(False, [*before.render.reasons, why]))
        return not renders

    async def _render(self, request: Request, response: Response, before: Analysis, earlier: Page | None) -> Response:
        config, browsing, attempt = self.services.config, Browsing(self.services, request), attempt_of(request)
        self.services.count("render/pages")
        is_recheck = isinstance(request, ProbeRequest) or bool(attempt and attempt.lease.resource)
        job = browsing.page_job(response, fresh=is_recheck)
        rendered = await self._renderer.get().render(job)
        if (job.steps or job.expand_limit) and not rendered.interacted:
            raise RenderError("the renderer that is set up can do neither --steps nor --expand")
        result = _rendered_response(response, without_secrets(rendered.html, browsing.secrets), config.max_body_bytes)
        after = await analyze_anywhere(result, config)
        if not (html := after.html):  # a challenge: whatever it has earned by running is left behind
            return result
        await browsing.keep(rendered.cookies)
        target = rendered.navigation and _target(rendered.navigation)
        if target and html.is_slight:
            await self._learn(response, before, gained=True)
            return _redirect(request, response, target)
        if others := list(filter(None, [target, *map(_target, rendered.links)])):
            after = replace(after, links=list(dict.fromkeys([*after.links, *others])))
        gained = has_gained(before, after)
        if failure := failure_of(response.url, after, rendered.troubles, gained=gained):
            raise failure
        reasons = [*(_signs(before) or [ASKED_FOR]), *(f"{name} {NEVER_MATCHED}" for name in after.missing)]
        reasons += rendered.shortfalls if config.expand else _unpressed(after)
        if html.has_script and html.is_blank:
            if earlier and STAYED_BLANK not in earlier.render.reasons:
                raise RenderError(f"{STAYED_BLANK}, though it had content before", retryable=True)
            reasons.append(STAYED_BLANK)
        await self._learn(response, before, gained=gained)
        self.services.analyses[result] = replace(
            after, render=Render(before.render.needed, reasons), screenshot=_picture(rendered)
        )
        return result

    async def _learn(self, response: Response, before: Analysis, *, gained: bool) -> None:
        if reasons := _signs(before):
            counts = await self._statistics.of(response.url, reasons)
            await self._statistics.put(response.url, reasons, counts.after(gained=gained))

    def _retry(self, request: Request, response: Response, error: FetchError) -> Request:
        """Scrapy shows no middleware an error that was raised over a response, so the retry middleware cannot."""
        retries = retries_of(request)
        if not (attempt := attempt_of(request)):
            raise error
        if not error.retryable or retries >= self.services.config.retries or request.meta.get("dont_retry"):
            page_lifecycle.fetch(attempt, response)
            attempt.fail(error)
            raise error
        self.services.log(logging.INFO, f"{request.url}: {error}; trying again", request.url, retries)
        return attempt.postpone(request, backoff(retries, random.random()), retry=True)


def _picture(rendered: Rendered) -> str | None:
    return f"data:image/png;base64,{b64encode(rendered.screenshot).decode()}" if rendered.screenshot else None
