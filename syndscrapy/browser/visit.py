"""One page in one tab, from its first byte to the HTML that its scripts have made."""

from __future__ import annotations

import asyncio
import json
import time
from base64 import b64decode
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.cookies import BrowserJar
from syndscrapy.browser.interception import Interceptor
from syndscrapy.browser.protocol import Rendered, RenderJob, Trouble
from syndscrapy.browser.traffic import Traffic
from syndscrapy.browser.tunnel import Tunnel
from syndscrapy.errors import RenderError
from syndscrapy.extract.codings import too_large
from syndscrapy.extract.html.render import ROOTS, is_placeholder
from syndscrapy.policy.urls import origin_of
from syndscrapy.policy.waiting import PageState, Wait
from syndscrapy.settings.config import CrawlConfig

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

POLL_SECONDS = 0.1
_STORAGE = "local_storage,indexeddb,cache_storage,service_workers,file_systems"


@cache
def _reader() -> str:
    return files("syndscrapy.browser").joinpath("reader.js").read_text(encoding="utf-8")


class Visit:
    """The loading and reading of one page in one tab.

    Speaks the DevTools protocol, as Playwright's own `evaluate` counts as a user's gesture, and its `route` turns the
    cache off and misses redirects.
    """

    def __init__(self, page: Page, session: CDPSession, tunnel: Tunnel, job: RenderJob, config: CrawlConfig) -> None:
        self._page = page
        self._send = session.send
        self._job = job
        self._config = config
        self._traffic = Traffic(tunnel)
        self._jar = BrowserJar(session, job)
        self._interceptor = Interceptor(session, job, self._jar, loads_media=config.browser_media or config.screenshot)
        self._world = 0

    async def run(self) -> Rendered:
        with self._traffic.watching(self._page):
            return await self._run()

    async def _run(self) -> Rendered:
        await self._prepare()
        if problem := (await self._send("Page.navigate", {"url": self._job.url})).get("errorText"):
            raise RenderError(f"the browser would not show the page ({problem})")
        world = await self._send("Page.createIsolatedWorld", {"frameId": self._interceptor.main_frame})
        self._world = world["executionContextId"]
        await self._evaluate(_reader())
        is_blank = await self._settle()
        if not self._interceptor.left:
            await asyncio.sleep(self._config.wait_ms / 1000)
        html, picture = await self._source(), None
        if self._config.screenshot:
            picture = b64decode((await self._send("Page.captureScreenshot"))["data"])
        unanswered = [Trouble(request.url, "no answer in time", True) for request in self._traffic.pending if is_blank]
        return Rendered(
            html=html,
            navigation=self._interceptor.navigation,
            cookies=await self._jar.changes(),
            troubles=self._traffic.troubles + unanswered,
            screenshot=picture,
        )

    async def _prepare(self) -> None:
        """The page meets a new visitor, but for the crawl's cookies and the HTTP cache."""
        await asyncio.gather(
            self._interceptor.start(),
            self._send("Network.clearBrowserCookies"),
            self._send("Storage.clearDataForOrigin", {"origin": origin_of(self._job.url), "storageTypes": _STORAGE}),
        )

    async def _evaluate(self, expression: str) -> Any:
        parameters = {"expression": expression, "contextId": self._world, "returnByValue": True}
        answer = await self._send("Runtime.evaluate", parameters)
        if "exceptionDetails" in answer:
            raise RenderError(f"the rendered page cannot be read: {answer['result'].get('description', '')[:80]!r}")
        return answer["result"].get("value")

    async def _source(self) -> str:
        limit = self._config.max_body_bytes
        if (html := await self._evaluate(f"source({json.dumps(self._job.url)}, {limit})")) is None:
            raise too_large(limit)
        return str(html)

    async def _settle(self) -> bool:
        """Returns whether the page was still blank when the waiting ended."""
        wait = Wait(time.monotonic(), self._config.timeout, insists=bool(self._config.wait_for))
        is_complete, complete = self._job.is_complete, not self._job.is_complete
        while not self._interceptor.left:
            seen = await self._evaluate(f"look({json.dumps(ROOTS)})")
            if is_complete and not complete and seen["mutated"]:
                complete = is_complete(await self._source())
            look = PageState(
                digest=seen["digest"],
                parsed=seen["parsed"],
                scripted=seen["scripted"],
                blank=seen["hollow"] or is_placeholder(seen["start"]),
                complete=complete,
                loading=bool(self._traffic.pending or self._interceptor.frames_loading),
                last_answer=self._traffic.last_activity,
            )
            if wait.is_over(look, time.monotonic()):
                return look.blank
            await asyncio.sleep(POLL_SECONDS)
        return False
