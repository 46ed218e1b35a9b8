"""Looking at the page that a tab shows, and waiting for it to finish."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.interception import Interceptor
from syndscrapy.browser.traffic import Traffic
from syndscrapy.errors import RenderError
from syndscrapy.extract.codings import too_large
from syndscrapy.extract.html.render import ROOTS, is_placeholder
from syndscrapy.policy.waiting import PageState, Wait
from syndscrapy.settings.config import CrawlConfig

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

POLL_SECONDS = 0.1
#: How often a reading is begun again because a step has replaced the document under it.
REREADS = 10


@cache
def script(name: str) -> str:
    return files("syndscrapy.browser").joinpath(name).read_text(encoding="utf-8")


class View:
    """The page as it is seen from an isolated world, where its own scripts cannot interfere.

    Speaks the DevTools protocol, as Playwright's own `evaluate` counts as a user's gesture.
    """

    def __init__(
        self, session: CDPSession, url: str, config: CrawlConfig, interceptor: Interceptor, traffic: Traffic
    ) -> None:
        self._send = session.send
        self._url = url
        self._config = config
        self._interceptor = interceptor
        self._traffic = traffic
        self._world: int | None = None

    async def evaluate(self, expression: str) -> Any:
        for _ in range(REREADS if self._interceptor.follows else 0):
            try:
                return await self._evaluate(expression)
            except Exception:
                self._world = None
                await asyncio.sleep(POLL_SECONDS)
        return await self._evaluate(expression)

    async def _evaluate(self, expression: str) -> Any:
        if self._world is None:
            world = await self._send("Page.createIsolatedWorld", {"frameId": self._interceptor.main_frame})
            self._world, expression = world["executionContextId"], f"{script('reader.js')}\n{expression}"
        parameters = {"expression": expression, "contextId": self._world, "returnByValue": True, "awaitPromise": True}
        answer = await self._send("Runtime.evaluate", parameters)
        if "exceptionDetails" in answer:
            raise RenderError(f"the rendered page cannot be read: {answer['result'].get('description', '')[:80]!r}")
        return answer["result"].get("value")

    async def look(self) -> dict[str, Any]:
        return dict(await self.evaluate(f"look({json.dumps(ROOTS)})"))

    async def source(self) -> str:
        limit = self._config.max_body_bytes
        if (html := await self.evaluate(f"source({json.dumps(self._url)}, {limit})")) is None:
            raise too_large(limit)
        return str(html)

    async def settle(self, is_complete: Callable[[str], bool] | None = None, *, touched: bool = False) -> bool:
        """Returns whether the page was still blank when the waiting ended. A `touched` page may be about to change."""
        wait = Wait(time.monotonic(), self._config.timeout, insists=bool(is_complete and self._config.wait_for))
        complete, is_first = not is_complete, True
        while not self._interceptor.left:
            seen = await self.look()
            if is_complete and not complete and (seen["mutated"] or is_first):
                complete = is_complete(await self.source())
            state = PageState(
                digest=seen["digest"],
                parsed=seen["parsed"],
                scripted=seen["scripted"] or touched,
                blank=seen["hollow"] or is_placeholder(seen["start"]),
                complete=complete,
                loading=bool(self._traffic.pending or self._interceptor.frames_loading),
                last_answer=self._traffic.last_activity,
            )
            if wait.is_over(state, time.monotonic()):
                return state.blank
            is_first = False
            await asyncio.sleep(POLL_SECONDS)
        return False
