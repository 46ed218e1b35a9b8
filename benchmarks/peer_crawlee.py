"""Crawlee with storage in memory: ParselCrawler, or when tuned a selectolax parser. Takes SEED CONNECTIONS SET_UP."""

import asyncio
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import AbstractHttpCrawler, AbstractHttpParser, ParsedHttpCrawlingContext, ParselCrawler
from crawlee.http_clients import HttpResponse
from crawlee.storage_clients import MemoryStorageClient
from selectolax.lexbor import LexborHTMLParser, LexborNode


class Lexbor(AbstractHttpParser[LexborHTMLParser, LexborNode]):
    async def parse(self, response: HttpResponse) -> LexborHTMLParser:
        return LexborHTMLParser(await response.read())

    async def parse_text(self, text: str) -> LexborHTMLParser:
        return LexborHTMLParser(text)

    async def select(self, parsed_content: LexborHTMLParser, selector: str) -> Sequence[LexborNode]:
        return parsed_content.css(selector)

    def is_matching_selector(self, parsed_content: LexborHTMLParser, selector: str) -> bool:
        return parsed_content.css_matches(selector)

    def find_links(self, parsed_content: LexborHTMLParser, selector: str, attribute: str) -> Iterable[str]:
        """Each page once, however many of its anchors are linked, as in the tuned spider."""
        links = ((node.attrs.get(attribute) or "").partition("#")[0].strip() for node in parsed_content.css(selector))
        return dict.fromkeys(filter(None, links))


async def crawl(seed: str, connections: int, is_tuned: bool) -> None:
    kind = AbstractHttpCrawler.create_parsed_http_crawler_class(Lexbor()) if is_tuned else ParselCrawler
    crawler = kind(
        concurrency_settings=ConcurrencySettings(
            min_concurrency=connections, desired_concurrency=connections, max_concurrency=connections
        ),
        configuration=Configuration(log_level="WARNING"),
        respect_robots_txt_file=True,
        retry_on_blocked=False,
        storage_client=MemoryStorageClient(),
        use_session_pool=False,
    )

    @crawler.router.default_handler
    async def read(context: ParsedHttpCrawlingContext[Any]) -> None:
        if context.http_response.headers.get("content-type", "").startswith("text/html"):
            if is_tuned:
                title = (node := context.parsed_content.css_first("title")) and node.text()
            else:
                title = context.parsed_content.css("title::text").get()
            await context.push_data({"url": context.request.url, "title": title})
            # Only the "same-domain" strategy would download the public suffix list.
            await context.enqueue_links(strategy="same-origin")

    await crawler.run([seed])
    with Path("pages.jsonl").open("w") as pages:
        async for page in (await crawler.get_dataset()).iterate_items():
            print(json.dumps(page), file=pages)


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "tuned"))
