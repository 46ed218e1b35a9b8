"""The spider that crawls a whole site."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from syndscrapy.errors import FetchError, StoreError, UsageError
from syndscrapy.policy.seeds import parse_seeds, split_seeds
from syndscrapy.records import Page
from syndscrapy.scheduling.context import Context
from syndscrapy.scheduling.crawl import Plan
from syndscrapy.scheduling.requests import PageRequest
from syndscrapy.scheduling.ticket import Ticket, current_ticket
from syndscrapy.settings.config import CrawlConfig, check_name
from syndscrapy.settings.sources import PLACEMENT, from_text
from syndscrapy.spiders.reading import read_page

_ARGUMENTS = ("seed", *PLACEMENT)


class SiteSpider(Spider):
    """Takes `seed`, `crawl_id`, `state_dir` and every option of `CrawlConfig` as arguments."""

    name = "site"
    seed: str | list[str] = []
    crawl_id: str | None = None
    state_dir: str | None = None

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        options = {key: value for key, value in arguments.items() if key in CrawlConfig.model_fields}
        for key in arguments.keys() - options.keys() - set(_ARGUMENTS):
            if not key.startswith("_"):  # Scrapyd passes _job
                check_name(key, _ARGUMENTS)
        self._options = CrawlConfig(**{key: from_text(key, value) for key, value in options.items()}).given()
        super().__init__(name, **{key: value for key, value in arguments.items() if key not in options})

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # One page is one item. Scrapy's default starts a hundred tasks for each response.
        settings.set("CONCURRENT_ITEMS", 1, "addon")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider._context = Context.of(crawler)
        return spider

    _context: Context

    def crawl_plan(self) -> Plan:
        seeds = split_seeds(self.seed) if isinstance(self.seed, str) else self.seed
        if not seeds and not self.start_urls:
            raise UsageError("there is nothing to crawl: give a URL with -a seed=https://example.com")
        return Plan(self.name, parse_seeds(seeds or self.start_urls), given=self._options)

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are in the frontier already."""
        return
        yield

    def page_request(self, url: str) -> Request:
        return PageRequest.to(url, callback=self._on_response, errback=self._on_failure)

    def _on_response(self, response: Response) -> Iterator[Page]:
        ticket = _ticket()
        try:
            page = read_page(ticket, response)
        except Exception as error:
            if not isinstance(error, FetchError):
                self.logger.exception("Could not read %s", response.url)
            ticket.error = error
            page = ticket.unanswered_page()
        self._follow(ticket, page)
        yield page

    def _on_failure(self, failure: Failure) -> Iterator[Page]:
        ticket = _ticket()
        ticket.error = failure.value
        if not ticket.skip and not isinstance(ticket.error, StoreError):
            page = ticket.unanswered_page()
            self._follow(ticket, page)
            yield page

    def _follow(self, ticket: Ticket, page: Page) -> None:
        crawl = self._context.crawl
        if not crawl or not crawl.follows_links or page.outcome not in ("ok", "duplicate"):
            return
        if page.depth == 0 and page.redirects and (note := crawl.widen(page.final_url)):
            self._context.remember(note)
        ticket.found += map(crawl.entry, page.links)


def _ticket() -> Ticket:
    ticket = current_ticket()
    assert ticket, "page requests are made only by syndscrapy's scheduler"
    return ticket
