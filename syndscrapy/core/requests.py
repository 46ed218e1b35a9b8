"""The kinds of request that syndscrapy makes itself."""

from typing import Any, Self

from scrapy import Request

#: The flag of a response whose body was not wanted, and so not read.
HEADERS_ONLY = "headers_only"
#: Those of a response that a browser made, and of one that stands for a script's change of address.
RENDERED, SCRIPTED_REDIRECT = "rendered", "scripted_redirect"


class OwnRequest(Request):
    @classmethod
    def to(cls, url: str, **arguments: Any) -> Self:
        """The URL is sent exactly as it is, and Scrapy's own handling of redirects and statuses stands aside."""
        meta = {"verbatim_url": True, "dont_redirect": True, "handle_httpstatus_all": True}
        return cls(url, meta=meta, dont_filter=True, **arguments)


class PageRequest(OwnRequest):
    """For a seed or a link. It is built when its URL is leased, and never stored."""


class RobotsRequest(OwnRequest):
    """For robots.txt, or for a place that it redirects to."""


class SitemapRequest(OwnRequest):
    """For a sitemap or feed."""


class ProbeRequest(OwnRequest):
    """For a page that was good, to see whether its site is."""
