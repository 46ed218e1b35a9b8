"""Whether a fleet's servers are fit for it. Each function gives the server's version, or raises, and stores nothing.

A `StoreError` reads "FAULT; FIX".
"""

import secrets
from contextlib import suppress
from typing import Any

from psycopg.rows import dict_row
from psycopg.sql import SQL, Identifier
from redis import Redis
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError, ReadOnlyError, ResponseError
from redis.retry import Retry

from syndscrapy.errors import StoreError
from syndscrapy.settings.fleet import POSTGRES_DSN, REDIS_URL
from syndscrapy.store.postgres import migrations, redis_migrations
from syndscrapy.store.postgres.addresses import check_redis_url, postgres_parameters
from syndscrapy.store.postgres.migrations import Connection

ANSWER_SECONDS = 5

#: Each command that a fleet sends or runs in a script, in a form that Redis accepts. K stands for a key.
REDIS_COMMANDS = (
    *("TIME", "SCAN 0 COUNT 1", "SCRIPT LOAD return", "EVALSHA 0 0", "WATCH K", "MULTI", "EXEC", "UNWATCH"),
    *("SET K 1 EX 60", "GET K", "EXISTS K", "EXPIRE K 60", "PEXPIRE K 60000", "TTL K"),
    *("HSET K a 1", "HGET K a", "HMGET K a", "HINCRBY K a 1", "HKEYS K", "HLEN K", "HRANDFIELD K", "HDEL K a"),
    *("ZADD K 1 a", "ZRANGE K 0 0", "ZSCORE K a", "ZSCAN K 0", "ZPOPMIN K", "ZREM K a", "ZREMRANGEBYSCORE K 0 1"),
    *("DEL K", "UNLINK K"),
)
_FORBIDDEN_TABLES = """
    SELECT tablename FROM pg_tables, unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS wanted
    WHERE schemaname = %(schema)s AND tablename IN ('format', 'crawls', 'urls', 'pages')
        AND NOT has_table_privilege(quote_ident(schemaname) || '.' || tablename, wanted)"""


def _refused_commands(client: Redis) -> list[str]:
    key, refused = f"syndscrapy:doctor:{secrets.token_hex(8)}", []
    for command in REDIS_COMMANDS:
        name, *arguments = (key if word == "K" else word for word in command.split())
        connection: Any = client.connection_pool.get_connection()
        try:
            connection.send_command(name, *arguments)
            connection.read_response()
        except ResponseError as error:  # Redis checks rights before types, so other refusals do not matter
            if isinstance(error, ReadOnlyError):
                raise StoreError(f"it is a read-only replica; point {REDIS_URL} at the primary") from None
            if isinstance(error, NoPermissionError) and "to access" in str(error):
                raise StoreError("its user may not use our keys; add ~syndscrapy:* to the user's ACL") from None
            if isinstance(error, NoPermissionError) or "NOPERM" in str(error) or "unknown command" in str(error):
                refused.append(name.lower())
        finally:
            client.connection_pool.release(connection)
    return refused


def examine_redis(url: str) -> str:
    check_redis_url(url)
    timeouts: dict[str, Any] = {"socket_connect_timeout": ANSWER_SECONDS, "socket_timeout": ANSWER_SECONDS}
    with Redis.from_url(url, retry=Retry(NoBackoff(), 0), protocol=2, **timeouts) as client:
        facts: Any = {}
        with suppress(ResponseError):  # a fleet needs no right to INFO
            facts = client.info()
        version = str(facts.get("redis_version", "unknown"))
        if facts and [int(part) for part in version.split(".")[:2]] < [6, 2]:
            raise StoreError(f"version {version} is too old; use 6.2 or later")
        if facts.get("cluster_enabled"):
            raise StoreError("it is a cluster; use a single primary")
        if refused := _refused_commands(client):
            grants = " ".join(f"+{name}" for name in refused)
            raise StoreError(f"its user may not run {', '.join(refused).upper()}; add {grants} to the user's ACL")
        if (policy := facts.get("maxmemory_policy", "noeviction")) != "noeviction":
            raise StoreError(f"it may evict keys, as maxmemory-policy is {policy}; set maxmemory-policy noeviction")
        redis_migrations.stored_format(client)
    return version


def _ask(connection: Connection, expression: str, *parameters: object) -> Any:
    return connection.execute(f"SELECT {expression} AS answer", parameters, prepare=False).fetchall()[0]["answer"]


def examine_postgres(dsn: str) -> str:
    given: dict[str, Any] = {"connect_timeout": ANSWER_SECONDS, **postgres_parameters(dsn)}
    given.update(autocommit=True, row_factory=dict_row, prepare_threshold=None)
    with Connection.connect(**given) as connection:
        with Connection.connect(**given) as other:
            first, again, others = (_ask(each, "pg_backend_pid()") for each in (connection, connection, other))
        if first != again or first == others:
            raise StoreError(
                "it is behind a pooler in transaction mode, such as PgBouncer, which mixes up sessions; "
                f"set pool_mode = session, or point {POSTGRES_DSN} at PostgreSQL itself"
            )
        version = str(_ask(connection, "current_setting('server_version')").split()[0])
        if connection.info.server_version < 130_000:
            raise StoreError(f"version {version} is too old; use 13 or later")
        if _ask(connection, "current_setting('transaction_read_only')") == "on":
            raise StoreError(f"it is read-only; point {POSTGRES_DSN} at a database that takes writes")
        migrations.check_encoding(connection)
        _check_rights(connection, migrations.choose_schema(connection))
    return version


def _check_rights(connection: Connection, schema: str) -> None:
    role = _ask(connection, "quote_ident(current_user)")
    if connection.execute(_FORBIDDEN_TABLES, {"schema": schema}).rowcount:
        raise StoreError(
            f"the role {role} may not write our tables; run GRANT ALL ON ALL TABLES IN SCHEMA {schema} TO {role}"
        )
    connection.execute(SQL("SET search_path = {}").format(Identifier(schema)))
    may_create = _ask(connection, "has_schema_privilege(current_schema(), 'CREATE')")  # None if it is still to be made
    if migrations.stored_format(connection, schema) < len(migrations.MIGRATIONS) and may_create is False:
        raise StoreError(f"the role {role} may not make the fleet's tables; run GRANT ALL ON SCHEMA {schema} TO {role}")
