"""Warnings for an existing spider, where the add-on does what its owner may not expect."""

import os

from scrapy import Spider
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from syndscrapy.core.crawl import Crawl
from syndscrapy.core.handlers import foreign_schemes
from syndscrapy.core.services import logger
from syndscrapy.policy.urls import digest
from syndscrapy.store.notes import NoteKind

#: A digest of each argument with which the crawl began.
_ARGUMENTS = NoteKind[dict[str, str]]("mark")
_PROXY_VARIABLES = ("https_proxy", "http_proxy", "HTTPS_PROXY", "HTTP_PROXY")


async def warn_of_other_arguments(crawl: Crawl, spider: Spider) -> None:
    """No error, as Scrapy does not tell arguments from other attributes, such as the time of the start."""
    marks = {
        name: digest(ascii(value)).hex()
        for name, value in vars(spider).items()
        if isinstance(value, str) and not name.startswith("_")
    }
    first = await _ARGUMENTS.get(crawl.store, "arguments")
    if first is None:
        await _ARGUMENTS.put(crawl.store, "arguments", marks)
    elif changed := sorted(name for name in first.keys() | marks.keys() if first.get(name) != marks.get(name)):
        logger.warning(
            "Crawl %s began with another value of %s, so its results will mix both runs. To keep them apart, give "
            "each its own -s SYNDSCRAPY_CRAWL_ID.",
            crawl.id,
            ", ".join(changed),
        )


def warn_of_unused_proxies(crawl: Crawl, settings: BaseSettings) -> None:
    config, name = crawl.config, next(filter(os.environ.get, _PROXY_VARIABLES), None)
    has_chosen = config.proxy or config.proxy_file or config.proxy_mode == "direct"
    if name and not has_chosen and settings.getbool("HTTPPROXY_ENABLED") and not foreign_schemes(settings):
        logger.warning(
            "$%s is ignored, so requests go direct. To use that proxy, set SYNDSCRAPY_PROXY to it and "
            "SYNDSCRAPY_PROXY_MODE to 'required'.",
            name,
        )


def warn_of_other_scheduler(settings: BaseSettings, ours: str) -> None:
    chosen = settings["SCHEDULER"]
    try:  # not issubclass, which Scrapy lets accept any scheduler
        is_ours = chosen == ours or load_object(ours) in load_object(chosen).__mro__
    except (ImportError, NameError, ValueError):  # Scrapy reports that when it builds the scheduler
        return
    if not is_ours:
        logger.warning(
            "SCHEDULER is %s, so syndscrapy stores nothing: no crawl ID, resume, export or status. To have those, "
            "remove SCHEDULER from the settings. syndscrapy's own scheduler also serves scrapy-redis's spiders.",
            chosen,
        )
