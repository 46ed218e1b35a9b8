"""Answering for a page's documents. The browser requests none itself, so no navigation gets past the crawl's rules."""

from __future__ import annotations

from base64 import b64encode
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.cookies import BrowserJar
from syndscrapy.browser.protocol import Frame, RenderJob
from syndscrapy.policy.urls import origin_of

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

MAX_FRAMES = 20
_MEDIA = ("Image", "Media", "Font")
#: These describe the transfer, or have been acted on already.
_SPENT = {"content-encoding", "content-length", "transfer-encoding", "content-disposition", "set-cookie"}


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
        self._session = session
        self._job = job
        self._jar = jar
        self._refused = ("Ping",) if loads_media else ("Ping", *_MEDIA)
        self._frames = 0

    async def start(self) -> None:
        patterns = [{"resourceType": kind} for kind in ("Document", "XHR", "Fetch", "Other", *self._refused)]
        patterns += [{"urlPattern": f"{origin}/*"} for origin in self._job.headers]
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable", {"patterns": patterns})

    async def _paused(self, event: dict[str, Any]) -> None:
        command, parameters = await self._decide(event)
        with suppress(Exception):  # the page, or the whole browser, may have gone
            await self._session.send(command, {"requestId": event["requestId"], **parameters})

    async def _decide(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        request, kind = event["request"], event["resourceType"]
        if kind == "Document" and (frame := await self._document(event["frameId"], request)):
            await self._jar.lend(request["url"])
            headers = _entries([header for header in frame.headers if header[0].lower() not in _SPENT])
            answer = {"responseHeaders": headers, "body": b64encode(frame.body).decode()}
            return "Fetch.fulfillRequest", {"responseCode": frame.status, "responsePhrase": "-", **answer}
        is_guess = any(name.lower() in ("purpose", "sec-purpose") for name in request["headers"])  # of the next page
        if kind == "Document" or kind in self._refused or is_guess:
            return "Fetch.failRequest", {"errorReason": "Aborted"}  # which, unlike the others, shows no error page
        await self._jar.lend(request["url"])
        if not (added := self._job.headers.get(origin_of(request["url"]))):
            return "Fetch.continueRequest", {}
        own = {name.title(): value for name, value in request["headers"].items()}
        return "Fetch.continueRequest", {"headers": _entries(list({**added, **own}.items()))}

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
