"""Recovering from a clock that was ahead, and so has left every host and page waiting for a time that is far off."""

import json

from syndscrapy.records import from_fields, to_json
from syndscrapy.store.base import CLOCK_TOLERANCE, Resource
from syndscrapy.store.sqlite.file import SqliteFile


def seconds_ahead(file: SqliteFile, now: float) -> float:
    """How far the crawl's last lease lies in the future, or 0 if the clock has not gone back."""
    ahead: float = (file.value("SELECT leased_at FROM crawl") or 0) - now
    return ahead if ahead > CLOCK_TOLERANCE else 0


def rewind(file: SqliteFile, now: float) -> None:
    """Move the stored times back as far as the clock has gone, so that each wait keeps its length.

    The caller holds the write transaction.
    """
    if not (ahead := seconds_ahead(file, now)):
        return
    times = {"now": now, "ahead": ahead}
    file.execute("UPDATE crawl SET leased_at = :now", times)
    file.execute(
        "UPDATE queues SET next_at = next_at - :ahead, rest_until = rest_until - :ahead,"
        " leased_at = min(leased_at - :ahead, :now) WHERE next_at > :now",
        times,
    )
    file.execute("UPDATE urls SET due = due - :ahead WHERE stage = 'delayed'", times)
    file.execute("UPDATE notes SET value = value - :ahead WHERE (kind, name) = ('budget', 'full_at')", times)
    query = "SELECT url_id, next_at, state FROM resources WHERE json_extract(state, '$.checked_at') > :now"
    for url_id, next_at, state in file.execute(query, times).fetchall():
        resource = from_fields(Resource, json.loads(state) | {"next_at": next_at or 0}).checked_no_later_than(now)
        update = "UPDATE resources SET next_at = ?, state = ? WHERE url_id = ?"
        file.execute(update, (next_at and resource.next_at, to_json(resource), url_id))
