"""`Services`: what the components of one crawler share."""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from syndscrapy.core.analysis import Analysis
from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.crawl import Crawl
from syndscrapy.core.options import crawler_options
from syndscrapy.core.supplied import read_supplied
from syndscrapy.frontier.base import HostOrder
from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.policy.urls import host_of
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Note
from syndscrapy.store.notes import NoteKind

logger = logging.getLogger("syndscrapy")
logger.addHandler(logging.NullHandler())

Value = TypeVar("Value")


class Services:
    """The crawl, its options and the state of the run, built once for a crawler.

    Without the scheduler there is no `crawl`, and a component works from the crawler's settings alone.
    """

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.crawl: Crawl | None = None
        #: Why the run is to end early, and the error behind that, if any.
        self.stop_reason: str | None = None
        self.failure: Exception | None = None
        #: Its requests in flight were dropped, so their errors are not their pages' fault.
        self.is_aborted = False
        #: Written by the lease manager before it settles or leases anything more.
        self.orders: list[HostOrder] = []
        self.notes: dict[tuple[str, str], Note] = {}
        #: Each origin's Crawl-delay, where it has one.
        self.crawl_delays: dict[str, float] = {}
        #: False where no feed or pipeline of a user's can see page records, which then need no extras.
        self.has_item_readers = True
        #: How many leases a daily budget can pay for now.
        self.ration: Callable[[], int] | None = None
        #: Made by the render middleware, for the spider to take.
        self.analyses: WeakKeyDictionary[Response, Analysis] = WeakKeyDictionary()
        self._shared: dict[Callable[..., Any], Any] = {}
        self._derived: dict[Callable[..., Any], tuple[CrawlConfig, Any]] = {}

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        services: Self = vars(crawler).get("_syndscrapy") or vars(crawler).setdefault("_syndscrapy", cls(crawler))
        return services

    def shared(self, build: Callable[[Self], Value]) -> Value:
        """The crawler's one instance of a class from a higher layer, for that class's own `of`."""
        if build not in self._shared:
            self._shared[build] = build(self)
        value: Value = self._shared[build]
        return value

    def derived(self, build: Callable[[CrawlConfig], Value]) -> Value:
        """A value made from the options, and made again whenever they change."""
        config, kept = self.config, self._derived.get(build)
        if not kept or kept[0] is not config:
            kept = self._derived[build] = config, build(config)
        value: Value = kept[1]
        return value

    @property
    def open_crawl(self) -> Crawl:
        """The crawl, for code that runs only under the scheduler."""
        assert self.crawl, "only syndscrapy's scheduler leases pages"
        return self.crawl

    @cached_property
    def _config_from_settings(self) -> CrawlConfig:
        return CrawlConfig(**crawler_options(self.crawler.settings))

    @property
    def config(self) -> CrawlConfig:
        return self.crawl.config if self.crawl else self._config_from_settings

    @property
    def egress(self) -> EgressPolicy:
        return self.derived(EgressPolicy)

    def order(self, order: HostOrder) -> None:
        if self.crawl:
            self.orders.append(order)

    def remember(self, note: Note) -> None:
        if self.crawl:
            self.notes[note.kind, note.name] = note

    async def recall(self, kind: NoteKind[Value], name: str) -> Value | None:
        if note := self.notes.get((kind.kind, name)):
            return kind.load(note.value)
        return await kind.get(self.crawl.store, name) if self.crawl else None

    async def supplied(self, kind: NoteKind[Value], name: str) -> Value | None:
        """Part of what the user's files held. Without a crawl to have stored it, they are read here."""
        if self.crawl:
            return await self.recall(kind, name)
        return next((kind.load(note.value) for note in self.derived(read_supplied) if note.name == name), None)

    def stop(self, reason: str, failure: Exception | None = None) -> None:
        """End the run once the requests in flight have finished."""
        self.stop_reason = self.stop_reason or reason
        self.failure = self.failure or failure

    def count(self, name: str, amount: int = 1) -> None:
        self.crawler.stats.inc_value(f"syndscrapy/{name}", amount)

    def log(self, level: int, message: str, url: str, retries: int = 0) -> None:
        if logger.isEnabledFor(level):
            crawl, worker = (self.crawl.id, self.crawl.frontier.worker) if self.crawl else ("-", "-")
            facts = {"crawl": crawl, "worker": worker, "host": host_of(url), "attempt": retries + 1}
            logger.log(
                level, "%s [%s]", message, " ".join(f"{name}={value}" for name, value in facts.items()), extra=facts
            )


def retries_of(request: Request) -> int:
    attempt = attempt_of(request)
    return attempt.lease.retries if attempt else int(request.meta.get("retry_times", 0))


class Component:
    """The base of syndscrapy's middlewares and pipelines."""

    def __init__(self, services: Services) -> None:
        self.services = services

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Services.of(crawler))
