"""Orders for origins. PostgreSQL keeps what must outlive Redis. The caller holds the transaction."""

from collections.abc import Sequence

from syndscrapy.frontier.base import HostOrder
from syndscrapy.frontier.redis.queues import Order
from syndscrapy.store.postgres.batch import OURS, Batch

_NAMED = f"""
    SELECT known.* FROM unnest(%(origins)s::text[]) AS wanted,
    LATERAL (SELECT * FROM origins WHERE {OURS} AND md5(origin) = md5(wanted) LIMIT 1) AS known"""


def store_orders(batch: Batch, orders: Sequence[HostOrder]) -> list[Order]:
    rows = {row["origin"]: row for row in batch.query(_NAMED, origins=[order.origin for order in orders])}
    stored = []
    for order in orders:
        rest = max(order.rest, order.pace)
        row = rows.setdefault(order.origin, {"delay": 0, "rest_until": 0, "held": False, "reason": None})
        row.update(
            origin=order.origin,
            delay=row["delay"] if order.delay is None else order.delay,
            rest_until=max(row["rest_until"], rest and batch.now + rest),
            held=row["held"] or order.hold,
            reason=order.reason or row["reason"],
            tick=batch.stamp(),
        )
        batch.put("origins", order.origin, row)
        stored.append((order.origin, row["delay"], row["held"], rest, order.pace))
    return stored


def lift_holds(batch: Batch) -> list[Order]:
    rows = batch.query(f"SELECT * FROM origins WHERE {OURS} AND held")
    for row in rows:
        batch.put("origins", row["origin"], row | {"held": False, "tick": batch.stamp()})
    return [(row["origin"], row["delay"], False, 0, 0) for row in rows]
