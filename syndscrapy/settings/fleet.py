"""Where a fleet's servers are."""

import os
from dataclasses import dataclass

from syndscrapy.errors import OptionError, UsageError

REDIS_URL, POSTGRES_DSN = "SYNDSCRAPY_REDIS_URL", "SYNDSCRAPY_POSTGRES_DSN"


@dataclass(frozen=True, repr=False)
class FleetAddress:
    """The URLs of a fleet's Redis and PostgreSQL. Both may hold passwords."""

    redis_url: str
    postgres_dsn: str


def fleet_address(redis_url: str | None = None, postgres_dsn: str | None = None) -> FleetAddress | None:
    """The environment fills in what is not given. None if neither server is named."""
    redis_url, postgres_dsn = redis_url or os.environ.get(REDIS_URL), postgres_dsn or os.environ.get(POSTGRES_DSN)
    if redis_url and postgres_dsn:
        return FleetAddress(redis_url, postgres_dsn)
    if redis_url or postgres_dsn:
        given, missing = (REDIS_URL, POSTGRES_DSN) if redis_url else (POSTGRES_DSN, REDIS_URL)
        raise OptionError(missing, f"is not set, though {given} is; a fleet needs both, and a local crawl neither")
    return None


def required_fleet(purpose: str, redis_url: str | None = None, postgres_dsn: str | None = None) -> FleetAddress:
    if not (address := fleet_address(redis_url, postgres_dsn)):
        raise UsageError(f"{purpose} needs a fleet: set {REDIS_URL} and {POSTGRES_DSN}")
    return address
