"""What is left to fetch, and whose turn it is."""

from syndscrapy.frontier.base import Frontier
from syndscrapy.frontier.sqlite.frontier import SqliteFrontier
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.base import Store
from syndscrapy.store.sqlite.store import SqliteStore


async def open_frontier(store: Store, config: CrawlConfig) -> Frontier:
    """Join the crawl as a new worker."""
    if isinstance(store, SqliteStore):
        return await SqliteFrontier.join(store, config)
    from syndscrapy.frontier.redis.frontier import RedisFrontier
    from syndscrapy.store.postgres.store import PostgresStore

    assert isinstance(store, PostgresStore)
    return await RedisFrontier.join(store, config)
