"""Bounding the time that a page takes. One that spins or has crashed answers no command, so that is done outside it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any, TypeVar

from syndscrapy.core.failures import TimedOutError
from syndscrapy.errors import RenderError

if TYPE_CHECKING:
    from playwright.async_api import Page

Result = TypeVar("Result")


class Deadline:
    """The time left for a page's present activity, such as loading or one step."""

    def __init__(self, seconds: float, *, remedy: str = "--timeout") -> None:
        self._seconds = seconds
        self._remedy = remedy
        self.renew("its scripts")

    def renew(self, activity: str, extra: float = 0) -> None:
        self._activity = activity
        self._ends = time.monotonic() + self._seconds + extra

    async def enforce(self, page: Page, work: Awaitable[Result], *, stays_open: bool) -> Result:
        """The result of `work`, unless the time runs out or the page crashes, or closes though it `stays_open`."""
        task = asyncio.ensure_future(work)
        events: list[Any] = ["crash", "close"] if stays_open else ["crash"]

        def give_up(_: object) -> None:
            task.cancel()

        for event in events:
            page.on(event, give_up)
        try:
            while not task.done() and (left := self._ends - time.monotonic()) > 0:
                await asyncio.wait([task], timeout=min(left, self._seconds))
        finally:
            is_late = task.cancel()
            for event in events:
                page.remove_listener(event, give_up)
        if is_late:
            late = f"{self._activity} did not finish within {self._seconds:g} s"
            raise TimedOutError(f"{late}; {self._remedy} allows longer")
        if task.cancelled():
            raise RenderError("the browser's tab crashed", retryable=True)
        return task.result()
