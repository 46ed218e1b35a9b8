"""Following a page's redirects. Each hop goes back through the frontier, to be paced, checked and deduplicated."""

from contextlib import suppress
from hashlib import sha256

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.attempt import Attempt, attempt_of
from syndscrapy.core.failures import EgressDeniedError
from syndscrapy.core.requests import SCRIPTED_REDIRECT, PageRequest, SitemapRequest
from syndscrapy.core.responses import challenge_in, document_of, header_text
from syndscrapy.core.services import Component
from syndscrapy.errors import FetchError, OutOfScopeError
from syndscrapy.extract.html.refresh import forwarding_target
from syndscrapy.frontier.base import Hop
from syndscrapy.hosts.robots_cache import requested_rest
from syndscrapy.policy.redirects import REDIRECTS, redirect_target
from syndscrapy.policy.urls import hostname_of, route_of
from syndscrapy.records import Redirect

#: A page that only refreshes is small.
_LARGEST_FORWARDER = 2**16


def _refresh(attempt: Attempt, response: Response) -> list[bytes]:
    """The target of a seed that only refreshes to another page. Deeper in a site, a refresh is a link like others."""
    lease, body = attempt.lease, response.body
    if lease.depth or lease.sitemap_level or response.status != 200 or len(body) > _LARGEST_FORWARDER:
        return []
    header = header_text(response, b"Refresh")
    if not (header or b"refresh" in body.lower()) or challenge_in(response):
        return []
    if lease.resource and lease.resource.raw_sha256 == sha256(body).hexdigest():
        return []  # it was stored as a page, by an earlier release, and has not changed
    with suppress(FetchError):
        target = (document := document_of(response)) and forwarding_target(document, header)
        # A page that comes back to its own path is waiting for something, or testing its visitor.
        visited = [response.url, *(hop.url for hop in lease.redirects)]
        if target and all(target.partition("?")[0] != url.partition("?")[0] for url in visited):
            return [target.encode()]
    return []


class PageRedirectMiddleware(Component):
    """Follows the redirects of pages and sitemaps. A spider's own requests are left to Scrapy's middleware."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        is_scripted = SCRIPTED_REDIRECT in response.flags
        attempt, crawl = attempt_of(request), self.services.crawl
        if not (attempt and crawl and isinstance(request, PageRequest | SitemapRequest)):
            return response
        is_redirect = is_scripted or response.status in REDIRECTS
        if not (locations := response.headers.getlist(b"Location") if is_redirect else _refresh(attempt, response)):
            return response
        hop = Redirect(request.url, response.status)
        redirects = [*attempt.lease.redirects, hop]
        attempt.trace.last_hop = hop, request.url
        target = redirect_target(locations[0], [earlier.url for earlier in redirects])
        # A script names its hash route itself. Over HTTP the request's own carries on, as in a browser.
        target += route_of(locations[0].decode() if is_scripted else request.url)
        attempt.trace.last_hop = hop, target
        wait = requested_rest(response)  # RFC 9110 makes it the least wait before the next hop
        if attempt.lease.sitemap_level:
            return attempt.postpone(request, wait, hop=Hop(target, None, redirects))
        if attempt.lease.depth > 0 and (skip := crawl.scope.refusal(target)):  # a seed may lead anywhere
            if refusal := self.services.egress.refusal(hostname_of(target)):
                raise EgressDeniedError(refusal)
            raise OutOfScopeError(f"redirects to {target}, and {skip.detail}")
        self.services.count("redirects")
        key = crawl.key(target) if crawl.follows_links else None
        return attempt.postpone(request, wait, hop=Hop(target, key, redirects))
