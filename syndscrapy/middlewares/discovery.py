"""Finding an origin's sitemaps, once it has given a page."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.core.attempt import attempt_of
from syndscrapy.core.requests import PageRequest
from syndscrapy.core.services import Component, Services
from syndscrapy.core.sitemaps import NAMED_SITEMAPS, report_bound, sitemap_entry
from syndscrapy.hosts.state import Hosts
from syndscrapy.policy.discovery import MAX_NAMED_SITEMAPS, USUAL_SITEMAP
from syndscrapy.policy.urls import origin_of, resolve, split


class DiscoveryMiddleware(Component):
    """Queues each origin's sitemaps. Each run looks again, as robots.txt may have begun to name one."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._seen: set[str] = set()

    async def process_response(self, request: Request, response: Response) -> Response:
        crawl, origin = self.services.crawl, origin_of(request.url)
        if origin in self._seen or not (crawl and crawl.discovers and isinstance(request, PageRequest)):
            return response
        if not (attempt := attempt_of(request)) or (response.status >= 400 and not crawl.on_listed):
            return response
        # These scopes wander across the web, where one link to a site is no wish to have all of it.
        if attempt.lease.depth > 0 and crawl.config.scope in ("all", "regex"):
            return response
        self._seen.add(origin)
        named = await Hosts.of(self.services).robots.sitemaps(origin)
        if len(named) > MAX_NAMED_SITEMAPS:
            report_bound(self.services, f"{origin}/robots.txt names over {MAX_NAMED_SITEMAPS:,} sitemaps")
        urls = [url for reference in named[:MAX_NAMED_SITEMAPS] if (url := resolve(reference, origin + "/"))]
        for url in {url for url in urls if split(url)[2] == USUAL_SITEMAP}:
            self.services.remember(NAMED_SITEMAPS.note(url, True))
        attempt.found += map(sitemap_entry, dict.fromkeys([*urls, origin + USUAL_SITEMAP]))
        return response
