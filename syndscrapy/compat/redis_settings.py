"""The servers that a crawler's settings name: in syndscrapy's words, or in those of scrapy-redis."""

import os
from urllib.parse import quote, urlencode

from scrapy import Spider
from scrapy.settings import BaseSettings

from syndscrapy.settings.fleet import POSTGRES_DSN, REDIS_URL, FleetAddress, fleet_address

_PARAMETERS = {"REDIS_URL": "url", "REDIS_HOST": "host", "REDIS_PORT": "port", "REDIS_DB": "db"}


def _scrapy_redis_url(settings: BaseSettings) -> str | None:
    given = settings.getdict("REDIS_PARAMS") | {
        key: settings[name] for name, key in _PARAMETERS.items() if settings[name]
    }
    if not given:
        return None
    if not (url := given.get("url")):
        scheme, host = "rediss" if given.get("ssl") else "redis", given.get("host", "localhost")
        url = f"{scheme}://{f'[{host}]' if ':' in host else host}:{given.get('port', 6379)}"
    more = {key: value for key, value in given.items() if key in ("db", "username", "password") or key[:4] == "ssl_"}
    if url.rpartition("/")[2].isdigit():  # as in redis-py, the URL's own database wins
        more.pop("db", None)
    query = urlencode({key: value for key, value in more.items() if value is not None}, quote_via=quote)
    return str(url) + ("&" if "?" in url else "?") * bool(query) + query


def fleet_of(settings: BaseSettings) -> FleetAddress | None:
    postgres_dsn = settings.get(POSTGRES_DSN) or os.environ.get(POSTGRES_DSN)
    redis_url = settings.get(REDIS_URL) or os.environ.get(REDIS_URL) or (postgres_dsn and _scrapy_redis_url(settings))
    return fleet_address(redis_url, postgres_dsn)


def is_fed(settings: BaseSettings, spider: Spider) -> bool:
    """Whether the spider lives on what is pushed to Redis, so that its crawl is never over for good."""
    return hasattr(spider, "redis_key") or bool(fleet_of(settings) and _scrapy_redis_url(settings))


def feed_settings(settings: BaseSettings, spider: Spider) -> BaseSettings | None:
    """scrapy-redis's settings for the spider's feed. Any spider has one in a fleet, and a RedisSpider anywhere."""
    fleet = fleet_of(settings)
    if not (fleet or hasattr(spider, "redis_key")):
        return None
    theirs = BaseSettings({name: settings[name] for name in (*_PARAMETERS, "REDIS_ENCODING") if settings[name]})
    parameters = {"socket_connect_timeout": 5, "socket_timeout": 10} | settings.getdict("REDIS_PARAMS")
    theirs["REDIS_PARAMS"] = parameters | {"protocol": 2, "decode_responses": False}
    if fleet and not _scrapy_redis_url(settings):
        theirs["REDIS_URL"] = fleet.redis_url
    return theirs
