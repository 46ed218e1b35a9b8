"""Each store's migrations: run once however many ask, all or nothing, and never backwards."""

import asyncio
import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from multiprocessing import get_context

import psycopg
import pytest
from daemons import emptied_daemons
from psycopg.rows import dict_row

from syndscrapy.errors import StoreError
from syndscrapy.store import local_catalog
from syndscrapy.store.postgres import migrations as postgres_migrations
from syndscrapy.store.postgres import redis_migrations
from syndscrapy.store.sqlite import migrations as sqlite_migrations

_numbers = count()


class OldSqlite:
    steps = sqlite_migrations.MIGRATIONS

    def __init__(self, directory):
        self._directory = directory
        with closing(sqlite3.connect(directory / "t.sqlite3", isolation_level=None)) as connection:
            self.steps[0](connection)
            connection.executescript("PRAGMA user_version = 1; PRAGMA journal_mode = WAL")
            connection.execute("INSERT INTO crawl VALUES ('active', 0, 'site', '', '{}')")
            connection.execute("INSERT INTO seeds VALUES (1, 'old')")

    def open(self):
        async def reopen():
            await (await local_catalog(self._directory).open("t")).close()

        asyncio.run(reopen())

    def edit(self, connection):
        connection.execute("UPDATE seeds SET url = url || ' edited'")

    def read(self):
        with closing(sqlite3.connect(self._directory / "t.sqlite3")) as connection:
            return connection.execute("SELECT user_version, url FROM pragma_user_version, seeds").fetchone()


class OldPostgres(OldSqlite):
    steps = postgres_migrations.MIGRATIONS

    def __init__(self, _):
        server, name = emptied_daemons()[1], f"old{next(_numbers)}"
        server.ask(f"CREATE DATABASE {name}")
        self._dsn = server.dsn.removesuffix("postgres") + name + "?options=-csearch_path%3Dsyndscrapy"
        with psycopg.connect(self._dsn) as connection:
            connection.execute("CREATE SCHEMA syndscrapy")
            self.steps[0](connection)
            connection.execute("UPDATE format SET version = 1; INSERT INTO seeds VALUES (1, 1, 'old')")

    def open(self):
        with psycopg.connect(self._dsn, autocommit=True, row_factory=dict_row) as connection:
            postgres_migrations.migrate(connection)

    def read(self):
        with psycopg.connect(self._dsn) as connection:
            return connection.execute("SELECT version, url FROM format, seeds").fetchone()


class OldRedis:
    steps = redis_migrations.MIGRATIONS

    def __init__(self, _):
        self._client = emptied_daemons()[0].client
        self._client.mset({"syndscrapy:format": 1, "value": "old"})

    def open(self):
        redis_migrations.migrate(self._client)

    def edit(self, client, transaction):
        transaction.append("value", " edited")

    def read(self):
        return int(self._client.get("syndscrapy:format")), self._client.get("value").decode()


@pytest.fixture(params=[OldSqlite, OldPostgres, OldRedis])
def old(request, tmp_path):
    store = request.param(tmp_path)
    steps = list(store.steps)
    yield store
    store.steps[:] = steps


def test_several_openers_at_once_migrate_once(old):
    old.steps.append(lambda *handles: (old.edit(*handles), time.sleep(0.1)))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: old.open(), range(3)))
    assert old.read() == (len(old.steps), "old edited")


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_kill_in_the_middle_changes_nothing(old):
    old.steps.append(lambda *handles: (old.edit(*handles), os.kill(os.getpid(), signal.SIGKILL)))
    (process := get_context("fork").Process(target=old.open)).start()
    process.join()
    assert (process.exitcode, old.read()) == (-signal.SIGKILL, (1, "old"))
    old.steps[-1] = old.edit
    old.open()
    assert old.read() == (len(old.steps), "old edited")


def test_a_newer_format_is_refused(old):
    old.steps.append(old.edit)
    old.open()
    old.steps.pop()
    with pytest.raises(StoreError, match=rf"format {len(old.steps) + 1}, and this syndscrapy reads up to .*upgrade"):
        old.open()


async def test_reading_leaves_a_file_to_its_release_and_writing_does_not(tmp_path):
    old = OldSqlite(tmp_path)
    for _ in range(2):
        async with await local_catalog(tmp_path).open("t") as store:
            assert (await store.seeds(), await store.pages(), old.read()[0]) == (["old"], [], 1)
    async with await local_catalog(tmp_path).open("t") as store:
        await store.revise({"tags": ["lamps"]})
    assert old.read()[0] == 2


def test_opening_leaves_a_fleet_to_its_release():
    old = OldPostgres(None)
    old.open()
    old.open()
    assert old.read() == (1, "old")
