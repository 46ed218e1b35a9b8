"""Answering for a page's documents. The browser requests none itself, so no navigation gets past the crawl's rules."""

from __future__ import annotations

from base64 import b64decode, b64encode
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.cookies import BrowserJar
from syndscrapy.browser.protocol import Frame, Navigation, RenderJob
from syndscrapy.errors import FetchError
from syndscrapy.policy.domains import site_of
from syndscrapy.policy.expansion import request_acts
from syndscrapy.policy.urls import origin_of

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

MAX_FRAMES = 20
#: The documents, redirects included, that one page's steps may load.
MAX_NAVIGATIONS = 100
_MEDIA = ("Image", "Media", "Font")
#: These describe the transfer, or have been acted on already.
_SPENT = {"content-encoding", "content-length", "transfer-encoding", "content-disposition"}
#: What the crawler cannot know of a request that the browser has made up.
_BROWSERS_OWN = ("content-type", "origin", "referer")


def _entries(headers: list[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers]


class Interceptor:
    """The handler of a page's document requests, which answers them with what the crawler fetched."""

    def __init__(self, session: CDPSession, job: RenderJob, jar: BrowserJar, *, loads_media: bool) -> None:
        self.main_frame: str | None = None
        #: The page has tried to leave; and where to, unless by a form.
        self.left = False
        self.navigation: str | None = None
        self.frames_loading = 0
        #: While set, the page may go where it likes; `refusal` is why it could not.
        self.follows = False
        self.refusal: FetchError | None = None
        #: While set, a script's request that would change something is refused.
        self.only_reads = False
        self.refused_action: str | None = None
        self.is_navigating = False
        self._session = session
        self._job = job
        self._jar = jar
        self._refused = ("Ping",) if loads_media else ("Ping", *_MEDIA)
        self._frames = self._navigations = 0

    async def start(self) -> None:
        patterns = [{"resourceType": kind} for kind in ("Document", "XHR", "Fetch", "Other", *self._refused)]
        patterns += [{"urlPattern": f"{origin}/*"} for origin in self._job.headers]
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable", {"patterns": patterns})

    def take_navigation(self) -> str | None:
        """Where the page has tried to go. From now on it counts as having stayed."""
        navigation, self.navigation, self.left = self.navigation, None, False
        return navigation

    async def _paused(self, event: dict[str, Any]) -> None:
        command, parameters = await self._decide(event)
        with suppress(Exception):  # the page, or the whole browser, may have gone
            await self._session.send(command, {"requestId": event["requestId"], **parameters})

    async def _decide(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        request, kind = event["request"], event["resourceType"]
        is_followed = self.follows and kind == "Document" and event["frameId"] == self.main_frame
        fetch = self._follow if is_followed else partial(self._document, event["frameId"])
        if kind == "Document" and (frame := await fetch(request)):
            await self._jar.lend(request["url"])
            spent = _SPENT if is_followed else {*_SPENT, "set-cookie"}  # the others' cookies are in the jar already
            headers = _entries([header for header in frame.headers if header[0].lower() not in spent])
            answer = {"responseHeaders": headers, "body": b64encode(frame.body).decode()}
            return "Fetch.fulfillRequest", {"responseCode": frame.status, "responsePhrase": "-", **answer}
        is_guess = any(name.lower() in ("purpose", "sec-purpose") for name in request["headers"])  # of the next page
        acts = self.only_reads and kind in ("XHR", "Fetch") and self._acts(request["method"], request["url"])
        if kind == "Document" or kind in self._refused or is_guess or acts:
            return "Fetch.failRequest", {"errorReason": "Aborted"}  # which, unlike the others, shows no error page
        await self._jar.lend(request["url"])
        if not (added := self._job.headers.get(origin_of(request["url"]))):
            return "Fetch.continueRequest", {}
        own = {name.title(): value for name, value in request["headers"].items()}
        return "Fetch.continueRequest", {"headers": _entries(list({**added, **own}.items()))}

    def _acts(self, method: str, url: str) -> bool:
        acts = request_acts(method, url)
        if acts and site_of(url) == site_of(self._job.url):  # and so not some other site's statistics
            self.refused_action = f"{method} {url[:200]}"
        return acts

    async def _follow(self, request: dict[str, Any]) -> Frame | None:
        self._navigations += 1
        self.frames_loading += 1
        self.is_navigating = True
        try:
            if not self._job.navigate or self._navigations > MAX_NAVIGATIONS:
                raise FetchError(f"the steps of a page load at most {MAX_NAVIGATIONS} documents")
            headers = {name: value for name, value in request["headers"].items() if name.lower() in _BROWSERS_OWN}
            if cookies := await self._jar.header_for(request["url"]):
                headers["Cookie"] = cookies
            body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
            return await self._job.navigate(Navigation(request["method"], request["url"], headers, body))
        except FetchError as error:
            self.refusal = error
            return None
        finally:
            self.frames_loading -= 1
            self.is_navigating = False

    async def _document(self, frame_id: str, request: dict[str, Any]) -> Frame | None:
        if self.main_frame is None:
            self.main_frame = frame_id
            return self._job.document
        is_read = request["method"] == "GET"
        if frame_id == self.main_frame:
            self.left = True
            if is_read:
                self.navigation = self.navigation or request["url"] + request.get("urlFragment", "")
            return None
        self._frames += 1
        if not is_read or self._frames > MAX_FRAMES:
            return None
        self.frames_loading += 1
        try:
            return await self._job.fetch_frame(request["url"])
        finally:
            self.frames_loading -= 1
