"""A site spider's options: those in its arguments, and the defaults that its class gives."""

from collections.abc import Mapping
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings

from syndscrapy.core.options import from_settings
from syndscrapy.core.services import logger
from syndscrapy.errors import OptionError, UsageError
from syndscrapy.inputs.schema_file import with_schema_file
from syndscrapy.settings.config import CrawlConfig, check_name, nearest_name
from syndscrapy.settings.sources import MISSPELT, PLACEMENT, from_text

ARGUMENTS = ("seed", *PLACEMENT)


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    options = with_schema_file(options)
    return CrawlConfig(**{name: from_text(name, value) for name, value in options.items()}).given()


def split_arguments(
    spider: type[Spider], arguments: Mapping[str, Any], *, is_adapter: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options, and the rest. An adapter takes any name that it declares, or that is not nearly an option's."""
    options = {name: value for name, value in arguments.items() if name in CrawlConfig.model_fields}
    rest = {name: value for name, value in arguments.items() if name not in options}
    for name in rest:
        if name in ARGUMENTS or name.startswith("_"):  # Scrapyd passes _job
            continue
        if not is_adapter or (not hasattr(spider, name) and nearest_name(name, ARGUMENTS, cutoff=MISSPELT)):
            check_name(name, ARGUMENTS)
    return _checked(options), rest


def class_defaults(spider: type[Spider]) -> dict[str, Any]:
    """Attributes that are named as options outrank `custom_settings`."""
    attributes = {}
    for name in dir(spider):
        value = getattr(spider, name)
        if name.startswith("_") or callable(value) or hasattr(value, "__get__") or name in ARGUMENTS:
            continue
        if name in CrawlConfig.model_fields:
            attributes[name] = value
        elif near := nearest_name(name, cutoff=MISSPELT):
            logger.warning("%s.%s is not an option; did you mean %s?", spider.__name__, name, near)
    try:
        return _checked(from_settings(BaseSettings(spider.custom_settings, "spider")) | attributes)
    except OptionError as error:
        raise UsageError(f"{spider.__name__}.{error}") from None
