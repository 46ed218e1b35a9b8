"""`Attempt`: what one lease has produced so far. None of it is durable until the lease is settled."""

import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.analysis import Analysis
from syndscrapy.errors import StoreError
from syndscrapy.frontier.base import Entry, Hop, Item, Lease, NoRecord, Observation, Postponement
from syndscrapy.records import Redirect
from syndscrapy.store.base import Capture, Note

Value = TypeVar("Value")


class Once(Generic[Value]):
    """An attribute that is None until it is set, and cannot be set again."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, holder: object, owner: type | None = None) -> Value | None:
        return holder.__dict__.get(self._name)

    def __set__(self, holder: object, value: Value) -> None:
        if holder.__dict__.setdefault(self._name, value) is not value:
            raise AttributeError(f"{type(holder).__name__}.{self._name} is set already")


@dataclass(eq=False, kw_only=True)
class Output:
    """The requests and items that are to be stored together."""

    found: list[Entry] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    #: Its requests that are in Scrapy's hands, or wait in memory because they cannot be stored.
    unfinished: int = 0
    #: Seeds the keys of its `dont_filter` requests, so that a replay gives the same ones.
    key: bytes
    unfiltered: int = 0


@dataclass(slots=True)
class Trace:
    """What the downloader middlewares note about a request on its way."""

    #: Whether the host's turn was used.
    requested: bool = False
    route: str = "direct"
    started: float = field(default_factory=time.monotonic)
    #: A redirect that was read and could not be followed, and where it led.
    last_hop: tuple[Redirect, str] | None = None


class Check(NamedTuple):
    """The result of comparing a page, sitemap or feed with what was known of it."""

    observation: Observation
    #: Set if the lease is to end with no new record.
    no_record: NoRecord | None = None
    #: Why it could not tell, if it failed.
    cause: str | None = None


@dataclass(eq=False)
class Attempt(Output):
    """One try at one leased URL. Each stage of `page_lifecycle` sets its own part, once."""

    lease: Lease
    #: The request that stands for the lease itself.
    request: Request | None = None
    trace: Trace = field(default_factory=Trace)

    # Fetch
    response = Once[Response]()
    error = Once[BaseException]()
    postponement = Once[Postponement]()
    # Analyze: one of these, unless the fetch or the analysis failed
    analysis = Once[Analysis]()
    is_as_before = Once[bool]()
    # Compare
    check = Once[Check]()
    # Record
    capture = Once[Capture]()
    # At any stage: the first exception in a user's code, and the first failure of the store
    spider_error = Once[str]()
    store_error = Once[StoreError]()

    def fail(self, error: BaseException) -> None:
        """The first error stands. The store's own is not the page's fault, so it is kept apart."""
        if isinstance(error, StoreError):
            self.store_error = self.store_error or error
        self.error = self.error or error

    def postpone(self, request: Request, seconds: float = 0, *, retry: bool = False, hop: Hop | None = None) -> Request:
        """A downloader middleware returns the result, which gives the lease back without calling the spider."""
        self.postponement = Postponement(seconds, retry, hop)
        return request


#: Set when a request is handed to Scrapy, and so inherited by its middlewares, callback and pipelines.
current_output: ContextVar[Output | None] = ContextVar("syndscrapy_output", default=None)


def current_attempt() -> Attempt | None:
    output = current_output.get()
    return output if isinstance(output, Attempt) and output.unfinished else None


def attempt_of(request: Request) -> Attempt | None:
    """None for a request with no lease of its own: one kept in memory, or made inline."""
    attempt = current_attempt()
    return attempt if attempt and attempt.request is request else None
