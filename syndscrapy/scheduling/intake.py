"""Filing what a spider yields under the lease that produced it."""

from typing import Any

from scrapy import Request

from syndscrapy.compat.dupefilter import Repeats
from syndscrapy.compat.items import item_is_page, item_json
from syndscrapy.compat.request_codec import RequestCodec
from syndscrapy.compat.request_values import UnstorableError
from syndscrapy.compat.shared_values import Sharing
from syndscrapy.core.attempt import Attempt, Output, current_attempt, current_output
from syndscrapy.core.crawl import Crawl
from syndscrapy.core.requests import PageRequest
from syndscrapy.core.services import Services, logger
from syndscrapy.frontier.base import Entry, Hop, Item
from syndscrapy.policy.urls import digest
from syndscrapy.records import Page, Redirect
from syndscrapy.scheduling import engine
from syndscrapy.scheduling.leases import RAN, LeaseManager

_PRIORITY_LIMIT = 2**62
_FIXES = {
    "callback": "a method of the spider",
    "errback": "a method of the spider",
    "class": "a class from the top level of a module",
}


class Intake:
    """Takes a spider's requests and items, and files each under the attempt that produced it."""

    def __init__(
        self, services: Services, crawl: Crawl, leases: LeaseManager, codec: RequestCodec, repeats: Repeats
    ) -> None:
        self._services = services
        self._frontier = crawl.frontier
        self._leases = leases
        self._codec = codec
        self._repeats = repeats
        self._in_memory: set[bytes] = set()
        self._warned: set[str] = set()
        self.sharing = Sharing()

    def _open_output(self) -> Output | None:
        output = current_output.get()
        return output if output and output.unfinished else None

    def take_request(self, request: Request) -> bool:
        """False for a request that is known to be a repeat."""
        output = self._open_output()
        attempt = current_attempt()
        old = attempt.request if attempt and attempt.response is None and attempt.error is None else None
        if attempt and old and engine.is_between_stages(self._services.crawler.engine, old):
            self._carry_on(attempt, old, request)
            return True
        if self._repeats.is_refused(request):
            return False
        key = self._repeats.key(request, output)
        if key in self._in_memory:
            return False
        if self._frontier.knows(key):
            if output:
                output.found.append(Entry(key, request.url))  # it is counted, and may shorten the URL's path
            return False
        if (text := self._encode(request)) is None:
            self._in_memory.add(key)
            output = output or Output(key=key)
            output.notes.append(RAN.note(key.hex(), True))
            self._leases.keep_in_memory(request, output, key)
        else:
            priority = max(-_PRIORITY_LIMIT, min(request.priority, _PRIORITY_LIMIT))
            self._or_loose(output).found.append(Entry(key, request.url, None, priority, text))
            self.sharing.stored(request, output or self._leases.loose)
        return True

    def _carry_on(self, attempt: Attempt, old: Request, new: Request) -> None:
        """A downloader middleware has replaced the lease's request, as for a redirect. It keeps its one record."""
        if attempt.postponement:
            return
        if isinstance(new, PageRequest) or (text := self._encode(new)) is None:
            attempt.request = new if new is not old else old.copy()
            self._leases.keep_in_memory(attempt.request, attempt, None)
            return
        redirects = attempt.lease.redirects
        if new.meta.get("redirect_times", 0) > old.meta.get("redirect_times", 0):
            reason = new.meta["redirect_reasons"][-1]  # a status, or "meta refresh"
            redirects = [*redirects, Redirect(old.url, reason if isinstance(reason, int) else 200)]
        attempt.postpone(new, hop=Hop(new.url, self._repeats.shared_key(new), redirects, text))

    def _encode(self, request: Request) -> str | None:
        try:
            return self._codec.encode(request)
        except UnstorableError as error:
            self._services.count("requests_in_memory")
            if error.where not in self._warned:
                self._warned.add(error.where)
                logger.warning(
                    "Spider %r made a request whose %s cannot be stored (%s). Such requests still run, but after a "
                    "crash the page that made them is fetched again. To avoid that, use %s.",
                    getattr(self._services.crawler.spider, "name", None),
                    error.where,
                    request.url,
                    _FIXES.get(error.where, "text, numbers, dates, lists, dicts or items"),
                )
            return None

    def take_item(self, item: Any) -> None:
        output = self._open_output()
        if isinstance(item, Page) or item_is_page.get():
            return
        text = item_json(item)
        self._or_loose(output).items.append(Item(text, None if output else self._repeats.nth(digest(text))))

    def _or_loose(self, output: Output | None) -> Output:
        if not output:
            self._leases.wake()
        return output or self._leases.loose
