"""The formats of a crawl's SQLite file, and the steps from each to the next.

All the steps that a file needs run in one transaction, so they must not commit or call `executescript`.
"""

import sqlite3
from collections.abc import Callable
from importlib import resources

APPLICATION_ID = 0x53594E44  # "SYND"


def _run_script(connection: sqlite3.Connection, script: str) -> None:
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            connection.execute(statement)
            statement = ""


def _to_format_1(connection: sqlite3.Connection) -> None:
    _run_script(connection, resources.files(__package__).joinpath("schema.sql").read_text("utf-8"))
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _has_additions(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'pages_by_content'").fetchone() is not None


def _to_format_2(connection: sqlite3.Connection) -> None:
    """From here on stored JSON may have further fields, which readers of format 1 would fail on.

    Its additions to the tables do not trouble them. So opening makes those, and the first write raises the number.
    """
    if _has_additions(connection):
        return
    # About when the last lease was given, which shows a clock that has gone back since.
    connection.execute("ALTER TABLE crawl ADD leased_at REAL NOT NULL DEFAULT 0")
    connection.execute("UPDATE crawl SET leased_at = (SELECT coalesce(max(leased_at), 0) FROM queues)")
    # A number for the page's content, by which its copies are found.
    connection.execute("ALTER TABLE pages ADD content INTEGER")
    connection.execute("CREATE INDEX pages_by_content ON pages (content) WHERE content IS NOT NULL")


#: A format's number is its place here. Never edit a step that a release has shipped.
MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [_to_format_1, _to_format_2]


def is_readable(connection: sqlite3.Connection, version: int) -> bool:
    return version == len(MIGRATIONS) or (MIGRATIONS[version:] == [_to_format_2] and _has_additions(connection))


def migrate(connection: sqlite3.Connection, version: int, *, for_reading: bool = False) -> None:
    """Bring a file up from `version`, which the caller has read inside its write transaction."""
    if for_reading and MIGRATIONS[version:] == [_to_format_2]:
        _to_format_2(connection)
        return
    for number, step in enumerate(MIGRATIONS[version:], version + 1):
        step(connection)
        connection.execute(f"PRAGMA user_version = {number}")
