"""The Python API for scripts: `syndscrapy.crawl` and `syndscrapy.scrape`."""

import os
from typing import Any

from syndscrapy.records import Page
from syndscrapy.runtime.api.background import block_on
from syndscrapy.runtime.api.crawlers import LocalCrawler, ResumableCrawler, Urls
from syndscrapy.runtime.api.results import Run
from syndscrapy.settings.config import CrawlConfig


def scrape(url: str, config: CrawlConfig | None = None, **options: Any) -> Page:
    """`LocalCrawler.scrape`, blocking."""
    return block_on(LocalCrawler(config).scrape(url, **options))


def crawl(
    urls: Urls = (),
    config: CrawlConfig | None = None,
    *,
    state_dir: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Run:
    """`ResumableCrawler.start`, blocking. Call it again with the same `crawl_id` to resume."""
    return block_on(ResumableCrawler(config, state_dir=state_dir).start(urls, **options))
