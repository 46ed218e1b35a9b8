"""An ordinary Scrapy spider that follows every link of one site, and keeps each page's URL and title."""

import re
from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import urljoin, urlsplit

import scrapy
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor


class PlainSpider(scrapy.Spider):
    name = "plain"
    custom_settings = {
        "DOWNLOAD_DELAY": 0,
        "HTTPPROXY_ENABLED": False,
        "LOG_LEVEL": "WARNING",
        "REMOTE_CONTROL_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, seed: str, set_up: str = "tuned", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.seed, self.is_tuned = seed, set_up == "tuned"
        self.allowed_domains = [urlsplit(seed).hostname]
        self.links = LinkExtractor(allow="^" + re.escape(urljoin(seed, "/")))

    async def start(self) -> AsyncIterator[scrapy.Request]:
        yield scrapy.Request(self.seed)

    def parse(self, response: Response) -> Iterator[Any]:
        if isinstance(response, HtmlResponse):
            yield {"url": response.url, "title": response.css("title::text").get()}
            links = self.links.extract_links(response)
            if self.is_tuned:  # one request for a page, however many of its anchors are linked
                yield from map(scrapy.Request, dict.fromkeys(link.url.partition("#")[0] for link in links))
            else:
                yield from response.follow_all(links)
