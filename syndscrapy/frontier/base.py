"""The frontier contract: URLs are leased, never popped, and a lease ends only with a durable settlement."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from syndscrapy.records import Change, ChangeClass, Page, Redirect, Skip, State
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import LEASE_SECONDS, Capture, Note, Resource

#: A URL that was in flight at this many of its workers' deaths in a row is leased only to an otherwise idle worker.
CRASHES_TO_RUN_ALONE = 2
#: After this many it is not requested again.
CRASHES_TO_FAIL = 4

#: Priorities: of seeds and links, of pages that only a sitemap or feed names, of further sitemaps, and of likely traps.
LINKED, LISTED, SITEMAPS, LAST = 0, -1, -2, -3
#: Lower still: likely views of known pages, those linked with `nofollow`, and those of these in likely traps.
VIEW, NOFOLLOW_VIEW, NOFOLLOW_TRAP = -4, -5, -6
TRAP_PRIORITIES = (LAST, NOFOLLOW_TRAP)
#: The skip reasons that an undoubted entry undoes, if the skipped URL was doubted.
TRAP, ACTION, NOFOLLOW = UNDONE_BY_A_LINK = "trap", "action", "nofollow"

#: Each lease shortens a slowed origin's gap to this fraction, so its rate doubles again over some 35 requests.
RECOVERY = 0.98
#: A recovering gap ends below this, where it would only keep a queue from being leased from twice in one round.
SHORTEST_PACE = 0.01


class Entry(NamedTuple):
    """A URL to remember. With a `skip` it is counted and explained, but not fetched."""

    key: bytes
    url: str
    skip: Skip | None = None
    priority: int = 0
    #: A spider's own request, as JSON. None for a link.
    request: str | None = None
    #: It is known only from pages that may be a trap.
    doubted: bool = False
    #: For a sitemap or feed, 1 plus the number of indexes above it. These have no record, and cost no budget.
    sitemap_level: int = 0
    #: The date that a sitemap or feed gives for it.
    listed_date: str | None = None
    #: The link as its page has it, if parameters were dropped from that.
    written: str | None = None

    @property
    def is_link(self) -> bool:
        """Whether it is a link that is to be followed."""
        return not (self.skip or self.request or self.sitemap_level)


class Item(NamedTuple):
    """A spider's item, as JSON."""

    json: str
    #: For an item that may be produced again, as those of `Spider.start` are: one is kept for each key.
    key: bytes | None = None


@dataclass(frozen=True, slots=True)
class Lease:
    """One worker's right to fetch one URL, until it is settled or expires."""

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
    #: The least gap between its origin's requests at the time.
    gap: float = 0
    doubted: bool = False
    sitemap_level: int = 0
    listed_date: str | None = None
    #: It was found by a recheck, or through a URL that was.
    late: bool = False
    #: For a recheck, what is known so far.
    resource: Resource | None = None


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
    #: A new priority.
    priority: int | None = None


@dataclass(frozen=True, slots=True)
class NoRecord:
    """The URL is done, with no new record: it is a sitemap or feed, or a recheck that leaves the record standing."""

    #: Why a sitemap or feed was not read whole.
    problem: str | None = None


@dataclass(slots=True)
class Observation:
    """What a lease has taught monitoring."""

    resource: Resource
    #: None in the first pass.
    verdict: ChangeClass | None = None
    #: To be logged. If it is `NOTABLE`, an `ok` record that it replaces is kept as an earlier version.
    change: Change | None = None
    #: Where `change` was logged. Settling fills it in, unless the lease is stale.
    cursor: int | None = None


@dataclass(frozen=True, slots=True)
class Settlement:
    """The results of one lease, which are stored together."""

    lease: Lease
    #: A recheck is never skipped, and its `Capture` replaces the URL's record.
    result: Capture | NoRecord | Skip | Postponement
    found: Sequence[Entry] = ()
    items: Sequence[Item] = ()
    notes: Sequence[Note] = ()
    #: If nothing was sent to the host, it gets its turn back.
    requested: bool = True
    observation: Observation | None = None


@dataclass(frozen=True, slots=True)
class Grant:
    """The answer to a request for leases."""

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
    #: Slow down to this gap between leases, from which the origin then recovers by `RECOVERY`.
    pace: float = 0
    #: No lease until a worker next joins.
    hold: bool = False
    reason: str | None = None


class Frontier(ABC):
    """One worker's view of one crawl. Any method may raise `StoreError`, and has then changed nothing.

    Each origin has a queue, and queues are served in turn, each within `delay` and `per_host_concurrency`. In a queue
    URLs already begun come first, then higher priorities, then older entries. A key enters once. A URL takes one unit
    of `max_pages` when it is first leased, and gives it back if it is skipped or was never requested. Its depth is
    that of the shortest path known, whatever the order in which pages were settled.

    A link that is entered again gains from it: a higher priority, a new `listed_date`, and the end of doubt, which
    also undoes a `TRAP` skip. While there is a budget, a link below `LINKED` is not begun until its origin has no
    `LINKED` page in flight, whose links would outrank it.
    """

    #: May be replaced at any time.
    config: CrawlConfig
    worker: str
    lease_seconds: float = LEASE_SECONDS

    @abstractmethod
    async def add(self, entries: Sequence[Entry], items: Sequence[Item] = (), notes: Sequence[Note] = ()) -> None:
        """Store, together, what has no parent page: seeds, and the output of `Spider.start`."""

    @abstractmethod
    async def add_listed(self, lease: Lease, entries: Sequence[Entry], *, wake: bool = False) -> None:
        """Store part of what a leased sitemap or feed names, at depth 1. A crash has it added again, harmlessly.

        With `wake`, whatever is monitored and has got a new `listed_date` becomes due now.
        """

    @abstractmethod
    async def recheck(self, limit: int | None = None, *, force: bool = False) -> int:
        """Queue up to `limit` due resources, the longest due first, and return their number. `force` makes all due.

        Each starts over from its own URL, at no cost to the budget. Its record stands meanwhile.
        """

    @abstractmethod
    def knows(self, key: bytes) -> bool:
        """True only if the key is stored. It answers from memory, so False proves nothing."""

    @abstractmethod
    async def lease(self, limit: int) -> Grant:
        """Take up to `limit` URLs that may be requested now. Only an active or completed crawl gives any.

        Of URLs that redirect to one page, only one fetches it; the others come back with a `duplicate_status`.
        """

    @abstractmethod
    async def renew(self) -> None:
        """Extend all of this worker's leases to `lease_seconds` from now."""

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
    async def forget(self, judge: Callable[[str], Skip | None]) -> int:
        """Skip the links for which `judge` gives a reason, drop all that is stored of them, and count their records.

        They give their units of the budget back. A lease on one of them becomes stale.
        """

    @abstractmethod
    async def retry_failed(self) -> int:
        """Queue again every URL whose record is a failure, at no cost to the budget, and return their number.

        So are sitemaps and feeds with a problem. Pages that have had a good copy are left to monitoring.
        """

    @abstractmethod
    async def finish(self) -> State:
        """If nothing within the budget is left, end an active crawl: as `failed` if no page is done."""

    @abstractmethod
    async def close(self) -> None:
        """Leave the crawl. Leases still held are free for others at once."""
