"""The store contract. Pages, links and items are written through the frontier, so that they commit together."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

from syndscrapy.errors import OptionError
from syndscrapy.records import Change, ChangeClass, Headers, Page, Skip, State, Stats
from syndscrapy.store.text_index import TextIndex

BATCH = 200
SHOWN_SEEDS = 10
#: How long a worker that is not heard from keeps its URLs.
LEASE_SECONDS = 60.0
#: A stored moment that is more seconds than this in the future came from a clock that was ahead.
CLOCK_TOLERANCE = 5.0


def check_crawl_id(crawl_id: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,119}", crawl_id):
        problem = "must be 1 to 120 letters, digits, '.', '_' or '-', and start with a letter or a digit"
        raise OptionError("crawl_id", f"{crawl_id[:140]!r} {problem}")
    return crawl_id


@dataclass(frozen=True)
class Manifest:
    """What a crawl is: its spider, seeds, options and state."""

    crawl_id: str
    spider: str
    #: Only the options that were given.
    options: dict[str, Any] = field(repr=False)
    state: State
    created_at: str
    #: Rises whenever options or scope change, which tells other workers to read them again.
    revision: int
    #: The first `SHOWN_SEEDS`.
    seeds: list[str]
    seed_count: int


@dataclass(frozen=True)
class Capture:
    """A page record, with the evidence that is stored beside it."""

    page: Page
    headers: Headers = field(default_factory=list)
    #: Stored under the page's `raw_sha256`.
    body: bytes | None = None
    encoding: str | None = None
    fingerprint_version: int | None = None
    #: The response's body was not read, as its type was not wanted.
    headers_only: bool = False
    #: Settling fills it in: the number of the page's content, negative for a copy.
    content_number: int | None = None


@dataclass(frozen=True, kw_only=True)
class Resource:
    """What monitoring knows of a page, sitemap or feed, apart from its record. Times are seconds since the epoch."""

    #: `absent` has never had a good copy.
    standing: Literal["present", "gone", "absent"]
    #: The last check could not tell.
    failing: bool = False
    #: How many in a row could not. It counts only while `failing` is set.
    failures: int = 1
    first_seen: float
    last_seen: float | None = None
    last_change: float | None = None
    checked_at: float
    checks: int = 0
    changes: int = 0
    #: Of the last good copy. The validators are good for `final_url` alone.
    final_url: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    raw_sha256: str | None = None
    semantic_sha256: str | None = None
    fingerprint_version: int | None = None
    #: What a sitemap or feed gave as its date at the last check.
    listed_date: str | None = None
    #: The scheduler's evidence of its change rate, and the share of a budget that follows from that.
    history: list[float] = field(default_factory=list)
    weight: float = 0
    interval: float
    next_at: float

    def checked_no_later_than(self, now: float) -> Self:
        """As it would be had the clock of its last check not been ahead."""
        return replace(
            self,
            first_seen=min(self.first_seen, now),
            last_seen=self.last_seen and min(self.last_seen, now),
            last_change=self.last_change and min(self.last_change, now),
            checked_at=min(self.checked_at, now),
            next_at=self.next_at - max(self.checked_at - now, 0),
        )


class Outlook(NamedTuple):
    """When a crawl's monitoring next has work, and the sum of its resources' weights."""

    #: When the next check is due; None if there is nothing to check.
    next_at: float | None
    total_weight: float


class Row(NamedTuple):
    """A page record or an item, as JSON. Cursors rise in the order of commits."""

    cursor: int
    json: str


class Note(NamedTuple):
    """A small fact that a component keeps with the crawl, such as a site's robots.txt."""

    kind: str
    name: str
    value: Any


@dataclass(frozen=True)
class KnownUrl:
    """All that a crawl knows of one URL."""

    url: str
    stage: Literal["queued", "in_flight", "done", "skipped"]
    depth: int
    parent_url: str | None
    retries: int
    skip: Skip | None
    #: Where its redirects have led so far.
    target: str | None
    page: Page | None
    #: Its date in a sitemap or feed.
    listed_date: str | None = None
    resource: Resource | None = None
    #: How many earlier versions are kept.
    versions: int = 0


@dataclass(frozen=True)
class PendingUrl:
    """A URL that has not been fetched. Without a `reason` for skipping it, it is queued."""

    cursor: int
    url: str
    reason: str | None
    detail: str | None
    parent_url: str | None
    #: A recheck has found it, and it is no likely view or trap.
    is_new: bool


@dataclass(frozen=True)
class Stall:
    """An origin with queued URLs that cannot be asked now."""

    origin: str
    reason: str
    #: When it may be asked again, in seconds since the epoch; None if that is up to the next resume.
    until: float | None


