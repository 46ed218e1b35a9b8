from urllib.parse import urlsplit

from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Titles(CrawlSpider):
    name = "titles"
    rules = [Rule(LinkExtractor(), callback="parse_start_url", follow=True)]

    def __init__(self, url, **kwargs):
        super().__init__(**kwargs)
        self.url = url
        self.allowed_domains = [urlsplit(url).hostname]

    async def start(self):
        yield Request(self.url)

    def parse_start_url(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
