"""A site adapter: `syndscrapy crawl URL --spider examples/adapter.py`."""

from collections.abc import Iterator
from typing import Any

from scrapy.http import Response

from syndscrapy import Page
from syndscrapy.spiders import SiteSpider


class Headings(SiteSpider):
    name = "headings"
    max_pages = 1000

    def parse_page(self, response: Response, page: Page) -> Iterator[dict[str, Any]]:
        for heading in response.css("h1"):
            yield {"url": page.final_url, "heading": heading.xpath("normalize-space()").get()}

    def follow_links(self, response: Response, page: Page) -> list[str]:
        return [link for link in page.links if "/account/" not in link]
