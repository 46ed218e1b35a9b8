"""Following a page's redirects. Each hop goes back through the frontier, to be paced, checked and deduplicated."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.failures import EgressDeniedError
from syndscrapy.core.requests import SCRIPTED_REDIRECT, PageRequest, SitemapRequest
from syndscrapy.core.services import Component
from syndscrapy.errors import OutOfScopeError
from syndscrapy.frontier.base import Hop
from syndscrapy.hosts.robots_cache import requested_rest
from syndscrapy.policy.redirects import REDIRECTS, redirect_target
from syndscrapy.policy.urls import hostname_of, route_of
from syndscrapy.records import Redirect


class PageRedirectMiddleware(Component):
    """Follows the redirects of pages and sitemaps. A spider's own requests are left to Scrapy's middleware."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        is_scripted = SCRIPTED_REDIRECT in response.flags
        if not (is_scripted or response.status in REDIRECTS) or not isinstance(request, PageRequest | SitemapRequest):
            return response
        attempt, crawl, locations = attempt_of(request), self.services.crawl, response.headers.getlist(b"Location")
        if not (attempt and crawl and locations):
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
