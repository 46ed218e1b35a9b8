"""What is left to fetch, and whose turn it is."""

from syndscrapy.frontier.base import Frontier
from syndscrapy.frontier.sqlite import SqliteFrontier
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Store
from syndscrapy.store.sqlite import SqliteStore


async def open_frontier(store: Store, config: CrawlConfig) -> Frontier:
    """Join the crawl as a new worker."""
    if isinstance(store, SqliteStore):
        return SqliteFrontier(store, config)
    raise TypeError(f"no frontier goes with {type(store).__name__}")
