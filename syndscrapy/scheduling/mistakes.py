"""Reporting a mistake in one line, where Scrapy would print a traceback."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from syndscrapy.core.services import Services, logger
from syndscrapy.errors import SyndscrapyError

_REPORTED = "_syndscrapy_reported"


def _is_news(record: logging.LogRecord) -> bool:
    return not (record.exc_info and hasattr(record.exc_info[1], _REPORTED))


@contextmanager
def one_line_errors(services: Services) -> Iterator[None]:
    """The error still ends the crawler, as only that makes the `scrapy` command exit with 1."""
    try:
        yield
    except SyndscrapyError as error:
        if not services.crawl:  # otherwise the caller is syndscrapy itself
            logger.error("%s", error)
            setattr(error, _REPORTED, True)
            for name in ("asyncio", "scrapy.crawler"):
                logging.getLogger(name).addFilter(_is_news)
        raise
