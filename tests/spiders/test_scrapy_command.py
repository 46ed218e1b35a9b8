import json

import pytest
from web import FORBIDDEN, ladder, linking, moved


@pytest.fixture
def scrapy(shell, monkeypatch):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "syndscrapy.settings.project")
    return lambda *arguments, **options: shell(
        "crawl", "site", "-a", "crawl_id=t", *arguments, module="scrapy", **options
    )


@pytest.mark.parametrize("reactor", [True, False])
def test_it_is_guarded_with_and_without_a_reactor(scrapy, shell, site, tmp_path, reactor):
    inner = site(address=FORBIDDEN)
    web = site({"/": linking("home", "/out"), "/out": moved(inner / "")})
    log = scrapy("-a", f"seed={web / ''}", "-O", "out.jsonl", "-s", f"TWISTED_REACTOR_ENABLED={reactor}").stderr
    feed = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    for fed, exported in zip(feed, shell.rows("export", "t"), strict=True):
        assert fed.items() >= exported.items()
    assert "br, zstd" in web.visits[0].headers["accept-encoding"]  # only the guarded handler asks for that here
    assert "Incomplete: 1 page failed: 1 egress_denied" in log and "listening" not in log
    assert inner.sockets == []


def test_the_command_line_resumes_what_scrapy_began(scrapy, shell, site):
    web = site(ladder(9))
    scrapy("-a", f"seed={web / ''}", "-a", "max_pages=4")
    shell("resume", "t", "--max-pages", 99)
    assert shell.titles() == sorted(web.asked) == sorted(web.pages)


@pytest.mark.parametrize(("argument", "named"), [("max_page=1", "did you mean max_pages"), ("delay=0", "-a seed=")])
def test_a_mistake_fails_the_command(scrapy, tmp_path, argument, named):
    log = scrapy("-a", argument, "-O", "out.jsonl", status=1).stderr
    assert log.count(named) == 1 and "Traceback" not in log
    assert list(tmp_path.iterdir()) == []


KILLED_ONCE = """
import os, pathlib, scrapy

class Titles(scrapy.Spider):
    name = "titles"
    custom_settings = {"ADDONS": {"syndscrapy.Addon": 100}, "SYNDSCRAPY_CRAWL_ID": "t", "CONCURRENT_REQUESTS": 1}

    async def start(self):
        yield scrapy.Request(self.home)

    def parse(self, response):
        if response.url.endswith("/5") and not pathlib.Path("killed").exists():
            pathlib.Path("killed").touch()
            os.kill(os.getpid(), 9)
        yield {"title": response.css("title::text").get()}
        yield from response.follow_all(css="a")
"""


def test_an_appended_feed_misses_nothing_after_a_kill(shell, site, tmp_path):
    web = site(ladder(8))
    (tmp_path / "titles.py").write_text(KILLED_ONCE)
    command = ("runspider", "titles.py", "-a", f"home={web / ''}", "-o", "out.jsonl")
    assert "is resumed" not in shell(*command, module="scrapy", status=-9).stderr
    assert "'syndscrapy export t --items' gives the whole" in shell(*command, module="scrapy").stderr
    fed = [json.loads(line)["title"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert sorted(fed) == sorted(web.pages)
