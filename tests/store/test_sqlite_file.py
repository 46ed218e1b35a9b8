import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest
from leasing import entries, fetched, take

from syndscrapy.errors import StoreError, UnknownCrawlError
from syndscrapy.frontier import open_frontier
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store.sqlite.catalog import SqliteCatalog


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


async def test_all_files_are_private_and_a_body_is_stored_once(tmp_path):
    store = await SqliteCatalog(tmp_path).create("t", "site", [], {})
    frontier = await open_frontier(store, CrawlConfig(delay=0))
    await frontier.add(entries("a/1", "a/2"))
    body = b"the same " * 1000
    await frontier.settle(
        [fetched(lease, body=body, raw_sha256=sha256(body).hexdigest()) for lease in await take(frontier)]
    )
    assert {file.stat().st_mode & 0o777 for file in tmp_path.rglob("*") if file.is_file()} == {0o600}
    await frontier.close()
    await store.close()
    ((size,),) = sql(tmp_path / "t.sqlite3", "SELECT length(zstd) FROM bodies")
    assert size < 100
    assert [file.name for file in tmp_path.rglob("*") if file.is_file()] == ["t.sqlite3"]


async def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    catalog, path = SqliteCatalog(tmp_path), tmp_path / "t.sqlite3"
    await (await catalog.create("t", "site", [], {})).close()
    sql(path, "PRAGMA user_version = 999")
    before = path.read_bytes()
    for opening in (catalog.open("t"), catalog.create("t", "site", [], {})):
        with pytest.raises(StoreError, match=r"format 999.*upgrade"):
            await opening
    assert path.read_bytes() == before


async def test_other_files_are_not_taken_for_crawls(tmp_path):
    catalog = SqliteCatalog(tmp_path)
    sql(tmp_path / "foreign.sqlite3", "CREATE TABLE accounts (name)")
    (tmp_path / "junk.sqlite3").write_text("not a database " * 100)
    with pytest.raises(StoreError, match="not a syndscrapy crawl"):
        await catalog.create("foreign", "site", [], {})
    with pytest.raises(StoreError, match="not a database"):
        await catalog.open("junk")


async def test_a_file_whose_creator_died_can_be_created_again(tmp_path):
    catalog = SqliteCatalog(tmp_path)
    (tmp_path / "t.sqlite3").touch()
    with pytest.raises(UnknownCrawlError):
        await catalog.open("t")
    assert await (await catalog.create("t", "site", ["http://a/"], {})).seeds() == ["http://a/"]