class Store(ABC):
    """One crawl. Any method may raise `StoreError`."""

    crawl_id: str

    @abstractmethod
    async def manifest(self) -> Manifest: ...

    @abstractmethod
    async def seeds(self) -> list[str]: ...

    @abstractmethod
    async def revise(self, options: Mapping[str, Any] | None = None) -> int:
        """Raise the revision and return it, replacing the options if any are given."""

    @abstractmethod
    async def set_state(self, state: State, only_from: Collection[State]) -> State:
        """Return the state afterwards. Cancelling turns all waiting URLs into skipped ones, and drops rechecks."""

    @abstractmethod
    async def is_running(self) -> bool:
        """Whether any worker has the crawl open, and is neither dead nor frozen."""

    @abstractmethod
    async def stats(self) -> Stats:
        """Exact, at a cost that does not grow with the crawl. A dead worker's URLs count as queued."""

    @abstractmethod
    async def stalls(self, patience: float) -> list[Stall]:
        """Origins that are on hold, or resting for more than `patience` seconds from now."""

    @abstractmethod
    async def pages(self, after: int = 0, limit: int = BATCH) -> list[Row]: ...

    @abstractmethod
    async def page_cursors(self) -> list[int]:
        """Those of all the page records, in no order. A record that replaces another has a new one."""

    @abstractmethod
    def text_index(self) -> TextIndex: ...

    @abstractmethod
    async def items(self, after: int = 0, limit: int = BATCH) -> list[Row]: ...

    @abstractmethod
    async def capture(self, cursor: int) -> Capture:
        """The page at `cursor` with its headers and body."""

    @abstractmethod
    async def version(self, key: bytes, back: int = 0) -> Capture | None:
        """A URL's record with its headers and body, or the one kept from `back` changes before it."""

    @abstractmethod
    async def changes(
        self, after: int = 0, limit: int = BATCH, classes: Collection[ChangeClass] | None = None
    ) -> list[Change]: ...

    @abstractmethod
    async def latest_changes(self, limit: int, classes: Collection[ChangeClass], before: int = 2**62) -> list[Change]:
        """The end of the log, or of its part below the cursor `before`, newest first."""

    @abstractmethod
    async def outlook(self) -> Outlook: ...

    @abstractmethod
    async def reschedule(self, moment: float) -> None:
        """Make everything that waits for a recheck due at this time."""

    @abstractmethod
    async def prune(self, keep: int) -> int:
        """Keep each URL's `keep` latest earlier versions, and return the number dropped.

        Bodies that nothing refers to any more go too, and so do all but each URL's `keep` latest log entries that are
        not `NOTABLE`.
        """

    @abstractmethod
    async def sitemap_problems(self, limit: int) -> dict[str, str]:
        """What is wrong with each sitemap or feed that was not read whole, by URL, oldest first."""

    @abstractmethod
    async def pending(
        self, after: int = 0, limit: int = BATCH, *, reason: str | None = None, only_skipped: bool = False
    ) -> list[PendingUrl]:
        """Pages that are skipped or not yet begun, in the order in which they were found."""

    @abstractmethod
    async def lookup(self, key: bytes, url: str | None = None) -> KnownUrl | None:
        """The URL whose redirects reached this key, or the one that has it.

        Else, slowly: a spider's own request to `url`, or a URL whose redirects passed through it or ended there.
        """

    @abstractmethod
    async def notes(self, kind: str, name: str | None = None) -> dict[str, Any]:
        """Values by name: all of one kind, or just one."""

    @abstractmethod
    async def put_notes(self, notes: Sequence[Note]) -> None: ...

    @abstractmethod
    async def change_note(self, kind: str, name: str, change: Callable[[Any], Any]) -> tuple[Any, Any]:
        """Atomically replace a note's value, which is None if there is none. Returns the old value and the new."""

    @abstractmethod
    def lock(self, name: str, *, is_temporary: bool = False) -> AbstractAsyncContextManager[bool]:
        """A job for one worker at a time. It never waits, and yields whether the caller has the lock.

        The job must be safe to do twice, since a holder that is not heard from loses the lock. A lock whose name
        will not be used again `is_temporary`, and leaves nothing behind.
        """

    @abstractmethod
    async def stamp(self) -> str:
        """The crawl's entry in `Catalog.stamps`, as it will stay after `close` if nothing more is written."""

    @abstractmethod
    async def close(self) -> None: ...

    async def batches(self, after: int = 0, *, items: bool = False) -> AsyncIterator[list[Row]]:
        """All pages, or all items, in flat memory."""
        while rows := await (self.items if items else self.pages)(after):
            after = rows[-1].cursor
            yield rows

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Catalog(ABC):
    """All the crawls kept in one place."""

    #: For people to read.
    label: Literal["local", "fleet"]
    #: Whether separate workers run the crawls that are submitted to it.
    has_workers: bool

    @abstractmethod
    async def create(self, crawl_id: str, spider: str, seeds: Sequence[str], options: Mapping[str, Any]) -> Store:
        """Create the crawl, atomically. If it exists, it is opened unchanged."""

    @abstractmethod
    async def open(self, crawl_id: str) -> Store:
        """Raises `UnknownCrawlError`."""

    @abstractmethod
    async def ids(self) -> list[str]: ...

    @abstractmethod
    async def delete(self, crawl_id: str) -> None: ...

    @abstractmethod
    async def stamps(self) -> dict[str, str]:
        """By crawl ID, a value that changes whenever the crawl is written to, or made anew. It is cheap to poll.

        It may also change for no reason, and need not change when a worker leaves or dies.
        """

    @abstractmethod
    async def check(self, wait: float = 0) -> None:
        """Raise `StoreError` unless a crawl could be stored now, or within `wait` seconds."""

    @abstractmethod
    async def summaries(self) -> dict[str, str]:
        """By crawl ID, what `keep_summaries` was given. It is a cache: anything may be missing, and nothing raises."""

    @abstractmethod
    async def keep_summaries(self, summaries: Mapping[str, str]) -> None:
        """Each replaces the last one of its crawl, and is deleted with the crawl."""

    def for_worker(self, lease_seconds: float) -> "Catalog":
        """The same crawls, through a catalog whose calls and stores wait out an outage."""
        return self

    def limit_patience(self, seconds: float) -> None:  # noqa: B027
        """Have calls give up on an outage that has lasted this long, including those that already wait."""

    def close(self) -> None:  # noqa: B027
        """Drop its connections. It connects again if it is used again."""
