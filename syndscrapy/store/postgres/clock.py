"""Recovering from a time when the database's own clock was ahead, which has left everything waiting for a far-off time.

A worker's clock that is ahead needs none of this, as its checks are stored with the database's time.
"""

from syndscrapy.records import to_json
from syndscrapy.store.base import BATCH, CLOCK_TOLERANCE
from syndscrapy.store.damage import if_sound
from syndscrapy.store.postgres.batch import NOW, OURS, Batch
from syndscrapy.store.rows import resource_from

#: Twice the longest that a host rests, a retry waits or a lease lasts. What ends later was set by such a clock.
LONGEST_WAIT = 2 * 24 * 3600

_WAITING = f"FROM resources WHERE {OURS} AND next_at IS NOT NULL"
#: A cast to JSON would fail on a damaged row.
_IS_AHEAD = f"""substring(state FROM '"checked_at":([0-9]{{1,15}})')::float8 > {NOW} + {CLOCK_TOLERANCE}"""
#: Whether the page that is due first, or the one that is due last, was checked in the future. It reads two rows.
WAS_AHEAD = f"""EXISTS (
    SELECT FROM ((SELECT state {_WAITING} ORDER BY next_at LIMIT 1)
        UNION ALL (SELECT state {_WAITING} ORDER BY next_at DESC LIMIT 1)) AS ends
    WHERE {_IS_AHEAD})"""


def rewind(batch: Batch) -> None:
    """Move each such page's due time back as far as the clock has gone, so that its wait keeps its length."""
    if not batch.query(f"SELECT 1 WHERE {WAS_AHEAD}"):
        return
    query = f"SELECT url_id, next_at, state {_WAITING} AND url_id > %(after)s AND {_IS_AHEAD} ORDER BY url_id"
    after = 0
    while rows := batch.query(f"{query} LIMIT {BATCH}", after=after):
        for row in rows:
            after = row["url_id"]
            if stored := if_sound(lambda each: resource_from(each["state"], "", next_at=each["next_at"]), row):
                resource = stored.checked_no_later_than(batch.now)
                columns = {"next_at": resource.next_at, "weight": resource.weight, "state": to_json(resource)}
                batch.put("resources", after, {"url_id": after, **columns})


def end_far_waits(batch: Batch) -> None:
    """Let such rests end, and such workers expire. One that is still alive has renewed its leases since."""
    for table, column in (("workers", "expires"), ("origins", "rest_until")):
        batch.query(f"UPDATE {table} SET {column} = 0 WHERE {OURS} AND {column} > {NOW} + {LONGEST_WAIT}")
