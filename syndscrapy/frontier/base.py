"""The frontier contract: URLs are leased, never popped, and a lease ends only with a durable settlement."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from syndscrapy.records import Page, Redirect, Skip, State
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Capture, Note

LEASE_SECONDS = 60.0

#: A URL that was in flight at this many of its workers' deaths in a row is leased only to an otherwise idle worker.
CRASHES_TO_RUN_ALONE = 2
#: After this many it is not requested again.
CRASHES_TO_FAIL = 4


class Entry(NamedTuple):
    """A URL to remember. With a `skip` it is counted and explained, but not fetched."""

    key: bytes
    url: str
    skip: Skip | None = None
    priority: int = 0
    #: A spider's own request, as JSON. None for a link.
    request: str | None = None


class Item(NamedTuple):
    json: str
    #: For an item that may be produced again, as those of `Spider.start` are: one is kept for each key.
    key: bytes | None = None


@dataclass(frozen=True, slots=True)
class Lease:
    key: bytes
    #: Rises with each lease of the URL. With `key` it is the lease's token.
    fence: int
    url: str
    #: What to request now: `url`, or where its `redirects` have led.
    target: str
    redirects: list[Redirect]
    depth: int
    parent_url: str | None
    priority: int
    request: str | None
    retries: int
    crashes: int
    #: If `target` already has an `ok` record, that record's status: nothing is to be requested.
    duplicate_status: int | None


@dataclass(frozen=True, slots=True)
class Hop:
    """A redirect to follow."""

    url: str
    #: The target's dedupe key; None fetches it even if the crawl already has it.
    key: bytes | None
    redirects: list[Redirect]
    request: str | None = None


@dataclass(frozen=True, slots=True)
class Postponement:
    """The URL goes back to the frontier, and holds no slot while it waits there."""

    seconds: float = 0
    #: It counts as one of the URL's retries.
    retry: bool = False
    hop: Hop | None = None


@dataclass(frozen=True, slots=True)
class Settlement:
    lease: Lease
    fate: Capture | Skip | Postponement
    found: Sequence[Entry] = ()
    items: Sequence[Item] = ()
    notes: Sequence[Note] = ()
    #: If nothing was sent to the host, it gets its turn back.
    requested: bool = True


@dataclass(frozen=True, slots=True)
class Grant:
    state: State
    revision: int
    leases: list[Lease] = field(default_factory=list)
    #: Seconds until time alone makes more work available; None if it will not.
    wait: float | None = None
    #: Other workers hold leases, whose pages may yet bring more work.
    shared: bool = False


@dataclass(frozen=True, slots=True)
class HostOrder:
    """A change to how an origin's queue is served."""

    origin: str
    #: Its Crawl-delay. The longer of this and the crawl's delay applies, unless robots.txt is ignored.
    delay: float | None = None
    #: No lease for this many seconds.
    rest: float = 0
    #: No lease until a worker next joins.
    hold: bool = False
    reason: str | None = None


class Frontier(ABC):
    """One worker's view of one crawl. Any method may raise `StoreError`, and has then changed nothing.

    Each origin has a queue, and queues are served in turn, each within `delay` and `per_host_concurrency`. In a queue
    URLs already begun come first, then higher priorities, then older entries. A key enters once. A URL takes one unit
    of `max_pages` when it is first leased, and gives it back if it is skipped or was never requested. Its depth is
    that of the shortest path known, whatever the order in which pages were settled.
    """

    #: May be replaced at any time.
    config: CrawlConfig
    worker: str

    @abstractmethod
    async def add(self, entries: Sequence[Entry], items: Sequence[Item] = (), notes: Sequence[Note] = ()) -> None:
        """Store, together, what has no parent page: seeds, and the output of `Spider.start`."""

    @abstractmethod
    def knows(self, key: bytes) -> bool:
        """True only if the key is stored. It answers from memory, so False proves nothing."""

    @abstractmethod
    async def lease(self, limit: int) -> Grant:
        """Take up to `limit` URLs that may be requested now. An inactive crawl gives none.

        Of URLs that redirect to one page, only one fetches it; the others come back with a `duplicate_status`.
        """

    @abstractmethod
    async def renew(self) -> None:
        """Extend all of this worker's leases to `LEASE_SECONDS` from now."""

    @abstractmethod
    async def settle(self, settlements: Sequence[Settlement]) -> list[Page | None]:
        """End leases, storing each one's page, links and items together. A stale token changes nothing.

        For each, returns the page as it was stored, or None.
        """

    @abstractmethod
    async def adjust(self, orders: Sequence[HostOrder]) -> None: ...

    @abstractmethod
    async def reconsider(self, judge: Callable[[str], Skip | None]) -> None:
        """Decide afresh, after a change of scope or limits, which URLs not yet begun are skipped."""

    @abstractmethod
    async def retry_failed(self) -> int:
        """Queue again every URL whose record is a failure, at no cost to the budget, and return their number."""

    @abstractmethod
    async def finish(self) -> State:
        """If nothing within the budget is left, end an active crawl: as `failed` if no page is done."""

    @abstractmethod
    async def close(self) -> None:
        """Leave the crawl. Leases still held are free for others at once."""
