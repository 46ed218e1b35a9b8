"""Finding an origin's sitemaps, once it has given a page."""

from scrapy import Request
from scrapy.http import Response

from syndscrapy.middlewares.robots_cache import RobotsCache
from syndscrapy.policy.discovery import MAX_NAMED_SITEMAPS, USUAL_SITEMAP
from syndscrapy.policy.urls import origin_of, resolve, split
from syndscrapy.scheduling.context import Component, Context
from syndscrapy.scheduling.listings import listing_entry, report_bound
from syndscrapy.scheduling.requests import PageRequest
from syndscrapy.scheduling.ticket import ticket_of
from syndscrapy.store.base import Note


class DiscoveryMiddleware(Component):
    """Each run looks again, so monitoring notices a sitemap that robots.txt has begun to name."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._seen: set[str] = set()

    async def process_response(self, request: Request, response: Response) -> Response:
        crawl, origin = self.context.crawl, origin_of(request.url)
        if origin in self._seen or not (crawl and crawl.discovers and isinstance(request, PageRequest)):
            return response
        if not (ticket := ticket_of(request)) or (response.status >= 400 and not crawl.on_listed):
            return response
        # These scopes wander across the web, where one link to a site is no wish to have all of it.
        if ticket.lease.depth > 0 and crawl.config.scope in ("all", "regex"):
            return response
        self._seen.add(origin)
        named = await self.context.service(RobotsCache).sitemaps(origin)
        if len(named) > MAX_NAMED_SITEMAPS:
            report_bound(self.context, f"{origin}/robots.txt names over {MAX_NAMED_SITEMAPS:,} sitemaps")
        urls = [url for reference in named[:MAX_NAMED_SITEMAPS] if (url := resolve(reference, origin + "/"))]
        for url in {url for url in urls if split(url)[2] == USUAL_SITEMAP}:
            self.context.remember(Note("named_sitemap", url, True))
        ticket.found += map(listing_entry, dict.fromkeys([*urls, origin + USUAL_SITEMAP]))
        return response
