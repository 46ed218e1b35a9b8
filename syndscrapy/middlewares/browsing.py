"""The crawl's network, as it is lent to a renderer for one page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.http import Response, TextResponse
from scrapy.http.request import NO_CALLBACK

from syndscrapy.browser.loading import RunRenderer
from syndscrapy.browser.protocol import Frame, Navigation, RenderJob, Stream
from syndscrapy.core.requests import OwnRequest
from syndscrapy.core.responses import challenge_in, header_list, header_text
from syndscrapy.core.services import Services
from syndscrapy.errors import FetchError, StepError, UsageError
from syndscrapy.extract.fields.wanted import read_wanted
from syndscrapy.extract.html.document import Document
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.cookies import Cookie, domains_of
from syndscrapy.policy.media import HTML, media_type
from syndscrapy.policy.scope import Scope
from syndscrapy.policy.urls import WEB, hostname_of, origin_of
from syndscrapy.settings.secrets import is_reference, reveal, without_secrets
from syndscrapy.settings.steps import Step, read_steps
from syndscrapy.transport.streams import Streams

_INHERITED = ("proxy", "cookiejar", "dont_merge_cookies", "dont_obey_robotstxt")


def frame_of(response: Response) -> Frame:
    headers = header_list(response)
    if isinstance(response, TextResponse) and response.encoding == "utf-8":  # Chromium would not guess that
        media = (header_text(response, b"Content-Type") or "text/html").partition(";")[0]
        headers = [header for header in headers if header[0].lower() != "content-type"]
        headers.append(("Content-Type", f"{media}; charset=utf-8"))
    return Frame(response.status, headers, response.body)


class Browsing:
    """The crawl's network, cookies and headers, as a renderer may use them for one page."""

    def __init__(self, services: Services, request: Request) -> None:
        self._services = services
        self._request = request
        self._jars = Hosts.of(services).jars if services.crawler.settings.getbool("COOKIES_ENABLED") else None
        #: What the steps have taken from the environment.
        self.secrets: list[str] = []

    def job(self, response: Response, *, fresh: bool) -> RenderJob:
        config = self._services.config
        return RenderJob(
            url=response.url,
            document=frame_of(response),
            user_agent=self._sent("User-Agent") or config.user_agent,
            accept_language=self._sent("Accept-Language"),
            connect=self._connect,
            fetch_frame=self._fetch_frame,
            cookies_for=self._cookies_for,
            headers=self._users_headers(),
            is_complete=self._is_complete if config.wait_for or config.fields else None,
            fresh=fresh,
            navigate=self._navigate,
            storage=RunRenderer.of(self._services).storage.get(origin_of(response.url), {}),
        )

    def page_job(self, response: Response, *, fresh: bool) -> RenderJob:
        """With the steps and the expanding that the crawl asks for."""
        config = self._services.config
        steps = [self._revealed(number, step) for number, step in enumerate(read_steps(config.steps), 1)]
        return replace(self.job(response, fresh=fresh), steps=steps, expand_limit=config.expand * config.expand_limit)

    def _revealed(self, number: int, step: Step) -> Step:
        if not is_reference(step.text):
            return step
        crawl = self._services.crawl
        try:
            if crawl and crawl.seed_origins and origin_of(self._request.url) not in crawl.seed_origins:
                raise UsageError(f"{step.text} is typed only on the seeds' hosts")
            self.secrets.append(reveal(step.text))
        except UsageError as error:
            if step.optional:
                return Step("wait", 0)
            raise StepError(f"step {number} ({step}) failed: {error}") from None
        return replace(step, text=self.secrets[-1])

    def _sent(self, name: str) -> str:
        return (self._request.headers.get(name) or b"").decode(errors="replace")

    def _users_headers(self) -> dict[str, dict[str, str]]:
        """Those that the page's own request was trusted with."""
        crawl, origin = self._services.crawl, origin_of(self._request.url)
        given = (line.partition(":") for line in self._services.config.header)
        sent = {name.title(): value.strip() for name, _, value in given if value.strip() in self._sent(name)}
        sent |= {"Authorization": login} if (login := self._sent("Authorization")) else {}
        if not sent:
            return {}
        shared = {name: value for name, value in sent.items() if name not in ("Authorization", "Cookie")}
        others = crawl.seed_origins if crawl and shared and origin in crawl.seed_origins else ()
        return dict.fromkeys(others, shared) | {origin: sent}

    def _is_complete(self, html: str) -> bool:
        document = Document(html.encode(), self._request.url, "utf-8")
        return not read_wanted(document, self._services.config)[1]

    async def _connect(self, host: str, port: int) -> Stream:
        proxy = await Hosts.of(self._services).routes.of(self._request)
        return await self._services.shared(Streams).open(host, port, proxy)

    async def _fetch_frame(self, url: str) -> Frame | None:
        """A redirect goes back to the browser, and so comes here again."""
        services, crawl = self._services, self._services.crawl
        scope = crawl.scope if crawl and crawl.seed_origins else Scope(services.config, [self._request.url])
        if not url.startswith(WEB) or scope.refusal(url):
            return None
        try:
            response = await services.crawler.engine.download_async(self._inline(url))
            return None if challenge_in(response) else frame_of(response)
        except FetchError:
            return None

    def _inline(self, url: str, **arguments: Any) -> Request:
        request = OwnRequest.to(url, callback=NO_CALLBACK, **arguments)
        request.meta.update({key: value for key, value in self._request.meta.items() if key in _INHERITED})
        request.meta["dont_retry"] = True
        return request

    async def _navigate(self, navigation: Navigation) -> Frame:
        """Under the egress policy, robots.txt and the host's pace. The browser holds the cookies meanwhile."""
        method, url, headers, body = navigation
        shown = url.partition("?")[0][:200]
        if without_secrets(url, self.secrets) != url:
            raise FetchError(f"the form would put a secret into the URL of {shown}, where logs keep it")
        request = self._inline(url, method=method, headers=dict(headers), body=body)
        request.meta["dont_merge_cookies"] = True
        try:
            response = await self._services.crawler.engine.download_async(request)
        except FetchError as error:
            raise FetchError(f"it leads to {shown}: {error}") from None
        if challenge := challenge_in(response):
            raise FetchError(f"it leads to {shown}, where {challenge.message}")
        if response.status >= 400:
            raise FetchError(f"it leads to {shown}, which answers HTTP {response.status}")
        media = media_type(header_text(response, b"Content-Type"), response.body)
        if response.status == 200 and response.body and media not in HTML:
            raise FetchError(f"it leads to {shown}, which is no page but {media}")
        return frame_of(response)

    async def _cookies_for(self, url: str) -> Sequence[Cookie]:
        return await self._jars.get(self._request, url) if self._jars else ()

    async def keep(self, cookies: Sequence[Cookie]) -> None:
        """A jar tells ports apart, and a browser does not: a cookie of the page's host is filed under the page."""
        if not self._jars:
            return
        for cookie in cookies:
            is_pages = cookie.domain in domains_of(hostname_of(self._request.url))
            source = self._request.url if is_pages else f"https://{cookie.domain.lstrip('.')}/"
            await self._jars.set(self._request, [cookie], source)
