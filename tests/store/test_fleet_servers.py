"""A fleet's servers as operators really set them up: narrow rights, poolers, failovers."""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from daemons import HOST, Alias, Daemon, Postgres, Redis, emptied_daemons
from leasing import entries, fetched, records, take

import syndscrapy
from syndscrapy.errors import StoreError
from syndscrapy.frontier import open_frontier
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store import examine_server
from syndscrapy.store.postgres import pool
from syndscrapy.store.postgres.catalog import PostgresCatalog
from syndscrapy.store.postgres.diagnosis import REDIS_COMMANDS
from syndscrapy.store.postgres.outages import OutageError
from syndscrapy.store.postgres.servers import Servers

PACKAGE = Path(syndscrapy.__file__).parent


@pytest.fixture
def redis():
    return emptied_daemons()[0]


@pytest.fixture
def postgres():
    return emptied_daemons()[1]


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(redis_url, dsn):
            stack.callback((catalog := PostgresCatalog(Servers(redis_url, dsn))).close)
            return catalog

        yield connect


async def crawl_one_page(catalog):
    store = await catalog.create("t", "site", ["http://a/1"], {})
    frontier = await open_frontier(store, CrawlConfig(delay=0))
    await frontier.add(entries("a/1"))
    async with store.lock("webhook"):
        await frontier.settle([fetched(lease) for lease in await take(frontier)])
    await frontier.close()
    pages = list(await records(store))
    await catalog.delete("t")
    return pages


def limited_role(postgres, grants):
    """The DSN of a new role in a new database, with no rights but `grants`."""
    name = f"role_{secrets.token_hex(4)}"
    postgres.ask(f"CREATE ROLE {name} LOGIN")
    postgres.ask(f"CREATE DATABASE {name}")
    postgres.ask(f"REVOKE ALL ON SCHEMA public FROM PUBLIC; {grants}".replace("ROLE_", name), database=name)
    return f"postgresql://{name}@{HOST}:{postgres.port}/{name}"


@pytest.mark.parametrize(
    "grants",
    [
        "CREATE SCHEMA syndscrapy; GRANT USAGE, CREATE ON SCHEMA syndscrapy TO ROLE_",
        'CREATE SCHEMA "Their own" AUTHORIZATION ROLE_; ALTER ROLE ROLE_ SET search_path = "Their own"',
        "GRANT ALL ON SCHEMA public TO ROLE_",
    ],
)
async def test_a_role_with_rights_on_one_schema_runs_a_fleet(redis, postgres, connect, grants):
    dsn = limited_role(postgres, grants)
    assert await examine_server("PostgreSQL", dsn)
    assert await crawl_one_page(connect(redis.url, dsn)) == ["a/1"]
    assert await examine_server("PostgreSQL", dsn)


@pytest.mark.parametrize("grants", ["", "CREATE SCHEMA syndscrapy; GRANT USAGE ON SCHEMA syndscrapy TO ROLE_"])
async def test_a_role_with_no_room_for_tables_is_told_what_to_grant(postgres, grants):
    with pytest.raises(StoreError, match="GRANT ALL ON SCHEMA syndscrapy TO role_"):
        await examine_server("PostgreSQL", limited_role(postgres, grants))


class PgBouncer(Daemon):
    crash, ask, ping = signal.SIGKILL, Postgres.ask, Postgres.ping

    def __init__(self, postgres, mode):
        super().__init__()
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self.directory, self.options.setdefault("user", "nobody"))
        Path(self.directory, "pool.ini").write_text(
            f"[databases]\npostgres = host={HOST} port={postgres.port} user=test\n[pgbouncer]\nauth_type = any\n"
            f"listen_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\npool_mode = {mode}\n"
        )
        self.command = [shutil.which("pgbouncer") or "/usr/sbin/pgbouncer", "pool.ini"]
        self.dsn = f"postgresql://test@{HOST}:{self.port}/postgres"


