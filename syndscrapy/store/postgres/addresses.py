"""Refusing a server's address whose password would be read as its host or port, and so be looked up and shown."""

import re
from typing import Any
from urllib.parse import urlsplit

import psycopg
import redis
from psycopg.conninfo import conninfo_to_dict

from syndscrapy.errors import OptionError
from syndscrapy.settings.fleet import POSTGRES_DSN, REDIS_URL

_ESCAPING = "with any of / @ ? # % in the password written as %2F %40 %3F %23 %25"


def postgres_parameters(dsn: str) -> dict[str, Any]:
    malformed = OptionError(POSTGRES_DSN, f"must look like postgresql://USER:PASSWORD@HOST/DB, {_ESCAPING}")
    try:
        given = conninfo_to_dict(dsn)
    except psycopg.Error:  # its message would repeat the password
        raise malformed from None
    host, port = str(given.get("host", "")), str(given.get("port", ""))
    if re.search("[^,]@", host) or not re.fullmatch("[0-9,]*", port) or re.match(r"\w+://[^/]*/[^?]*@", dsn):
        raise malformed
    return given


def check_redis_url(url: str) -> None:
    try:
        redis.Redis.from_url(url)
        parts = urlsplit(url)
        is_sound = parts.scheme == "unix" or "@" not in parts.path + parts.fragment
    except (ValueError, TypeError):
        is_sound = False
    if not is_sound:
        raise OptionError(REDIS_URL, f"must look like redis://:PASSWORD@HOST:6379/0, {_ESCAPING}")
