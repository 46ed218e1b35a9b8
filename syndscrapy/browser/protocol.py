"""What a renderer is given, and what it gives back."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from syndscrapy.policy.cookies import Cookie
from syndscrapy.records import Headers
from syndscrapy.settings.steps import Step

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
#: Opens a TCP connection to a host and port, or raises `FetchError`.
Connect = Callable[[str, int], Awaitable[Stream]]


class Frame(NamedTuple):
    """A document that the crawler has fetched. The body is decompressed."""

    status: int
    headers: Headers
    body: bytes


class Navigation(NamedTuple):
    """The request for a new document that a step has caused, as by sending a form."""

    method: str
    url: str
    headers: Mapping[str, str]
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
    #: What to do to the page once it has loaded.
    steps: Sequence[Step] = ()
    #: Given the HTML and its URL, says what to do after that, until it gives nothing. A sign-in works this way.
    next_steps: Callable[[str, str], Sequence[Step]] | None = None
    #: Fetches a document that a step leads to, or raises `FetchError`. Redirects are not followed.
    navigate: Callable[[Navigation], Awaitable[Frame]] | None = None
    #: How often a growing list may be extended. 0 leaves it as it is.
    expand_limit: int = 0
    #: What a sign-in has left in the origin's `localStorage` and `sessionStorage`, under those names.
    storage: Mapping[str, Mapping[str, str]] = field(default_factory=dict, repr=False)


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
    #: Whether the job's steps were done and its list expanded. A renderer that knows of neither leaves it unset.
    interacted: bool = False
    #: Links that the page showed on the way, and why its list may not be whole.
    links: Sequence[str] = ()
    shortfalls: Sequence[str] = ()
    #: After `next_steps`, the storage of the origin that the page has ended on, by that origin.
    storage: Mapping[str, Mapping[str, Mapping[str, str]]] = field(default_factory=dict, repr=False)


class Renderer(Protocol):
    """The protocol for running a page's scripts.

    Each run of a crawl builds one on first need, by calling the class with its `CrawlConfig`.
    """

    async def render(self, job: RenderJob) -> Rendered:
        """A `FetchError` fails the page. A `BrowserError` stops the run, and leaves the page queued."""

    async def close(self) -> None: ...
