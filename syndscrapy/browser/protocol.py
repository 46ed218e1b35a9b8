"""What a renderer is given, and what it gives back."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from syndscrapy.policy.cookies import Cookie
from syndscrapy.records import Headers

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
#: Opens a TCP connection to a host and port, or raises `FetchError`.
Connect = Callable[[str, int], Awaitable[Stream]]


class Frame(NamedTuple):
    """A document that the crawler has fetched. The body is decompressed."""

    status: int
    headers: Headers
    body: bytes


class Trouble(NamedTuple):
    """A resource that a page's scripts needed, and that failed."""

    #: None for an uncaught exception.
    url: str | None
    problem: str
    #: Another try may go better.
    passing: bool = False


@dataclass(frozen=True, kw_only=True)
class RenderJob:
    """A renderer's input: a fetched document, and the means to load what it needs."""

    url: str
    #: The response to `url`, which is not to be requested again.
    document: Frame
    user_agent: str
    accept_language: str
    #: The only way to the network: it applies the egress policy, and takes the page's route.
    connect: Connect
    #: Fetches a frame's URL under scope, robots.txt and the host's pace. None if it is refused, or fails.
    fetch_frame: Callable[[str], Awaitable[Frame | None]]
    #: Gives the crawl's cookies for a URL's host.
    cookies_for: Callable[[str], Awaitable[Sequence[Cookie]]]
    #: Headers to add to requests, by the origin that may see them.
    headers: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)
    #: Whether some HTML has all that the user wants. None if nothing in particular is wanted.
    is_complete: Callable[[str], bool] | None = None
    #: Nothing may come from a cache.
    fresh: bool = False


@dataclass(frozen=True, kw_only=True)
class Rendered:
    """A renderer's result: the page after its scripts have run."""

    html: str
    #: Where the page tried to go. That request was not sent.
    navigation: str | None = None
    #: Those that the page set or changed. One that it removed has expired.
    cookies: Sequence[Cookie] = field(default=(), repr=False)
    troubles: Sequence[Trouble] = ()
    #: A PNG file.
    screenshot: bytes | None = field(default=None, repr=False)


class Renderer(Protocol):
    """The protocol for running a page's scripts.

    Each run of a crawl builds one on first need, by calling the class with its `CrawlConfig`.
    """

    async def render(self, job: RenderJob) -> Rendered:
        """A `FetchError` fails the page. A `BrowserError` stops the run, and leaves the page queued."""

    async def close(self) -> None: ...
