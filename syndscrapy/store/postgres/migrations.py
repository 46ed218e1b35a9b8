"""The formats of a fleet's tables in PostgreSQL, and the steps from each to the next."""

from collections.abc import Callable
from importlib import resources
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from syndscrapy.errors import StoreError
from syndscrapy.store.formats import refuse_newer

Connection = psycopg.Connection[dict[str, Any]]

SCHEMA = "syndscrapy"
_MIGRATION_LOCK = 0x53594E44  # "SYND"
_RIGHTS = f"""
    SELECT quote_ident(current_user) AS role, current_schema() AS own,
        has_schema_privilege(current_schema(), 'CREATE') AS may_fill_own,
        has_database_privilege(current_database(), 'CREATE') AS may_make,
        has_schema_privilege(to_regnamespace('{SCHEMA}'), 'USAGE') AS may_use"""


def _to_format_1(connection: Connection) -> None:
    connection.execute(resources.files(__package__).joinpath("schema.sql").read_bytes())
    connection.execute("CREATE TABLE format AS SELECT 0 AS version")


def _has_additions(connection: Connection) -> bool:
    return connection.execute("SELECT WHERE to_regclass('pages_by_content') IS NOT NULL", prepare=False).rowcount == 1


def _to_format_2(connection: Connection) -> None:
    """From here on stored JSON may have further fields, which readers of format 1 would fail on.

    Its additions to the tables do not trouble them. So opening makes those, and the first write raises the number.
    """
    if _has_additions(connection):
        return
    connection.execute("""
        CREATE TABLE search_pages (
            crawl integer REFERENCES crawls ON DELETE CASCADE,
            cursor bigint,
            url text NOT NULL,
            title text NOT NULL,
            text bytea NOT NULL,
            terms tsvector NOT NULL,
            PRIMARY KEY (crawl, cursor)
        );
        ALTER TABLE search_pages ALTER terms SET STORAGE MAIN, ALTER text SET STORAGE EXTERNAL;
        CREATE INDEX search_terms ON search_pages USING gin (terms)""")
    # A number for the page's content, by which its copies are found.
    connection.execute("ALTER TABLE pages ADD content bigint")
    connection.execute("CREATE INDEX pages_by_content ON pages (content, crawl) WHERE content IS NOT NULL")


#: A format's number is its place here. Never edit a step that a release has shipped.
MIGRATIONS: list[Callable[[Connection], None]] = [_to_format_1, _to_format_2]
#: Comes before a write that a reader of format 1 could not read.
RAISE_FORMAT = "UPDATE format SET version = 2 WHERE version = 1"


def _has_tables(connection: Connection, schema: str) -> bool:
    query = "SELECT FROM pg_tables WHERE schemaname = %s AND tablename IN ('format', 'crawls')"
    return connection.execute(query, [schema], prepare=False).rowcount == 2


def choose_schema(connection: Connection) -> str:
    """`SCHEMA`, unless the role cannot make that: then the first of its own search path. Tables that exist decide."""
    (facts,) = connection.execute(_RIGHTS).fetchall()
    if facts["own"] and _has_tables(connection, facts["own"]):
        return str(facts["own"])
    if facts["may_use"] or (facts["may_use"] is None and facts["may_make"]):
        return SCHEMA
    # Every role may have rights on `public`, and one that is shut out of a fleet must not start a second there.
    if facts["may_fill_own"] and (facts["may_use"] is None or facts["own"] != "public"):
        return str(facts["own"])
    raise StoreError(
        f"the PostgreSQL role {facts['role']} has no schema to keep a fleet in; "
        f"run CREATE SCHEMA IF NOT EXISTS {SCHEMA} and GRANT ALL ON SCHEMA {SCHEMA} TO {facts['role']}"
    )


def stored_format(connection: Connection, schema: str) -> int:
    if not _has_tables(connection, schema):
        return 0
    version: int = connection.execute("SELECT version FROM format").fetchall()[0]["version"]
    refuse_newer("the fleet has", version, len(MIGRATIONS))
    return version


def check_encoding(connection: Connection) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise StoreError(f"the PostgreSQL database has the encoding {encoding}; create one with UTF8")


def migrate(connection: Connection, schema: str = SCHEMA) -> None:
    """In one transaction. Of several processes that try at once, one does it and the others wait."""
    steps = MIGRATIONS[stored_format(connection, schema) :]
    if not steps or (steps == [_to_format_2] and _has_additions(connection)):
        return
    check_encoding(connection)
    with connection.transaction():
        connection.execute(f"SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        # Even with IF NOT EXISTS, CREATE SCHEMA needs a right on the whole database.
        if not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [schema]).rowcount:
            connection.execute(SQL("CREATE SCHEMA {}").format(Identifier(schema)))
        steps = MIGRATIONS[stored_format(connection, schema) :]
        for step in steps:
            step(connection)
        if steps != [_to_format_2]:
            connection.execute(f"UPDATE format SET version = {len(MIGRATIONS)}")
