"""What a search provider is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from syndscrapy.errors import SyndscrapyError

DEFAULT_LIMIT, MAX_LIMIT, MAX_QUERY = 10, 200, 2000


class SearchError(SyndscrapyError):
    """The error for a search provider that could not be asked, or refused."""


@dataclass(frozen=True)
class Hit:
    """One result of a web search."""

    url: str
    title: str = ""
    description: str = ""


class Provider(Protocol):
    """The protocol of a web search provider."""

    async def search(self, query: str, limit: int) -> Iterable[Hit]:
        """The best hits first. Repeats, URLs that are not HTTP(S) and hits beyond `limit` are dropped afterwards."""
