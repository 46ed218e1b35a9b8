"""Calling an adapter's hooks. Whatever goes wrong in one, the page keeps its record and its links."""

import inspect
import traceback
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any

from scrapy import Request, Spider, signals
from scrapy.exceptions import CloseSpider, NotSupported
from scrapy.http import Response
from scrapy.link import Link
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from syndscrapy.core.failures import describe
from syndscrapy.core.services import Services, logger
from syndscrapy.policy.media import HTML
from syndscrapy.policy.urls import WEB, resolve
from syndscrapy.records import Page, PageError

Hook = Callable[[Response, Page], Any]


class HookRun:
    """The hooks' work on one page. Afterwards `page` carries the first exception, if there was one."""

    def __init__(self, spider: Spider, response: Response, page: Page) -> None:
        self.page = page
        self._spider = spider
        self._response = response

    async def _values(self, hook: Hook, *, must_answer: bool = False) -> AsyncIterator[Any]:
        result = hook(self._response, self.page)
        if inspect.isawaitable(result):
            result = await result
        if result is None and must_answer:
            raise TypeError(f"{hook.__name__} returned nothing; return [] to follow no link")
        if isinstance(result, AsyncIterator):
            async for value in result:
                yield value
        else:
            for value in arg_to_iter(result):
                yield value

    async def links(self, hook: Hook) -> list[str]:
        """Those that the hook chooses; if it fails, all."""
        try:
            return self.absolute([link async for link in self._values(hook, must_answer=True) if link is not None])
        except Exception as error:
            self._fail(error)
            return self.page.links

    def absolute(self, links: list[Any]) -> list[str]:
        return [url for url in dict.fromkeys(map(self._resolve, links)) if url and url.startswith(WEB)]

    def _resolve(self, link: object) -> str | None:
        if not isinstance(link, str | Link):
            raise TypeError(f"follow_links must give URLs, not a {type(link).__name__}")
        url = link if isinstance(link, str) else link.url
        return resolve(url if url.startswith(WEB) else self._response.urljoin(url), self._response.url)

    async def output(self, hook: Hook) -> AsyncIterator[Any]:
        """Items and requests, up to the hook's end or its exception."""
        try:
            async for value in self._values(hook):
                if not isinstance(value, Page):  # the record is not the hook's to replace
                    yield value
        except Exception as error:
            self._fail(error)

    def _is_selector_refusal(self, error: Exception) -> bool:
        """`response.css` on a PDF or on JSON finds nothing, which is not a fault in the adapter."""
        refusal = isinstance(error, NotSupported) or "on a Selector of type" in str(error)
        return refusal and self.page.content_type not in HTML

    def _fail(self, error: Exception) -> None:
        crawler = self._spider.crawler
        if isinstance(error, CloseSpider):
            Services.of(crawler).stop(error.reason)
        elif not self._is_selector_refusal(error):
            message = describe(error)
            self.page = replace(self.page, error=self.page.error or PageError("spider_error", message))
            logger.error("Spider %r failed on %s%s: %s", self._spider.name, self._response.url, _place(error), message)
            logger.debug("Its traceback:", exc_info=error)
            crawler.stats.inc_value("spider_exceptions/count")
            crawler.stats.inc_value(f"spider_exceptions/{type(error).__name__}")
            failure = Failure(error)  # type: ignore[no-untyped-call]
            crawler.signals.send_catch_log(
                signals.spider_error, failure=failure, response=self._response, spider=self._spider
            )


def _place(error: Exception) -> str:
    """The line of the hook itself, below this module's frames."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    return f" at {frames[0].filename}:{frames[0].lineno}" if frames else ""


def is_bare_link(value: object) -> bool:
    """A request that says nothing but its URL."""
    return (
        type(value) is Request
        and value.method == "GET"
        and not (value.callback or value.errback or value.cb_kwargs or value.meta or value.priority)
        and not (value.headers or value.cookies or value.body or value.dont_filter)
    )
