import json
from pathlib import Path

from apps import app

SPIDER = """
import scrapy

class Titles(scrapy.Spider):
    name = "titles"
    custom_settings = {"ADDONS": {"syndscrapy.Addon": 100}, "SYNDSCRAPY_CRAWL_ID": "t", "SYNDSCRAPY_RENDER": "auto"}

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
"""


def test_a_spiders_own_requests_are_rendered(site, shell):
    web = site({"/": app("location = '/app'"), "/app": app("show(prose)")})
    Path("titles.py").write_text(SPIDER)
    shell("runspider", "titles.py", "-a", f"url={web / ''}", "-O", "items.json", module="scrapy")
    assert json.loads(Path("items.json").read_text()) == [{"url": web / "app", "title": "shown"}]
    assert [row["engine"] for row in shell.rows("export", "t")] == ["browser"]
