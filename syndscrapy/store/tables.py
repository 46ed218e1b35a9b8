"""What the frontier's decisions read and write, so that they are made once for every back end."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from syndscrapy.records import Change
from syndscrapy.store.base import Capture, Note, Resource


class UrlRow(Protocol):
    """A row of `urls`, as schema.sql describes it. It is a snapshot, which later updates leave as it is."""

    def __getitem__(self, column: str, /) -> Any: ...


class NewUrl(NamedTuple):
    """The columns with which a URL enters `urls`."""

    key: bytes
    url: str
    request: str | None
    priority: int
    doubted: bool
    listing: int
    listed_date: str | None
    role: str
    late: bool
    depth: int
    parent: int | None
    stage: str
    queue: int | str | None
    reason: str | None
    detail: str | None


class Tables(ABC):
    """One crawl's tables, inside a write transaction that excludes all others of the crawl."""

    def preload(self, keys: Iterable[bytes]) -> None:  # noqa: B027
        """A hint that these are about to be looked up."""

    def unknown(self, keys: Sequence[bytes]) -> set[bytes]:
        """Some or all of the keys that have neither a row nor a claimant, so that these need no look-up."""
        return set()

    @abstractmethod
    def now(self) -> float: ...

    @abstractmethod
    def count(self, name: str) -> int: ...

    @abstractmethod
    def add_to_counter(self, name: str, amount: int) -> None: ...

    @abstractmethod
    def by_key(self, key: bytes) -> UrlRow | None: ...

    @abstractmethod
    def by_id(self, url_id: int) -> UrlRow: ...

    @abstractmethod
    def url_of(self, url_id: int | None) -> str | None:
        """Where the page was, after any redirects."""

    @abstractmethod
    def waiting_for(self, url_id: int) -> Sequence[UrlRow]: ...

    @abstractmethod
    def not_begun(self, after: int, limit: int) -> Sequence[UrlRow]:
        """Queued and skipped URLs, in order of ID."""

    @abstractmethod
    def due(self, moment: float, limit: int) -> Sequence[UrlRow]:
        """Take the resources that are longest due off the schedule, and return their URLs."""

    @abstractmethod
    def forget_failures(self, damaged: Sequence[int]) -> Sequence[UrlRow]:
        """Drop what is stored of `damaged` pages, never good ones and faulty listings, and return their URLs."""

    @abstractmethod
    def queue_for(self, origin: str) -> int | str: ...

    @abstractmethod
    def insert(self, urls: Sequence[NewUrl]) -> None: ...

    @abstractmethod
    def update(self, row: UrlRow, **columns: Any) -> None:
        """A change of `role` or `reason` must come with a `stage`."""

    @abstractmethod
    def claimant(self, key: bytes) -> UrlRow | None:
        """The URL whose redirects are fetching, or have fetched, this key."""

    @abstractmethod
    def claim(self, key: bytes, owner: int) -> None:
        """Does nothing if the key has a claimant."""

    @abstractmethod
    def release(self, key: bytes, owner: int) -> None: ...

    @abstractmethod
    def claims_of(self, owner: int) -> list[bytes]: ...

    @abstractmethod
    def record(self, url_id: int) -> str | None: ...

    @abstractmethod
    def rewrite_record(self, url_id: int, record: str) -> None: ...

    @abstractmethod
    def with_content(self, number: int) -> list[tuple[int, str]]:
        """The ID and record of each page that is stored under this content number."""

    @abstractmethod
    def content_of(self, url_id: int) -> int | None: ...

    @abstractmethod
    def rewrite_copy(self, url_id: int, record: str, number: int) -> None: ...

    @abstractmethod
    def all_urls(self, after: int, limit: int) -> Sequence[UrlRow]:
        """In order of ID."""

    @abstractmethod
    def erase(self, url_ids: Sequence[int]) -> None:
        """Drop all but the rows of these URLs: records, bodies, versions, items, resources and log entries."""

    @abstractmethod
    def insert_page(self, url_id: int, capture: Capture) -> None: ...

    @abstractmethod
    def replace_page(self, url_id: int, capture: Capture, *, keep_old: bool) -> None:
        """The old record's items go with it."""

    @abstractmethod
    def resource(self, url_id: int) -> str | None:
        """As JSON."""

    @abstractmethod
    def observe(self, url_id: int, resource: Resource, change: Change | None) -> int | None:
        """Gives the cursor at which `change` is logged."""

    @abstractmethod
    def wake(self, url_id: int) -> None:
        """Make its resource due, if it is scheduled."""

    @abstractmethod
    def insert_items(self, items: Sequence[tuple[str, bytes | None]], url_id: int | None) -> None: ...

    @abstractmethod
    def insert_notes(self, notes: Sequence[Note]) -> None: ...
