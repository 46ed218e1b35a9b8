"""The spider that crawls a whole site."""

import sys
from collections.abc import AsyncIterator, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from syndscrapy.core import page_lifecycle
from syndscrapy.core.attempt import Attempt, attempt_of, current_attempt
from syndscrapy.core.crawl import Plan
from syndscrapy.core.documents import convert_ahead, is_document
from syndscrapy.core.link_spider import ADAPTER
from syndscrapy.core.page_records import skip_of, unanswered_page
from syndscrapy.core.requests import PageRequest, SitemapRequest
from syndscrapy.core.responses import header_text, is_for_worker
from syndscrapy.core.services import Services
from syndscrapy.errors import StoreError, UsageError
from syndscrapy.extract.sitemaps.reader import MAX_SITEMAP_BYTES
from syndscrapy.frontier.base import Lease
from syndscrapy.monitoring.monitor import Monitoring
from syndscrapy.policy.media import media_type
from syndscrapy.policy.seeds import parse_seeds, split_seeds
from syndscrapy.records import Page
from syndscrapy.scheduling.mistakes import one_line_errors
from syndscrapy.spiders.arguments import ARGUMENTS, class_defaults, split_arguments
from syndscrapy.spiders.hooks import Hook, HookRun, is_bare_link
from syndscrapy.spiders.sitemaps import SitemapReader
from syndscrapy.store.base import Note


