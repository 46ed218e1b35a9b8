"""Rechecking the crawl "t" in the test's process, and reading its log."""

import asyncio

from syndscrapy.reports.groups import read_groups
from syndscrapy.reports.history import read_changes
from syndscrapy.runtime.operations import recheck as monitoring
from syndscrapy.store import open_catalog


def recheck(force=True, limit=None, **options):
    return asyncio.run(monitoring.recrawl(open_catalog(), "t", options, force=force, limit=limit))


def counts(**options):
    return {name: count for name, count in recheck(**options).counts.items() if count}


def stored(read):
    async def run():
        async with await open_catalog().open("t") as store:
            return await read(store)

    return asyncio.run(run())


def log(everything=False):
    async def read(store):
        return [change async for change in read_changes(store, everything=everything)]

    return stored(read)


def groups(since=0, **options):
    async def read(store):
        return [group async for group in read_groups(store, since, **options)]

    return stored(read)