async def test_a_pooler_is_refused_only_in_transaction_mode(redis, postgres, connect):
    with PgBouncer(postgres, "transaction") as pooler, pytest.raises(StoreError, match="transaction mode"):
        await examine_server("PostgreSQL", pooler.dsn)
    with PgBouncer(postgres, "session") as pooler:
        assert await examine_server("PostgreSQL", pooler.dsn)
        assert await crawl_one_page(connect(redis.url, pooler.dsn)) == ["a/1"]


async def test_an_evicting_redis_is_named(redis):
    redis.client.config_set("maxmemory-policy", "allkeys-lru")
    try:
        with pytest.raises(StoreError, match=r"may evict keys.*allkeys-lru; set maxmemory-policy noeviction"):
            await examine_server("Redis", redis.url)
    finally:
        redis.client.config_set("maxmemory-policy", "noeviction")
    assert (await examine_server("Redis", redis.url), redis.client.keys()) == (redis.client.info()["redis_version"], [])


def with_acl(redis, rules):
    redis.client.execute_command("ACL", "SETUSER", "narrow", "reset", "on", ">word", *rules.split())
    return redis.url.replace("//", "//narrow:word@")


@pytest.mark.parametrize(
    ("rules", "fix"),
    [
        ("~* +@all -@scripting", r"\+script \+evalsha"),
        ("~* +@all -zadd", r"add \+zadd to"),
        ("~x:* +@all", "~syndscrapy:"),
    ],
)
async def test_missing_acl_rights_are_named(redis, rules, fix):
    with pytest.raises(StoreError, match=fix):
        await examine_server("Redis", with_acl(redis, rules))


async def test_the_rights_that_doctor_asks_for_are_enough(redis, postgres, connect):
    names = {command.split()[0] for command in REDIS_COMMANDS}
    scripts = "".join(file.read_text() for file in (PACKAGE / "frontier/redis/lua").iterdir())
    assert set(re.findall(r"R\('(\w+)'", scripts)) <= names
    url = with_acl(redis, "~syndscrapy:* " + " ".join(f"+{name}" for name in names))
    assert await examine_server("Redis", url) == "unknown"
    assert await crawl_one_page(connect(url, postgres.dsn)) == ["a/1"]


async def test_a_worker_follows_a_redis_failover(redis, postgres, connect):
    with Redis() as old, (alias := Alias(old)).listener:
        catalog = connect(alias.url, postgres.dsn)
        frontier = await open_frontier(await catalog.create("t", "site", [], {}), CrawlConfig(delay=0))
        await frontier.add(entries("a/1"))
        old.client.replicaof(HOST, redis.port)
        with pytest.raises(OutageError, match="read only"):
            await catalog.check()
        old.client.replicaof("NO", "ONE")
        await catalog.check()
        old.client.replicaof(HOST, redis.port)
        alias.target = redis
        catalog.limit_patience(5)
        assert [lease.url for lease in await take(frontier)] == ["http://a/1"]


async def test_an_error_that_will_not_pass_is_not_retried(redis, postgres, connect):
    """psycopg calls an index row that is too large an `OperationalError`, as it does a lost connection."""
    store = await connect(redis.url, postgres.dsn).for_worker(60).create("t", "site", [], {})
    with pytest.raises(StoreError, match="index row") as caught:
        await store.change_note(secrets.token_hex(10_000), "name", lambda _: 1)
    assert not isinstance(caught.value, OutageError)


FREEZER = """
import psycopg, sys
with psycopg.connect(sys.argv[1], application_name="syndscrapy") as connection:
    connection.execute("SELECT FROM syndscrapy.crawls FOR UPDATE")
    with connection.cursor().copy("COPY syndscrapy.seeds FROM STDIN"):
        print(flush=True)
        sys.stdin.read()
"""


async def test_a_client_that_froze_in_mid_message_loses_its_lock(redis, postgres, connect, monkeypatch):
    monkeypatch.setattr(pool, "MAX_IDLE_SECONDS", 0.2)
    store = await connect(redis.url, postgres.dsn).for_worker(60).create("t", "site", [], {})
    command = [sys.executable, "-c", FREEZER, postgres.dsn]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as frozen:
        frozen.stdout.readline()
        assert await store.set_state("paused", only_from=["active"]) == "paused"
        frozen.kill()
