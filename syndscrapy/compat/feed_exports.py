"""Scrapy's feed exports, which know nothing of crashes and resumes."""

from contextlib import suppress

from scrapy import signals
from scrapy.crawler import Crawler

from syndscrapy.core.crawl import Crawl
from syndscrapy.core.services import logger


class FeedKeeper:
    """Empties the feeds' buffers after each item. Otherwise a kill loses items whose page is not fetched again."""

    def __init__(self, crawler: Crawler) -> None:
        from scrapy.extensions.feedexport import FeedExporter

        self._exporter = crawler.get_extension(FeedExporter)
        crawler.signals.connect(self._flush, signals.item_scraped)

    def _flush(self) -> None:
        for slot in self._exporter.slots if self._exporter else ():
            if slot.file:
                with suppress(AttributeError):  # a storage of the user's may give any writable object
                    slot.file.flush()


async def warn_of_earlier_runs(crawl: Crawl) -> None:
    stats = await crawl.store.stats()
    if stats.done or stats.items:
        logger.warning(
            "Crawl %s is resumed, so its feeds get only the rest. 'syndscrapy export %s' gives the whole.",
            crawl.id,
            crawl.id + " --items" * bool(stats.items),
        )
