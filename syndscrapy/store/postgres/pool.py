"""Connections to a fleet's PostgreSQL, and the format of its tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row

from syndscrapy.errors import StoreError
from syndscrapy.store.postgres.addresses import postgres_parameters
from syndscrapy.store.postgres.outages import OutageError, Outages

#: Entry n takes the database from format n to n + 1. Only ever append.
MIGRATIONS = ("schema.sql",)
_MIGRATION_LOCK = 0x53594E44  # "SYND"

#: The longest that a client may keep locks while it does nothing.
MAX_IDLE_SECONDS = 10.0

_DEFAULTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 60_000}
#: SQLSTATEs that pass: connection, rollback, resources, shutdown, lock and idle timeouts, and a standby.
_PASSING = ("08", "40", "53", "57", "55P03", "25P03", "25006")
_REFUSED = re.compile("authentication failed|does not exist|no password supplied|no pg_hba.conf entry")
# A client that froze halfway through a message escapes idle_in_transaction_session_timeout.
_END_FROZEN = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = 'syndscrapy' AND datname = current_database() AND usename = current_user
        AND backend_xid IS NOT NULL AND wait_event IN ('ClientRead', 'ClientWrite')
        AND state_change < now() - interval '{MAX_IDLE_SECONDS} s'"""

Connection = psycopg.Connection[dict[str, Any]]


class Pool:
    """It grows to the number of threads that use it. After an outage it connects again on demand."""

    def __init__(self, dsn: str, outages: Outages) -> None:
        self._parameters: dict[str, Any] = {**_DEFAULTS, **postgres_parameters(dsn), "application_name": "syndscrapy"}
        self._parameters["client_encoding"] = "utf8"
        self._outages = outages
        self._idle: list[Connection] = []
        self._migrated = False
        self.idle_seconds = MAX_IDLE_SECONDS

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """In autocommit mode. A transaction that is left open is rolled back."""
        connection = None
        try:
            with suppress(IndexError):
                connection = self._idle.pop()
            connection = connection or self._connect()
            yield connection
            self._outages.end("PostgreSQL")
        except psycopg.Error as error:
            if connection and isinstance(error, psycopg.errors.LockNotAvailable):
                with suppress(psycopg.Error):
                    connection.rollback()
                    connection.execute(_END_FROZEN)
            raise self._failure(error) from error
        finally:
            if connection and connection.info.transaction_status == TransactionStatus.IDLE:
                self._idle.append(connection)
            elif connection:
                connection.close()

    def _failure(self, error: psycopg.Error) -> StoreError:
        text = str(error).partition("\n")[0]
        is_lost = isinstance(error, psycopg.OperationalError) and not error.sqlstate
        if (error.sqlstate or "").startswith(_PASSING) or (is_lost and not _REFUSED.search(text)):
            self.close()
            return OutageError("PostgreSQL", text, "SYNDSCRAPY_POSTGRES_DSN")
        return StoreError(f"PostgreSQL: {text}" + ("; check SYNDSCRAPY_POSTGRES_DSN" if is_lost else ""))

    def _connect(self) -> Connection:
        connection = psycopg.connect(autocommit=True, row_factory=dict_row, prepare_threshold=1, **self._parameters)
        try:
            # Every query has its index. A plan cached while a table was small would go on scanning it.
            connection.execute(
                "SET search_path = syndscrapy; SET enable_seqscan = off; SET jit = off;"
                " SET default_transaction_isolation = 'read committed';"
                f" SET idle_in_transaction_session_timeout = {round(self.idle_seconds * 1000)};"
                f" SET lock_timeout = {round(MAX_IDLE_SECONDS * 1500)}"
            )
            if not self._migrated:
                _migrate(connection)
                self._migrated = True
        except BaseException:
            connection.close()
            raise
        return connection

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()


def _format(connection: Connection) -> int:
    if not connection.execute(
        "SELECT FROM pg_tables WHERE (schemaname, tablename) = ('syndscrapy', 'format')"
    ).rowcount:
        return 0
    version: int = connection.execute("SELECT version FROM format").fetchall()[0]["version"]
    if version > len(MIGRATIONS):
        raise StoreError(
            f"the fleet has format {version}, and this syndscrapy reads up to {len(MIGRATIONS)}; upgrade it"
        )
    return version


def _migrate(connection: Connection) -> None:
    if _format(connection) == len(MIGRATIONS):
        return
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise StoreError(f"the PostgreSQL database has the encoding {encoding}; create one with UTF8")
    with connection.transaction():
        connection.execute(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        if not (version := _format(connection)):
            connection.execute("CREATE SCHEMA IF NOT EXISTS syndscrapy; CREATE TABLE format AS SELECT 0 AS version")
        for name in MIGRATIONS[version:]:
            connection.execute(resources.files(__package__).joinpath(name).read_bytes())
        connection.execute(f"UPDATE format SET version = {len(MIGRATIONS)}")
