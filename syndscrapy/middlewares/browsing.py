"""The crawl's network, as it is lent to a renderer for one page."""

from collections.abc import Sequence

from scrapy import Request
from scrapy.http import Response, TextResponse
from scrapy.http.request import NO_CALLBACK

from syndscrapy.browser.protocol import Frame, RenderJob, Stream
from syndscrapy.core.requests import OwnRequest
from syndscrapy.core.responses import challenge_in, header_list, header_text
from syndscrapy.core.services import Services
from syndscrapy.errors import FetchError
from syndscrapy.extract.fields.wanted import read_wanted
from syndscrapy.extract.html.document import Document
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.cookies import Cookie, domains_of
from syndscrapy.policy.scope import Scope
from syndscrapy.policy.urls import WEB, hostname_of, origin_of
from syndscrapy.transport.streams import Streams

_INHERITED = ("proxy", "cookiejar", "dont_merge_cookies")


def _frame_of(response: Response) -> Frame:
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

    def job(self, response: Response, *, fresh: bool) -> RenderJob:
        config = self._services.config
        return RenderJob(
            url=response.url,
            document=_frame_of(response),
            user_agent=self._sent("User-Agent") or config.user_agent,
            accept_language=self._sent("Accept-Language"),
            connect=self._connect,
            fetch_frame=self._fetch_frame,
            cookies_for=self._cookies_for,
            headers=self._users_headers(),
            is_complete=self._is_complete if config.wait_for or config.fields else None,
            fresh=fresh,
        )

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
        request = OwnRequest.to(url, callback=NO_CALLBACK)
        request.meta.update({key: value for key, value in self._request.meta.items() if key in _INHERITED})
        request.meta["dont_retry"] = True
        try:
            response = await services.crawler.engine.download_async(request)
            return None if challenge_in(response) else _frame_of(response)
        except FetchError:
            return None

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
