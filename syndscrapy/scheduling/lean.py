"""Lighter stand-ins for parts of Scrapy, for a crawler in which no code of a user's runs."""

import logging
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.signalmanager import SignalManager
from scrapy.statscollectors import StatsCollector

_scrapys_log = logging.getLogger("scrapy")


class Signals(SignalManager):
    """Scrapy sends a dozen signals for each page, and searches for receivers each time. Most have none."""

    def __init__(self, sender: Any) -> None:
        super().__init__(sender)
        self._heard: set[object] = set()

    def connect(self, receiver: Any, signal: Any, **kwargs: Any) -> None:
        self._heard.add(signal)
        super().connect(receiver, signal, **kwargs)

    def send_catch_log(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return super().send_catch_log(signal, **kwargs) if signal in self._heard else []

    async def send_catch_log_async(self, signal: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return await super().send_catch_log_async(signal, **kwargs) if signal in self._heard else []


class Formatter(LogFormatter):
    """Prepares the debug lines of each page only if they will be shown."""

    def crawled(self, request: Request, response: Response, spider: Spider) -> LogFormatterResult | None:  # type: ignore[override]
        return super().crawled(request, response, spider) if _scrapys_log.isEnabledFor(logging.DEBUG) else None

    def scraped(self, item: Any, response: Any, spider: Spider) -> LogFormatterResult | None:  # type: ignore[override]
        return super().scraped(item, response, spider) if _scrapys_log.isEnabledFor(logging.DEBUG) else None


class Statistics(StatsCollector):
    """Scrapy's own looks at every call for an outdated argument, which we never pass."""

    __getattribute__ = object.__getattribute__
