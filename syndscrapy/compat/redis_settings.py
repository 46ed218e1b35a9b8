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


def feed_url(settings: BaseSettings, spider: Spider) -> str | None:
    """The Redis from which the spider is fed: any spider's in a fleet, and a RedisSpider's anywhere."""
    if fleet := fleet_of(settings):
        return _scrapy_redis_url(settings) or fleet.redis_url
    return (_scrapy_redis_url(settings) or "redis://localhost") if hasattr(spider, "redis_key") else None
