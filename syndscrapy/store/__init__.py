"""The durable truth about each crawl."""

import asyncio
import atexit
import os
from functools import cache
from pathlib import Path
from typing import Literal

from syndscrapy.settings.extras import needing
from syndscrapy.settings.fleet import FleetAddress, fleet_address
from syndscrapy.settings.state import state_directory
from syndscrapy.store.base import Catalog
from syndscrapy.store.sqlite.catalog import SqliteCatalog


def open_catalog(state_dir: str | os.PathLike[str] | None = None, fleet: FleetAddress | None = None) -> Catalog:
    """The fleet's, if one is given or the environment names one."""
    fleet = fleet or fleet_address()
    return fleet_catalog(fleet) if fleet else local_catalog(state_directory(state_dir))


def local_catalog(directory: Path) -> Catalog:
    return SqliteCatalog(directory)


def temporary_catalog() -> Catalog:
    """Each of its crawls ends when its store is closed."""
    return SqliteCatalog(None)


@cache
def fleet_catalog(address: FleetAddress) -> Catalog:
    """One for each process, so that its callers share connections."""
    with needing("server", "a fleet"):
        from syndscrapy.store.postgres.catalog import PostgresCatalog
        from syndscrapy.store.postgres.servers import Servers
    servers = Servers(address.redis_url, address.postgres_dsn)
    atexit.register(servers.close)
    return PostgresCatalog(servers)


async def examine_server(name: Literal["Redis", "PostgreSQL"], address: str) -> str:
    """Its version. A `StoreError` gives a fault and its fix; any other error is its client's."""
    from syndscrapy.store.postgres.diagnosis import examine_postgres, examine_redis

    return await asyncio.to_thread(examine_redis if name == "Redis" else examine_postgres, address)
