"""The options of a crawler that was started the Scrapy way."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from syndscrapy.settings.sources import from_environment, from_prefixed

#: Scrapy's settings that mean the same as an option. They count only where the user has set them.
_COUNTERPARTS = {
    "DOWNLOAD_DELAY": "delay",
    "CONCURRENT_REQUESTS": "concurrency",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "per_host_concurrency",
    "DOWNLOAD_TIMEOUT": "timeout",
    "DOWNLOAD_MAXSIZE": "max_body_bytes",
    "RETRY_TIMES": "retries",
    "USER_AGENT": "user_agent",
}
_ATTRIBUTES = {"user_agent": "user_agent", "download_timeout": "timeout", "download_maxsize": "max_body_bytes"}
_OPPOSITES = {"ROBOTSTXT_OBEY": "ignore_robots", "DOWNLOAD_VERIFY_CERTIFICATES": "insecure"}
#: What stands in for Scrapy's "0 means no limit".
_HIGHEST = {"concurrency": 10_000, "per_host_concurrency": 1000, "max_body_bytes": 2**29, "timeout": 86_400}


def is_explicit(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]


def _bounded(option: str, value: Any) -> Any:
    highest = _HIGHEST.get(option)
    with suppress(TypeError, ValueError):  # CrawlConfig has the words for that
        return min(float(value) or highest, highest) if highest else value
    return value


def _from_counterparts(settings: BaseSettings) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name, option in _COUNTERPARTS.items():
        if is_explicit(settings, name) and settings[name] not in (None, ""):
            options[option] = _bounded(option, settings[name])
    for name, option in _OPPOSITES.items():
        if is_explicit(settings, name):
            options[option] = not settings.getbool(name)
    if not settings.getbool("RETRY_ENABLED", True):
        options["retries"] = 0
    return options


def _from_prefixed(settings: BaseSettings) -> dict[str, Any]:
    return from_prefixed({name: settings[name] for name in settings if isinstance(name, str)})


def from_settings(settings: BaseSettings) -> dict[str, Any]:
    return _from_counterparts(settings) | _from_prefixed(settings)


def _from_attributes(spider: Spider | None) -> dict[str, Any]:
    """Scrapy itself turns `download_delay` and `max_concurrent_requests` into settings."""
    return {
        option: _bounded(option, value)
        for name, option in _ATTRIBUTES.items()
        if (value := getattr(spider, name, None))
    }


def crawler_options(
    settings: BaseSettings, arguments: Mapping[str, Any] | None = None, *, spider: Spider | None = None
) -> dict[str, Any]:
    """Arguments outrank `SYNDSCRAPY_*` settings, then come the environment, spider attributes and Scrapy's settings."""
    scrapys = _from_counterparts(settings) | _from_attributes(spider)
    return {**scrapys, **from_environment(), **_from_prefixed(settings), **(arguments or {})}
