"""The formats of a fleet's keys in Redis, and the steps from each to the next.

A step reads through the client, and writes through the transaction, which takes effect together with the new number.
Queues need no step of their own: once their keys are renamed or dropped, workers refill them from PostgreSQL.
"""

from collections.abc import Callable
from typing import Any

from redis import Redis
from redis.client import Pipeline

from syndscrapy.store.formats import refuse_newer

FORMAT_KEY = "syndscrapy:format"


def _to_format_1(client: Redis, transaction: Pipeline) -> None:
    """Scripts make each key when they first need it."""


#: A format's number is its place here. Never edit a step that a release has shipped.
MIGRATIONS: list[Callable[[Redis, Pipeline], None]] = [_to_format_1]


def migrate(client: Redis) -> None:
    def next_step(transaction: Pipeline) -> None:
        if (version := stored_format(client)) < len(MIGRATIONS):
            transaction.multi()
            MIGRATIONS[version](client, transaction)
            transaction.set(FORMAT_KEY, version + 1)

    while stored_format(client) < len(MIGRATIONS):
        client.transaction(next_step, FORMAT_KEY)  # it starts again if another process got there first


def stored_format(client: Redis) -> int:
    stored: Any = client.get(FORMAT_KEY)
    refuse_newer("Redis holds", version := int(stored or 0), len(MIGRATIONS))
    return version
