"""Finding or starting the crawl of a spider that was run the Scrapy way."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from syndscrapy.compat.redis_settings import fleet_of, is_fed
from syndscrapy.compat.warnings import warn_of_other_arguments, warn_of_unused_proxies
from syndscrapy.core.crawl import Crawl, Plan, start_crawl
from syndscrapy.core.handlers import foreign_schemes
from syndscrapy.core.link_spider import LinkSpider
from syndscrapy.core.options import crawler_options
from syndscrapy.core.services import logger
from syndscrapy.errors import OptionError, UsageError
from syndscrapy.policy.urls import digest
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.sources import PREFIX
from syndscrapy.store import open_catalog, temporary_catalog
from syndscrapy.store.base import Catalog, check_crawl_id
from syndscrapy.store.notes import unclosed_runs

_ID_SETTING = PREFIX + "CRAWL_ID"
RETRY_SETTING = PREFIX + "RETRY_FAILED"


def _placement(spider: Spider, name: str) -> str | None:
    key = PREFIX + name.upper()
    argument = getattr(spider, name, None) if isinstance(spider, LinkSpider) else None
    value = argument or spider.crawler.settings.get(key) or os.environ.get(key)
    return str(value) if value else None


def _crawl_id(spider: Spider) -> str | None:
    if (template := _placement(spider, "crawl_id")) is None:
        return None
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", spider.name).strip("._-") or digest(spider.name).hex()[:8]
    try:
        return check_crawl_id(template.replace("{spider}", name).replace("{date}", date.today().isoformat()))
    except OptionError as error:
        raise OptionError(_ID_SETTING, f"{error.problem}; it may hold {{spider}} and {{date}}") from None


def is_trial(crawler: Crawler, spider: Spider) -> bool:
    """`scrapy shell` drives the engine itself; `check`, `fetch`, `parse` and `view` give the spider another `start`."""
    return not crawler.crawling or str(getattr(spider.start, "__module__", "")).startswith("scrapy.commands.")


def retries_failed(crawler: Crawler) -> bool:
    settings = crawler.settings if RETRY_SETTING in crawler.settings else BaseSettings(dict(os.environ))
    try:
        return settings.getbool(RETRY_SETTING)
    except ValueError:
        raise OptionError(RETRY_SETTING, "must be 1 or 0, True or False") from None


async def _check_unfinished(
    catalog: Catalog, crawl_id: str, name: str, options: Mapping[str, Any], *, reopens: bool
) -> None:
    """A finished crawl would fetch nothing, leave empty feeds, and look like a success."""
    if crawl_id not in await catalog.ids():
        return
    async with await catalog.create(crawl_id, name, [], options) as store:  # a kill may have left it half made
        manifest, reopens = await store.manifest(), reopens or bool(await unclosed_runs(store))
    if manifest.spider != name:
        raise UsageError(
            f"crawl {crawl_id!r} belongs to the spider {manifest.spider!r}; put {{spider}} in {_ID_SETTING}"
        )
    budget = manifest.options.get("max_pages")
    if manifest.state == "completed" and not reopens and not (budget and (options.get("max_pages") or 0) > budget):
        raise UsageError(
            f"crawl {crawl_id!r} is complete. For a fresh crawl each day put {{date}} in {_ID_SETTING}; "
            f"to run it again now, choose another ID; to repeat only what failed, set {RETRY_SETTING}"
        )


def _check_proxies(crawler: Crawler, plan: Plan) -> None:
    config = CrawlConfig(**{**plan.defaults, **plan.given})
    if (config.proxy or config.proxy_file) and config.proxy_mode != "direct" and foreign_schemes(crawler.settings):
        raise OptionError(PREFIX + "PROXY", "your own DOWNLOAD_HANDLERS would not use it; set meta['proxy'] instead")


async def place_crawl(crawler: Crawler, spider: Spider) -> Crawl:
    if is_trial(crawler, spider):  # it must not use up the real crawl's ID
        return await start_crawl(temporary_catalog(), Plan(spider.name, given=crawler_options(crawler.settings)))
    catalog = open_catalog(_placement(spider, "state_dir"), fleet_of(crawler.settings))
    crawl_id = _crawl_id(spider)
    if isinstance(spider, LinkSpider):
        plan = spider.crawl_plan()
        plan = replace(plan, crawl_id=crawl_id, given=crawler_options(crawler.settings, plan.given))
    else:
        given = crawler_options(crawler.settings, spider=spider)
        plan = Plan(spider.name, crawl_id=crawl_id, given=given, defaults={"monitor": False})
        if crawl_id:
            reopens = retries_failed(crawler) or is_fed(crawler.settings, spider)
            await _check_unfinished(catalog, crawl_id, spider.name, given, reopens=reopens)
    _check_proxies(crawler, plan)
    crawl = await start_crawl(catalog, plan, retry_failed=retries_failed(crawler))
    logger.info("Crawl ID: %s", crawl.id)
    if isinstance(spider, LinkSpider):
        await crawl.store.put_notes(spider.adapter_notes())
    else:
        await warn_of_other_arguments(crawl, spider)
        warn_of_unused_proxies(crawl, crawler.settings)
    return crawl
