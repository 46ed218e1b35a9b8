"""crawlberg with no browser; when tuned, with no conversion to Markdown either. Takes SEED CONNECTIONS SET_UP."""

import asyncio
import json
import sys
from ipaddress import ip_network
from pathlib import Path
from typing import TextIO

from crawlberg import BrowserConfig, ContentConfig, CrawlConfig, HostMatcher, SsrfPolicy, crawl, create_engine

LOOPBACK = ip_network("127.0.0.0/8")
ELSEWHERE = [*ip_network("0.0.0.0/0").address_exclude(LOOPBACK), ip_network("::/0")]


async def write_pages(seed: str, connections: int, is_tuned: bool, pages: TextIO) -> None:
    # The converter has no switch, but it stops at this depth. Titles and links are read apart from it.
    least = ContentConfig(max_depth=1, include_document_structure=False, extract_metadata=False)
    config = CrawlConfig(
        browser=BrowserConfig(mode="never"),
        content=least if is_tuned else ContentConfig(),
        download_documents=False,
        max_concurrent=connections,
        rate_limit_ms=0,
        respect_robots_txt=True,
        ssrf=SsrfPolicy(
            allowlist=[HostMatcher.cidr(str(LOOPBACK))],
            denylist=[HostMatcher.cidr(str(network)) for network in ELSEWHERE],
        ),
        stay_on_domain=True,
    )
    for page in (await crawl(create_engine(config), seed)).pages:
        if page.status_code == 200:
            print(json.dumps({"url": page.url, "title": page.metadata.title}), file=pages)


if __name__ == "__main__":
    with Path("pages.jsonl").open("w") as output:
        asyncio.run(write_pages(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "tuned", output))
