"""One page in one tab, from its first byte to the HTML that its scripts, its steps and expanding have made."""

from __future__ import annotations

import asyncio
import json
from base64 import b64decode
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from syndscrapy.browser.cookies import BrowserJar
from syndscrapy.browser.deadline import Deadline
from syndscrapy.browser.expansion import Expansion
from syndscrapy.browser.interception import Interceptor
from syndscrapy.browser.protocol import Rendered, RenderJob, Trouble
from syndscrapy.browser.steps import perform
from syndscrapy.browser.traffic import Traffic
from syndscrapy.browser.tunnel import Tunnel
from syndscrapy.browser.view import View
from syndscrapy.errors import StepError
from syndscrapy.extract.html.render import FEW_VISIBLE_WORDS
from syndscrapy.policy.urls import origin_of
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.steps import Step

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

_STORAGE = "local_storage,indexeddb,cache_storage,service_workers,file_systems"
_READ_STORAGE = "({[location.origin]: {localStorage: {...localStorage}, sessionStorage: {...sessionStorage}}})"
_FILL_STORAGE = """(origin, stores) => {
  if (top !== self || location.origin !== origin || history.length > 2) return;
  for (const [name, items] of Object.entries(stores))
    for (const [key, value] of Object.entries(items)) self[name].setItem(key, value);
}"""


class Visit:
    """The loading and reading of one page in one tab."""

    def __init__(
        self, page: Page, session: CDPSession, tunnel: Tunnel, job: RenderJob, config: CrawlConfig, deadline: Deadline
    ) -> None:
        self._page = page
        self._send = session.send
        self._job = job
        self._config = config
        self._deadline = deadline
        self._traffic = Traffic(tunnel)
        self._jar = BrowserJar(session, job)
        self._interceptor = Interceptor(session, job, self._jar, loads_media=config.browser_media or config.screenshot)
        self._view = View(session, job.url, config, self._interceptor, self._traffic)
        self._links: list[str] = []
        self._shortfalls: list[str] = []
        self._steps_done = 0

    @asynccontextmanager
    async def prepared(self) -> AsyncIterator[None]:
        """The page meets a new visitor, but for the crawl's cookies, its sign-in and the HTTP cache."""
        origin = origin_of(self._job.url)
        await asyncio.gather(
            self._interceptor.start(),
            self._send("Network.clearBrowserCookies"),
            self._send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": _STORAGE}),
        )
        if self._job.storage:
            source = f"({_FILL_STORAGE})({json.dumps(origin)}, {json.dumps(self._job.storage)})"
            await self._send("Page.enable")
            await self._send("Page.addScriptToEvaluateOnNewDocument", {"source": source, "worldName": "sign-in"})
        self._interceptor.follows = self._job.next_steps is not None  # a sign-in page may pass on to another
        with self._traffic.watching(self._page):
            yield

    async def read(self) -> Rendered:
        job, view = self._job, self._view
        has_steps = bool(job.steps or job.next_steps)
        is_blank = await view.settle(None if has_steps else job.is_complete)
        if (has_steps or job.expand_limit) and await self._has_stayed():
            is_blank = await self._interact() if has_steps else is_blank
            if job.expand_limit:
                await self._expand()
        if not self._interceptor.left:
            self._deadline.renew("its scripts", self._config.wait_ms / 1000)
            await asyncio.sleep(self._config.wait_ms / 1000)
        html, picture = await view.source(), None
        if self._config.screenshot:
            picture = b64decode((await self._send("Page.captureScreenshot"))["data"])
        unanswered = [Trouble(request.url, "no answer in time", True) for request in self._traffic.pending if is_blank]
        storage: dict[str, Any] = await view.evaluate(_READ_STORAGE) if job.next_steps else {}
        return Rendered(
            html=html,
            navigation=self._interceptor.navigation,
            cookies=await self._jar.changes(),
            troubles=self._traffic.troubles + unanswered,
            screenshot=picture,
            interacted=True,
            links=self._links,
            shortfalls=self._shortfalls,
            storage=storage,
        )

    async def _has_stayed(self) -> bool:
        """False for a shell that only passes on to another page, whose turn for the steps will come."""
        interceptor = self._interceptor
        if interceptor.navigation and len((await self._view.look())["start"].split()) < FEW_VISIBLE_WORDS:
            return False
        self._links += filter(None, [interceptor.take_navigation()])
        return True

    async def _interact(self) -> bool:
        """Returns whether the page has ended blank."""
        job = self._job
        self._interceptor.follows = True
        await self._do(job.steps)
        while job.next_steps and (steps := job.next_steps(await self._view.source(), self._page.url)):
            await self._do(steps)
        self._deadline.renew("its scripts")
        is_blank = await self._view.settle(job.is_complete)
        self._interceptor.follows = False
        return is_blank

    async def _do(self, steps: Sequence[Step]) -> None:
        for step in steps:
            self._steps_done += 1
            name, timeout = f"step {self._steps_done} ({step})", self._config.timeout
            pause = step.target / 1000 if step.action == "wait" and isinstance(step.target, int) else 0
            self._deadline.renew(name, timeout + pause)
            self._traffic.expect_repeats()
            try:
                await perform(self._page, step, timeout)
                if step.action != "wait" and (step.action != "fill" or step is steps[-1]):
                    self._deadline.renew(name)
                    await self._view.settle(touched=True)
                self._check_navigation()
            except StepError as error:
                if not step.optional:
                    raise StepError(f"{name} failed: {error}", retryable=error.retryable) from None

    def _check_navigation(self) -> None:
        refusal, self._interceptor.refusal = self._interceptor.refusal, None
        if refusal:
            raise StepError(str(refusal))
        if self._interceptor.is_navigating:
            raise StepError("the page that it leads to did not come in time; --timeout allows longer")

    async def _expand(self) -> None:
        expansion = Expansion(self._job.url, self._view, self._interceptor, self._traffic, self._deadline, self._config)
        await expansion.run(self._job.expand_limit)
        self._links += expansion.links
        self._shortfalls += expansion.shortfalls
