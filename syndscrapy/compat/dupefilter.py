"""Which of a spider's requests are the same, and the keys that say so in the frontier."""

from collections import Counter
from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object

from syndscrapy.core.attempt import Output
from syndscrapy.core.services import logger
from syndscrapy.policy.urls import digest


class Repeats:
    """The frontier does the work of Scrapy's own filter. A filter with another `request_seen` is asked instead."""

    def __init__(self, crawler: Crawler) -> None:
        self.fingerprint: Callable[[Request], bytes] = crawler.request_fingerprinter.fingerprint
        #: The user's filter, which the scheduler opens and closes.
        self.filter: BaseDupeFilter | None = None
        self._occurrences = Counter[bytes]()
        kind = load_object(crawler.settings["DUPEFILTER_CLASS"])
        if kind.request_seen is not RFPDupeFilter.request_seen:
            self.filter = build_from_crawler(kind, crawler)
            if kind.request_seen is not BaseDupeFilter.request_seen:
                logger.warning(
                    "%s decides which requests are repeats, and its memory is not stored with the crawl, so a resume "
                    "may repeat or miss pages. To avoid that, use REQUEST_FINGERPRINTER_CLASS instead.",
                    kind.__name__,
                )
        elif kind.request_fingerprint is not RFPDupeFilter.request_fingerprint:
            named = build_from_crawler(kind, crawler).request_fingerprint
            self.fingerprint = lambda request: digest(named(request))

    def nth(self, key: bytes) -> bytes:
        """`Spider.start` runs again on resume. Numbering its repeats gives each the key that it had before."""
        self._occurrences[key] += 1
        return digest(f"{key.hex()} {self._occurrences[key]}")

    def is_refused(self, request: Request) -> bool:
        return self.filter is not None and not request.dont_filter and self.filter.request_seen(request)

    def shared_key(self, request: Request) -> bytes | None:
        """The key that all its repeats have too; None if it is to be fetched however often it is made."""
        return None if request.dont_filter or self.filter else self.fingerprint(request)

    def key(self, request: Request, parent: Output | None) -> bytes:
        if key := self.shared_key(request):
            return key
        if not parent:
            return self.nth(self.fingerprint(request))
        parent.unfiltered += 1
        return digest(f"{parent.key.hex()} {parent.unfiltered} {self.fingerprint(request).hex()}")
