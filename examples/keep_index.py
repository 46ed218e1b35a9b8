"""Keep an index of chunks in step with a site: `python examples/keep_index.py URL`, as often as you like.

The index here is a SQLite table. For a vector store, embed the chunks where this inserts them.
"""

import asyncio
import json
import sqlite3
import sys
from itertools import groupby

from syndscrapy.runtime import ResumableCrawler

index = sqlite3.connect("index.db")
index.executescript("""
    CREATE TABLE IF NOT EXISTS chunks (id PRIMARY KEY, page, link, text);
    CREATE INDEX IF NOT EXISTS chunks_by_page ON chunks (page);
    CREATE TABLE IF NOT EXISTS progress AS SELECT 'start' AS cursor;
""")


def update(page: str, rows: list[dict]) -> tuple[int, int]:
    """`rows` are all of the page's chunks, or the marker that it is gone. A chunk keeps its ID with its text."""
    chunks = {row["id"]: row for row in rows if row["change"] != "gone"}
    known = {key for (key,) in index.execute("SELECT id FROM chunks WHERE page = ?", (page,))}
    for key in known - chunks.keys():
        index.execute("DELETE FROM chunks WHERE id = ?", (key,))
    for key in chunks.keys() - known:
        link = chunks[key]["url"] + (f"#{chunks[key]['anchor']}" if chunks[key]["anchor"] else "")
        index.execute("INSERT INTO chunks VALUES (?, ?, ?, ?)", (key, page, link, chunks[key]["text"]))
    return len(chunks.keys() - known), len(known - chunks.keys())


async def main(url: str) -> None:
    crawler = ResumableCrawler()
    (cursor,) = index.execute("SELECT cursor FROM progress").fetchone()
    if cursor == "start":
        await crawler.start(url, crawl_id="index")
    else:
        await crawler.recrawl("index", force=True)
    cursor = await crawler.export("index", "updates.jsonl", format="chunks", since=cursor)
    with index, open("updates.jsonl", encoding="utf-8") as lines:  # noqa: PTH123
        pages = groupby(map(json.loads, lines), lambda row: row["source_url"])
        counts = [update(page, list(rows)) for page, rows in pages]
        index.execute("UPDATE progress SET cursor = ?", (cursor,))  # with the chunks, so a crash loses nothing
    print(f"{sum(added for added, _ in counts)} chunks added, {sum(removed for _, removed in counts)} removed")


asyncio.run(main(sys.argv[1]))