class SiteSpider(Spider):
    """The spider that crawls a site. Its arguments are `seed`, `crawl_id`, `state_dir` and every option.

    A subclass is a site adapter. Its attributes that are named as options are their defaults, and `parse_page`
    and `follow_links` may each be a function or a generator, plain or `async`.
    """

    name = "site"
    seed: str | list[str] = []
    crawl_id: str | None = None
    state_dir: str | None = None

    def parse_page(self, response: Response, page: Page) -> Any:
        """Give the items, and any requests of your own, for an `ok` page whose body was read."""

    def follow_links(self, response: Response, page: Page) -> Any:
        """Give the URLs to follow from such a page. The scope options still apply to them."""
        return page.links

    def page_content(self, response: Response, page: Page) -> str | None:
        """Give the text that alone decides whether such a page has changed, or None for the usual rule.

        It is also called with stored versions of the page, so it must depend on its arguments alone.
        """
        return None

    @property
    def content_hook(self) -> Hook | None:
        return self.page_content if self._overrides("page_content") else None

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        self._is_adapter = type(self) is not SiteSpider
        self._options, rest = split_arguments(type(self), arguments, is_adapter=self._is_adapter)
        super().__init__(name, **rest)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # One page is one item. Scrapy's default starts a hundred tasks for each response.
        settings.set("CONCURRENT_ITEMS", 1, "addon")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if not crawler.settings.frozen:  # in update_settings, the runner's own ADDONS would replace it
            crawler.settings.setdefault_in_component_priority_dict("ADDONS", load_object("syndscrapy.Addon"), 100)
        with one_line_errors(Services.of(crawler)):
            spider = super().from_crawler(crawler, *args, **kwargs)
            if not hasattr(spider, "_options"):
                raise UsageError(f"{cls.__name__}.__init__ must call super().__init__(**kwargs)")
            if spider._overrides("parse") and not (spider._overrides("parse_page") or spider._overrides("start")):
                raise UsageError(
                    f"{cls.__name__}.parse would never be called: name it parse_page(self, response, page)"
                )
            if hasattr(spider, "start_requests") and not spider._overrides("start"):
                raise UsageError(f"{cls.__name__}.start_requests would never be called: write 'async def start(self)'")
        spider._services, spider._arguments = Services.of(crawler), kwargs
        return spider

    _services: Services
    _arguments: dict[str, Any]

    @cached_property
    def _monitoring(self) -> Monitoring:
        return Monitoring.of(self._services)

    @cached_property
    def _sitemaps(self) -> SitemapReader:
        return SitemapReader(self._services, self._monitoring.sitemaps)

    @classmethod
    def own_seeds(cls) -> list[str]:
        return _listed(cls.seed) or _listed(getattr(cls, "start_urls", []))

    def crawl_plan(self) -> Plan:
        if not (seeds := _listed(self.seed) or _listed(self.start_urls)):
            raise UsageError("there is nothing to crawl: give a URL with -a seed=https://example.com")
        return Plan(self.name, parse_seeds(seeds), given=self._options, defaults=class_defaults(type(self)))

    def adapter_notes(self) -> list[Note]:
        """For a crawl that Scrapy or Scrapyd started: what `resume` and `recrawl` need to run the adapter again."""
        if not self._is_adapter:
            return []
        module, kind = sys.modules[type(self).__module__], type(self).__qualname__
        if egg := getattr(module.__spec__ and module.__spec__.loader, "archive", None):
            source = f"{Path(egg).absolute()}:{self.name}"
        elif module.__name__.startswith(tuple(self.settings.getlist("SPIDER_MODULES"))):
            source = self.name
        else:
            source = f"{module.__name__ if module.__package__ else module.__file__}:{kind}"
        own = {
            name: value
            for name, value in self._arguments.items()
            if isinstance(value, str) and not (name in self._options or name in ARGUMENTS or name.startswith("_"))
        }
        return [ADAPTER.note("source", source), ADAPTER.note("arguments", own)]

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are in the frontier already."""
        return
        yield

    def page_request(self, lease: Lease) -> Request:
        if lease.sitemap_level:
            request = SitemapRequest.to(lease.target, callback=self._on_sitemap, errback=self._on_sitemap_failure)
            request.meta["download_maxsize"] = MAX_SITEMAP_BYTES
            return request
        return PageRequest.to(lease.target, callback=self._on_response, errback=self._on_failure)

    async def _on_sitemap(self, response: Response) -> None:
        attempt = _attempt()
        try:
            await self._sitemaps.read(attempt, response)
        except StoreError as error:
            attempt.fail(error)

    async def _on_sitemap_failure(self, failure: Failure) -> None:
        if failure.value and not isinstance(failure.value, StoreError):
            await self._sitemaps.fail(_attempt(), failure.value)

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """An adapter's own request that names no callback is read as a page."""
        if not (response.request and attempt_of(response.request)):
            raise TypeError("a request that cannot be stored needs a callback")
        return self._on_response(response)

    def _on_response(self, response: Response) -> Iterable[Page] | AsyncIterator[Any]:
        attempt = _attempt()
        media = media_type(header_text(response, b"Content-Type"), response.body)
        if is_document(media, response.body) and not self._monitoring.pages.is_as_before(attempt, response):
            return self._read_document(attempt, response, media)
        return self._read_large(attempt, response) if is_for_worker(response) else self._read(attempt, response)

    async def _read_large(self, attempt: Attempt, response: Response) -> AsyncIterator[Any]:
        page = await page_lifecycle.analyze_in_worker(self._services, self._monitoring.pages, attempt, response)
        async for value in as_async_generator(self._output(attempt, response, page)):
            yield value

    async def _read_document(self, attempt: Attempt, response: Response, media: str | None) -> AsyncIterator[Any]:
        await convert_ahead(media, response.body)
        async for value in as_async_generator(self._read(attempt, response)):
            yield value

    def _read(self, attempt: Attempt, response: Response) -> Iterable[Page] | AsyncIterator[Any]:
        page = page_lifecycle.analyze(self._services, self._monitoring.pages, attempt, response)
        return self._output(attempt, response, page)

    def _output(self, attempt: Attempt, response: Response, page: Page) -> Iterable[Page] | AsyncIterator[Any]:
        if self._is_adapter and page.outcome == "ok" and page.raw_sha256:
            return self._adapt(attempt, response, page)
        self._follow(attempt, page, page.links)
        return (page,)

    async def _adapt(self, attempt: Attempt, response: Response, page: Page) -> AsyncIterator[Any]:
        run = HookRun(self, response, page)
        links = await run.links(self.follow_links) if self._overrides("follow_links") else page.links
        self._follow(attempt, page, links)
        async for value in run.output(self.parse_page):
            if is_bare_link(value) and not self._overrides("parse"):
                page_lifecycle.follow(self._services, attempt, page, run.absolute([value.url]))
            else:
                yield value
        yield run.page

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(SiteSpider, method)

    def _on_failure(self, failure: Failure) -> Iterator[Page]:
        attempt = _attempt()
        if failure.value:
            page_lifecycle.fetch(attempt, failure.value)
        if not skip_of(attempt) and not attempt.store_error:
            page = unanswered_page(attempt)
            self._follow(attempt, page, page.links)
            yield page

    def _follow(self, attempt: Attempt, page: Page, links: Iterable[str]) -> None:
        page_lifecycle.follow(self._services, attempt, page, links)
        if page.outcome == "ok":
            attempt.found += self._sitemaps.named_by(attempt)


def _listed(seeds: str | Iterable[str]) -> list[str]:
    return split_seeds(seeds) if isinstance(seeds, str) else list(seeds)


def _attempt() -> Attempt:
    attempt = current_attempt()
    assert attempt, "page requests are made only by syndscrapy's scheduler"
    return attempt
