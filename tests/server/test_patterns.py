import json
import re
from itertools import combinations
from pathlib import Path

from web import linking

from syndscrapy.runtime import ResumableCrawler
from syndscrapy.runtime.service import Service
from syndscrapy.server.bodies import PATTERN_FIELDS
from syndscrapy.server.mcp import tools
from syndscrapy.settings.config import CrawlConfig

POSTS = [f"/blog/post-{name}" for name in "abcdefghijkl"]


def blog():
    pages = {"/": linking("Home", *POSTS, "/logout.php")}
    for path in POSTS:
        body = f'<p>All about {path[::-1]}.</p><a rel="nofollow" href="{path}?reply=7">Reply</a>'
        pages[path] = pages[f"{path}?reply=7"] = linking(path, extra=body)
    return pages


def test_a_family_is_shown_chosen_and_forgotten(api, site):
    web = site(blog())
    crawl = api.crawl(web, monitor=False)
    replies, posts = sorted(api.get(crawl + "/patterns")[:2], key=lambda family: family["distinct"])
    assert (posts["pattern"].partition("/")[2], posts["distinct"], posts["cut"]) == ("blog/{name}", 12, False)
    assert replies["cut"] and replies["copies"] == replies["pages"] == 12 - replies["skipped"]["trap"]
    assert [path for path in web.pages if re.search(replies["exclude"], web.origin + path)] == [
        f"{path}?reply=7" for path in POSTS
    ]
    (action,) = api.get(crawl + "/skipped", reason="action")["items"]
    assert (action["url"], action["parent_url"]) == (web / "logout.php", web / "")
    assert api.get(crawl + "/skipped", limit=1)["has_more"]

    assert len(api.get(crawl + "/results", distinct=True)["items"]) == 13
    chosen = api.get(crawl + "/export", format="json", distinct=True, match="post-[ab]")
    assert sorted(record["title"] for record in chosen) == POSTS[:2]
    assert api.refusal("GET", crawl + "/export", match="(")["field"] == "match"
    assert api.refusal("POST", crawl + "/forget", {"match": ".*"})["field"] == "match"
    assert "RE2" in api.refusal("GET", crawl + "/export", match="post-(?!a)")["message"]
    assert "RE2" in api.refusal("POST", crawl + "/forget", {"match": "post-(?!a)"})["message"]

    for dry_run in (True, False):
        result = api("POST", crawl + "/forget", {"match": replies["exclude"], "dry_run": dry_run})
        assert result["pages"] == replies["pages"]
    stats = api.get(crawl)["stats"]
    assert (stats["done"], stats["skipped_by_reason"]) == (13, {"forgotten": 12, "action": 1})


async def test_python_and_mcp_can_do_the_same(site):
    web, crawler = site(blog()), ResumableCrawler()
    await crawler.start([web / ""], crawl_id="t")
    assert [family.pattern.partition("/")[2] for family in await crawler.patterns("t") if family.cut] == [
        "blog/*?reply=*"
    ]
    assert [each.url async for each in crawler.skipped("t", reason="action")] == [web / "logout.php"]
    assert len((await crawler.sync("t", "folder", distinct=True, match="post-[ab]")).added) == 2
    cursor = await crawler.export("t", "all.jsonl", since="start")
    assert (await crawler.forget("t", "post-l$")).pages == 1
    await crawler.export("t", "news.jsonl", since=cursor)
    (marker,) = map(json.loads, Path("news.jsonl").read_text().splitlines())
    assert (marker["url"], marker["change"]) == (web / "blog/post-l", "gone")

    mcp = tools.Tools(Service({}, None, 5))
    assert '"cut":true' in await mcp.get_patterns(tools.Patterns(crawl_id="t"))
    assert "logout.php (action)" in await mcp.get_skipped(tools.Skipped(crawl_id="t", reason="action"))
    assert "Pages removed: 1." in await mcp.forget(tools.Forget(crawl_id="t", match="post-k$"))


def test_facets_that_are_written_as_paths_are_one_family(api, site):
    mixes = (mix for size in (1, 2, 3) for mix in combinations("bcdfghj", size))
    facets = [f"/shop/shoes/{'/'.join(mix)}" for mix in mixes]
    others = ["/shop/shoes", "/shop/hats/red", "/shop/hats/blue"]
    web = site({"/": linking("home", *facets, *others), "*": linking("a list")})
    largest, hats, *_ = api.get(api.crawl(web, monitor=False, max_pages=2) + "/patterns")
    assert [family["pattern"].partition("/")[2] for family in (largest, hats)] == ["shop/shoes/*", "shop/hats/{name}"]
    assert largest["pages"] + largest["queued"] + sum(largest["skipped"].values()) == len(facets)
    assert [path for path in facets + others if re.search(largest["exclude"], web.origin + path)] == facets


def test_every_option_that_takes_patterns_is_bounded():
    fields = CrawlConfig.model_fields.items()
    assert {name for name, field in fields if "REGEX" in str(field.json_schema_extra)} == PATTERN_FIELDS - {"match"}
