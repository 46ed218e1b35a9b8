"""The kinds of request that syndscrapy makes itself."""

from typing import Any, Self

from scrapy import Request

#: The flag of a response whose body was not wanted, and so not read.
HEADERS_ONLY = "headers_only"
#: Those of a response that a browser made, and of one that stands for a script's change of address.
RENDERED, SCRIPTED_REDIRECT = "rendered", "scripted_redirect"


class OwnRequest(Request):
    """A request that syndscrapy makes itself, and not a spider."""

    @classmethod
    def to(cls, url: str, **arguments: Any) -> Self:
        """The URL is sent exactly as it is, and Scrapy's own handling of redirects and statuses stands aside."""
        meta = {"verbatim_url": True, "dont_redirect": True, "handle_httpstatus_all": True}
        return cls(url, meta=meta, dont_filter=True, **arguments)


class PageRequest(OwnRequest):
    """A request for a seed or a link. It is built when its URL is leased, and never stored."""


class RobotsRequest(OwnRequest):
    """A request for robots.txt, or for a place that it redirects to."""


class SitemapRequest(OwnRequest):
    """A request for a sitemap or feed."""


class ProbeRequest(OwnRequest):
    """A request for a page that was good, to see whether its site is."""


class PoolProxy(str):
    """A `meta["proxy"]` that the crawl chose, and not the spider. It is chosen afresh each time, and never stored."""

    __slots__ = ()


def has_own_route(request: Request) -> bool:
    """Whether the spider has named a proxy for the request, or None to go direct."""
    return "proxy" in request.meta and not isinstance(request.meta["proxy"], PoolProxy)
