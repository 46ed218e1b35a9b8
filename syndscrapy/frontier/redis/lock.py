"""A job for one worker at a time. It must be safe to do twice, since Redis may forget who has it."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from syndscrapy.errors import StoreError
from syndscrapy.frontier.redis.scripts import run_script
from syndscrapy.store.base import Store
from syndscrapy.store.postgres.servers import key_prefix
from syndscrapy.store.postgres.store import PostgresStore


@asynccontextmanager
async def duty(store: Store, name: str) -> AsyncIterator[bool]:
    """Yields whether the caller has it."""
    assert isinstance(store, PostgresStore)
    servers, key = store.location.servers, f"{key_prefix(store.location.token)}duty:{name}"
    give_up = partial(run_script, servers, "duty", key=key, worker=secrets.token_hex(8))
    take = partial(give_up, seconds=store.lease_seconds)

    async def keep() -> None:
        while True:
            await asyncio.sleep(store.lease_seconds / 4)
            with suppress(StoreError):
                await servers.run(take, quick=True)

    if not await servers.run(take, patient=True, quick=True):
        yield False
        return
    keeping = asyncio.create_task(keep())
    try:
        yield True
    finally:
        keeping.cancel()
        with suppress(StoreError):
            await servers.run(give_up, quick=True)
