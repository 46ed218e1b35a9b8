"""The requests that a page's content may be waiting for, and those that failed."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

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
    """A tracker of one page's pending and failed requests."""

    def __init__(self, tunnel: Tunnel) -> None:
        self.troubles: list[Trouble] = []
        self.pending: set[Request] = set()
        self.last_activity = time.monotonic()
        self._tunnel = tunnel
        self._answered: set[int] = set()

    @contextmanager
    def watching(self, page: Page) -> Iterator[None]:
        listeners: dict[Any, Any] = {
            "request": self._started,
            "response": self._responded,
            "requestfinished": self._ended,
            "requestfailed": self._failed,
            "pageerror": lambda error: self._note(Trouble(None, f"a script threw {error.message[:200]!r}")),
        }
        for event, listener in listeners.items():
            page.on(event, listener)
        try:
            yield
        finally:
            for event, listener in listeners.items():
                page.remove_listener(event, listener)

    def expect_repeats(self) -> None:
        """A click may ask again for what was answered before, and that is no polling."""
        self._answered.clear()

    def _identity(self, request: Request) -> int:
        return hash((_TIMESTAMP.sub("", request.url), request.post_data_buffer))

    def _started(self, request: Request) -> None:
        """Asking again for what has been answered is polling, which may never end."""
        if request.resource_type in _FEEDING and self._identity(request) not in self._answered:
            self.pending.add(request)

    def _responded(self, response: Response) -> None:
        if (
            response.status >= 400
            and response.request in self.pending
            and response.request.resource_type != "stylesheet"
        ):
            self._note(Trouble(response.url, f"HTTP {response.status}", is_retryable(response.status)))

    def _ended(self, request: Request) -> None:
        if request in self.pending:
            self.pending.remove(request)
            self._answered.add(self._identity(request))
            self.last_activity = time.monotonic()

    def _failed(self, request: Request) -> None:
        is_wanted = request in self.pending and request.resource_type != "stylesheet"
        self._ended(request)
        if is_wanted and request.failure != "net::ERR_ABORTED" and request.url.startswith(WEB):
            cause = self._tunnel.failures.get(hostname_of(request.url))
            self._note(Trouble(request.url, str(cause or request.failure), cause.retryable if cause else True))

    def _note(self, trouble: Trouble) -> None:
        if len(self.troubles) < MAX_TROUBLES:
            self.troubles.append(trouble)
