"""What a search provider is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from syndscrapy.errors import SyndscrapyError

DEFAULT_LIMIT, MAX_LIMIT, MAX_QUERY = 10, 200, 2000


class SearchError(SyndscrapyError):
    """The provider could not be asked, or refused."""


@dataclass(frozen=True)
class Hit:
    url: str
    title: str = ""
    description: str = ""


class Provider(Protocol):
    async def search(self, query: str, limit: int) -> Iterable[Hit]:
        """The best hits first. Repeats, URLs that are not HTTP(S) and hits beyond `limit` are dropped afterwards."""
