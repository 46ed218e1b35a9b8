"""Reading a growing list to its end, by pressing "load more" and by scrolling."""

import asyncio
import json
import time

from syndscrapy.browser.deadline import Deadline
from syndscrapy.browser.interception import Interceptor
from syndscrapy.browser.traffic import Traffic
from syndscrapy.browser.view import POLL_SECONDS, View, script
from syndscrapy.errors import RenderError
from syndscrapy.policy.domains import site_of
from syndscrapy.policy.expansion import HINT, Button, list_buttons, refusal_to_press
from syndscrapy.policy.rendering import LIST_CUT_SHORT
from syndscrapy.policy.waiting import WAITING_SHARE
from syndscrapy.settings.config import CrawlConfig

#: How long a list is given to start growing: one that has a button or has grown before, and any other.
PATIENCE, FIRST_PATIENCE = 3.0, 1.0
#: Fewer links than this may vanish for other reasons than that a list drops its earlier items.
DROPPED_LINKS = 5


class Expansion:
    """The expanding of one page. Each round presses a button or else scrolls, and waits for the page to settle."""

    def __init__(
        self, url: str, view: View, interceptor: Interceptor, traffic: Traffic, deadline: Deadline, config: CrawlConfig
    ) -> None:
        self._url = url
        self._view = view
        self._interceptor = interceptor
        self._traffic = traffic
        self._deadline = deadline
        self._config = config
        #: The labels of buttons that were pressed in vain.
        self._spent: set[str] = set()
        self._refusals: dict[str, str] = {}
        #: Requests that were unanswered before a round began, as a long poll always is.
        self._held_open = set(traffic.pending)
        #: The links that the final HTML lacks, and the ways in which it is less than the whole list.
        self.links: list[str] = []
        self.shortfalls: list[str] = []

    async def run(self, limit: int) -> None:
        self._interceptor.only_reads = True
        await self._view.evaluate(f"{script('expander.js')}\nnull")
        if not await self._reaches_end(limit):
            self._fall_short(f"it was still growing after {limit:,} rounds, and --expand-limit allows more")
        for label, reason in list(self._refusals.items())[:1]:
            self._fall_short(f"{label!r} was not pressed, as {reason}")
        if request := self._interceptor.refused_action:
            self._fall_short(f"{request} was refused, as it may change something")
        dropped = await self._view.evaluate("expander.finish()")
        if len(dropped) >= DROPPED_LINKS:
            self._fall_short("it drops earlier items as it grows, so of those only the links are kept")
        self.links += dropped

    def _fall_short(self, cause: str) -> None:
        self.shortfalls.append(f"{LIST_CUT_SHORT}: {cause}")

    async def _reaches_end(self, limit: int) -> bool:
        has_grown = False
        for _ in range(limit):
            self._renew()
            self._traffic.expect_repeats()
            self._traffic.troubles.clear()
            self._held_open = set(self._traffic.pending)
            before, label = await self._size(), await self._press()
            is_at_end = not label and await self._view.evaluate("expander.scroll()")
            self._renew()
            if await self._grows(before, PATIENCE if label or has_grown else FIRST_PATIENCE):
                has_grown = True
                await asyncio.sleep(self._config.delay)
                continue
            if label or has_grown:
                self._check_requests()
            if label:
                self._spent.add(label)
            elif is_at_end:
                return True
        return False

    async def _press(self) -> str | None:
        """The label of the button that was pressed, if any."""
        buttons = [Button(**each) for each in await self._view.evaluate(f"expander.controls({json.dumps(HINT)})")]
        for button in list_buttons(buttons, self._url):
            if reason := refusal_to_press(button):
                self._refusals[button.label] = reason
            elif button.label not in self._spent:
                await self._view.evaluate(f"expander.press({buttons.index(button)})")
                return button.label
        return None

    async def _size(self) -> tuple[int, int]:
        """Counts of texts and links, which a clock or a ticker leaves alone."""
        return (await self._view.look())["texts"], await self._view.evaluate("expander.linkCount()")

    async def _exceeds(self, before: tuple[int, int]) -> bool:
        return any(now > earlier for now, earlier in zip(await self._size(), before, strict=True))

    async def _grows(self, before: tuple[int, int], patience: float) -> bool:
        started = time.monotonic()
        while not (self._interceptor.left or await self._exceeds(before)):
            if time.monotonic() - started > (self._config.timeout * WAITING_SHARE if self._awaited() else patience):
                break
            await asyncio.sleep(2 * POLL_SECONDS)
        self._renew()
        await self._view.settle(touched=True)
        self.links += filter(None, [self._interceptor.take_navigation()])  # the button was a link to the next page
        has_failed = any(trouble.passing for trouble in self._traffic.troubles)
        # An error message is a new text too.
        return await self._exceeds((before[0] + 3 * has_failed, before[1]))

    def _check_requests(self) -> None:
        """A list that a passing fault has cut short would look like a change, so its page fails and is retried."""
        for source, problem, passing in self._traffic.troubles:
            if passing and source and site_of(source) == site_of(self._url):
                raise RenderError(f"its list stopped growing at {source[:200]}: {problem}", retryable=True)
        for source in self._awaited()[:1]:
            self._fall_short(f"{source[:200]} did not answer in time")

    def _awaited(self) -> list[str]:
        """The requests to the page's own site that this round has caused, and that are unanswered."""
        urls = (request.url for request in self._traffic.pending - self._held_open)
        return [url for url in urls if site_of(url) == site_of(self._url)]

    def _renew(self) -> None:
        self._deadline.renew("--expand", PATIENCE + self._config.delay)
