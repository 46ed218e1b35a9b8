"""The least that a crawl can do: aiohttp and selectolax, with no robots.txt, retry or store. Takes SEED CONNECTIONS."""

import asyncio
import json
import sys
from pathlib import Path
from typing import TextIO
from urllib.parse import urljoin

import aiohttp
from selectolax.lexbor import LexborHTMLParser


async def crawl(seed: str, connections: int, pages: TextIO) -> None:
    root, seen, slots = urljoin(seed, "/"), {seed}, asyncio.Semaphore(connections)

    async def visit(url: str) -> None:
        async with slots, session.get(url, allow_redirects=False) as response:
            body = await response.read()
        if response.status != 200 or response.content_type != "text/html":
            return
        tree = LexborHTMLParser(body)
        title = tree.css_first("title")
        print(json.dumps({"url": url, "title": title.text() if title else None}), file=pages)
        for reference in {(node.attrs.get("href") or "").partition("#")[0] for node in tree.tags("a")}:
            if (link := urljoin(url, reference)).startswith(root) and link not in seen:
                seen.add(link)
                visits.create_task(visit(link))

    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as visits:
        visits.create_task(visit(seed))


if __name__ == "__main__":
    with Path("pages.jsonl").open("w") as output:
        asyncio.run(crawl(sys.argv[1], int(sys.argv[2]), output))
