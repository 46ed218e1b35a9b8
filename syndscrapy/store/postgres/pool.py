"""Connections to a fleet's PostgreSQL."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.rows import dict_row
from psycopg.sql import SQL, Identifier
from psycopg_pool import ConnectionPool

from syndscrapy.errors import StoreError
from syndscrapy.store.postgres.addresses import postgres_parameters
from syndscrapy.store.postgres.migrations import SCHEMA, Connection, choose_schema, migrate
from syndscrapy.store.postgres.outages import OutageError, Outages

#: Also the number of threads that use them.
MAX_CONNECTIONS = 8
#: The longest that a client may keep locks while it does nothing.
MAX_IDLE_SECONDS = 10.0

_DEFAULTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
#: SQLSTATEs that pass: connection, rollback, resources, shutdown, lock and idle timeouts, and a standby.
_PASSING = ("08", "40", "53", "57", "55P03", "25P03", "25006")
_REFUSED = re.compile("authentication failed|does not exist|no password supplied|no pg_hba.conf entry")
# A client that froze halfway through a message escapes idle_in_transaction_session_timeout.
_END_FROZEN = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = 'syndscrapy' AND datname = current_database() AND usename = current_user
        AND backend_xid IS NOT NULL AND wait_event IN ('ClientRead', 'ClientWrite')
        AND state_change < now() - make_interval(secs => %s)"""

logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # `Outages` reports a lost server, once


class Pool:
    """Connections to PostgreSQL, whose failures become `StoreError`s. After an outage it connects again on demand."""

    def __init__(self, dsn: str, outages: Outages) -> None:
        self._parameters: dict[str, Any] = {**_DEFAULTS, **postgres_parameters(dsn), "application_name": "syndscrapy"}
        self._parameters.update(client_encoding="utf8", autocommit=True, row_factory=dict_row, prepare_threshold=1)
        self._outages = outages
        self._pool: ConnectionPool[Connection] | None = None
        self._schema = SCHEMA
        self._opening = threading.Lock()
        self.idle_seconds = MAX_IDLE_SECONDS

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """In autocommit mode. A transaction that an error leaves open is rolled back."""
        try:
            with (self._pool or self._open()).connection() as connection:
                try:
                    yield connection
                except psycopg.errors.LockNotAvailable:
                    with suppress(psycopg.Error):
                        connection.rollback()
                        connection.execute(_END_FROZEN, [MAX_IDLE_SECONDS])
                    raise
            self._outages.end("PostgreSQL")
        except psycopg.Error as error:
            raise self._failure(error) from error

    def _failure(self, error: psycopg.Error) -> StoreError:
        text = str(error).partition("\n")[0]
        is_lost = isinstance(error, psycopg.OperationalError) and not error.sqlstate
        if (error.sqlstate or "").startswith(_PASSING) or (is_lost and not _REFUSED.search(text)):
            self.close()
            return OutageError("PostgreSQL", text, "SYNDSCRAPY_POSTGRES_DSN")
        advice = "check SYNDSCRAPY_POSTGRES_DSN" if is_lost else "'syndscrapy doctor' may name the cause"
        return StoreError(f"PostgreSQL: {text}; {advice}")

    def _open(self) -> ConnectionPool[Connection]:
        # A pool connects in the background, and would turn a wrong password into a timeout.
        with Connection.connect(**self._parameters) as first:
            self._schema = choose_schema(first)
            self._configure(first)
            migrate(first, self._schema)
        with self._opening:
            self._pool = pool = self._pool or ConnectionPool[Connection](
                kwargs=self._parameters,
                configure=self._configure,
                min_size=1,
                max_size=MAX_CONNECTIONS,
                timeout=5,
                open=True,
            )
        return pool

    def _configure(self, connection: Connection) -> None:
        connection.execute(SQL("SET search_path = {}").format(Identifier(self._schema)))
        # Every query has its index. A plan cached while a table was small would go on scanning it.
        connection.execute(
            "SET enable_seqscan = off; SET jit = off;"
            " SET default_transaction_isolation = 'read committed';"
            f" SET idle_in_transaction_session_timeout = {round(self.idle_seconds * 1000)};"
            f" SET lock_timeout = {round(MAX_IDLE_SECONDS * 1500)}"
        )

    def close(self) -> None:
        with self._opening:
            pool, self._pool = self._pool, None
        if pool:
            pool.close(timeout=1)
