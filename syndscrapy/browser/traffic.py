"""The requests that a page's content may be waiting for, and those that failed."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING

from syndscrapy.browser.protocol import Trouble
from syndscrapy.browser.tunnel import Tunnel
from syndscrapy.policy.retry import is_retryable
from syndscrapy.policy.urls import WEB, hostname_of

if TYPE_CHECKING:
    from playwright.async_api import Page, Request, Response

MAX_TROUBLES = 50
_FEEDING = ("script", "xhr", "fetch", "stylesheet")
_TIMESTAMP = re.compile(r"\d{9,}|0\.\d{6,}")


class Traffic:
    def __init__(self, page: Page, tunnel: Tunnel) -> None:
        self.troubles: list[Trouble] = []
        self.pending: set[Request] = set()
        self.last_activity = time.monotonic()
        self._tunnel = tunnel
        self._answered: set[int] = set()
        page.on("request", self._started)
        page.on("response", self._responded)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._failed)
        page.on("pageerror", lambda error: self._note(Trouble(None, f"a script threw {error.message[:200]!r}")))

    def _identity(self, request: Request) -> int:
        return hash((_TIMESTAMP.sub("", request.url), request.post_data_buffer))

    def _started(self, request: Request) -> None:
        """Asking again for what has been answered is polling, which may never end."""
        if request.resource_type in _FEEDING and self._identity(request) not in self._answered:
            self.pending.add(request)

    def _responded(self, response: Response) -> None:
        if response.status >= 400 and response.request.resource_type in ("script", "xhr", "fetch"):
            self._note(Trouble(response.url, f"HTTP {response.status}", is_retryable(response.status)))

    def _ended(self, request: Request) -> None:
        if request in self.pending:
            self.pending.remove(request)
            self._answered.add(self._identity(request))
            self.last_activity = time.monotonic()

    def _failed(self, request: Request) -> None:
        self._ended(request)
        is_wanted = request.resource_type in ("script", "xhr", "fetch") and request.failure != "net::ERR_ABORTED"
        if is_wanted and request.url.startswith(WEB):
            cause = self._tunnel.failures.get(hostname_of(request.url))
            self._note(Trouble(request.url, str(cause or request.failure), cause.retryable if cause else True))

    def _note(self, trouble: Trouble) -> None:
        if len(self.troubles) < MAX_TROUBLES:
            self.troubles.append(trouble)
