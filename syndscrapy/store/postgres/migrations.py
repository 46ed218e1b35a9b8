"""The formats of a fleet's tables in PostgreSQL, and the steps from each to the next."""

from collections.abc import Callable
from importlib import resources
from typing import Any

import psycopg

from syndscrapy.errors import StoreError
from syndscrapy.store.formats import refuse_newer

Connection = psycopg.Connection[dict[str, Any]]

_MIGRATION_LOCK = 0x53594E44  # "SYND"


def _to_format_1(connection: Connection) -> None:
    connection.execute(resources.files(__package__).joinpath("schema.sql").read_bytes())
    connection.execute("CREATE TABLE format AS SELECT 0 AS version")


def _to_format_2(connection: Connection) -> None:
    """From here on stored JSON may have further fields, which readers of format 1 would fail on."""


#: A format's number is its place here. Never edit a step that a release has shipped.
MIGRATIONS: list[Callable[[Connection], None]] = [_to_format_1, _to_format_2]


def _format(connection: Connection) -> int:
    if not connection.execute(
        "SELECT FROM pg_tables WHERE (schemaname, tablename) = ('syndscrapy', 'format')"
    ).rowcount:
        return 0
    version: int = connection.execute("SELECT version FROM format").fetchall()[0]["version"]
    refuse_newer("the fleet has", version, len(MIGRATIONS))
    return version


def migrate(connection: Connection) -> None:
    """In one transaction. Of several processes that try at once, one does it and the others wait."""
    if _format(connection) == len(MIGRATIONS):
        return
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise StoreError(f"the PostgreSQL database has the encoding {encoding}; create one with UTF8")
    with connection.transaction():
        connection.execute(f"SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        if not (version := _format(connection)):
            connection.execute("CREATE SCHEMA IF NOT EXISTS syndscrapy")
        for step in MIGRATIONS[version:]:
            step(connection)
        connection.execute(f"UPDATE format SET version = {len(MIGRATIONS)}")
