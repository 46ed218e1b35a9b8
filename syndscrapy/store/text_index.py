"""The contract of a crawl's full-text index. It is filled by those who search, so a crawl pays nothing for it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from syndscrapy.extract.codings import zstd

#: Of more matches than this, only so many are ranked, and as many again that have all the terms in their title.
MAX_RANKED = 10_000


class IndexEntry(NamedTuple):
    """A page to be indexed. Its terms are folded already, and hold no ASCII character but letters and digits."""

    #: The cursor of the page's record.
    cursor: int
    url: str
    title: str | None
    text: str
    title_terms: Sequence[str]
    text_terms: Sequence[str]


class IndexMatch(NamedTuple):
    """A page that has all the terms of a query. A higher score is better."""

    url: str
    title: str | None
    text: str
    score: float


def packed(text: str) -> bytes:
    return zstd.compress(text.encode(errors="replace"), 1)


def unpacked(data: bytes) -> str:
    return zstd.decompress(data).decode()


class TextIndex(ABC):
    """A full-text index of one crawl's pages. Each call may be repeated, or made by two processes at once."""

    @abstractmethod
    async def clear(self) -> None:
        """Leave an empty index, whether or not there was one. The other methods need this to have been called."""

    @abstractmethod
    async def add(self, entries: Sequence[IndexEntry]) -> None:
        """Those whose cursor is there already are passed over."""

    @abstractmethod
    async def sweep(self) -> None:
        """Drop the entries whose records have been replaced or removed."""

    @abstractmethod
    async def search(self, terms: Sequence[str], limit: int, offset: int = 0) -> list[IndexMatch]:
        """The best first. A term counts for more in the title."""
