"""Whether a fleet's servers are fit for it. Each function gives the server's version, or raises."""

from psycopg import AsyncConnection
from redis.asyncio import Redis

from syndscrapy.errors import StoreError
from syndscrapy.settings.fleet import POSTGRES_DSN, REDIS_URL
from syndscrapy.store.postgres.addresses import check_redis_url, postgres_parameters


async def examine_redis(url: str) -> str:
    check_redis_url(url)
    async with Redis.from_url(url) as client:
        if (await client.info("replication"))["role"] != "master":
            raise StoreError(f"it is a read-only replica; point {REDIS_URL} at the primary")
        return str((await client.info("server"))["redis_version"])


async def examine_postgres(dsn: str) -> str:
    postgres_parameters(dsn)
    query = "SELECT current_setting('server_version'), current_setting('transaction_read_only')"
    async with await AsyncConnection.connect(dsn) as connection:
        ((version, read_only),) = await (await connection.execute(query)).fetchall()
    if read_only == "on":
        raise StoreError(f"it is read-only; point {POSTGRES_DSN} at a database that takes writes")
    return str(version.split()[0])
