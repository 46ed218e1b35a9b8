"""Firecrawl's own Python client, against our server."""

import re
import threading

import pytest
from firecrawl import Firecrawl
from firecrawl.v2.types import ScrapeOptions
from serving import TOKEN
from web import answer, linking, moved, robots

from syndscrapy.server.firecrawl import jobs
from syndscrapy.server.firecrawl.paths import url_pattern

PROSE = "Our workshop has mended old things for forty years, and this page tells how that is done today. "
QUICKLY = {"poll_interval": 0.1}


def article(name, words=""):
    head = f'<html lang="en"><title>{name}</title><meta name="description" content="About {name}">'
    main = f'<main><h1>{name}</h1><p>{PROSE}{words}</p><p class="note">{PROSE}<a href="/blog#top">Noted</a></p></main>'
    return answer(f"{head}<script>x()</script>{main}<footer>Imprint</footer>")


@pytest.fixture
def web(site):
    pages = {f"/docs/{name}": article(name) for name in ("a", "b", "old/c")}
    home = linking("docs", *pages, "/docs/secret")
    rules = robots("User-agent: *\nDisallow: /docs/secret")
    return site({"/docs/": home, **pages, "/blog": article("blog"), "/to-a": moved("/docs/a"), "/robots.txt": rules})


def client_of(api):
    return Firecrawl(api_key=TOKEN, api_url=api.origin)


def titles(job):
    return sorted(each.metadata.title for each in job.data)


def test_scrape_formats_and_tags(serve, web):
    client = client_of(serve())
    page = client.scrape(web / "docs/a", formats=["markdown", "html", "rawHtml", "links"], headers={"X-A": "b"})
    assert page.markdown.startswith("# a") and "Imprint" not in page.markdown + page.html and "x()" in page.raw_html
    assert f'href="{web / "blog#top"}"' in page.html and page.links == [web / "blog"]
    facts = page.metadata
    assert (facts.title, facts.description, facts.language, facts.status_code) == ("a", "About a", "en", 200)
    whole = client.scrape(web / "docs/a", only_main_content=False, exclude_tags=[".note"])
    assert "Imprint" in whole.markdown and "Noted" not in whole.markdown and whole.html is None
    assert client.scrape(web / "docs/a", include_tags=["footer", "h1"]).markdown.split() == ["#", "a", "Imprint"]
    assert client.scrape(web / "nothing").metadata.status_code == 404


def test_a_crawl_with_filters_paging_errors_and_change_tracking(api, web, monkeypatch):
    monkeypatch.setattr(jobs, "PAGE_DOCUMENTS", 2)
    client = client_of(api)
    tracking = ScrapeOptions(formats=["markdown", {"type": "changeTracking", "modes": ["git-diff"]}])
    job = client.crawl(web / "docs/", scrape_options=tracking, **QUICKLY)
    assert (job.status, job.completed, job.total, titles(job)) == ("completed", 4, 4, ["a", "b", "docs", "old/c"])
    assert {each.change_tracking["changeStatus"] for each in job.data} == {"new"}
    assert client.get_crawl_errors(job.id).robots_blocked == [web / "docs/secret"]

    web.pages["/docs/b"] = article("b", "Now in copper.")
    filters = {"crawl_entire_domain": True, "exclude_paths": ["^/docs/old"], "scrape_options": tracking}
    tracked = {
        each.metadata.title: each.change_tracking for each in client.crawl(web / "docs/", **filters, **QUICKLY).data
    }
    statuses = {title: each["changeStatus"] for title, each in tracked.items()}
    assert statuses == {"docs": "same", "a": "same", "b": "changed", "blog": "new"}
    assert f"+{PROSE}Now in copper." in tracked["b"]["diff"]["text"] and tracked["b"]["previousScrapeAt"]
    web.pages["/docs/b"] = answer(status=410)
    assert client.scrape(web / "docs/b", formats=tracking.formats).change_tracking["changeStatus"] == "removed"
    assert len(api.get("/v1/crawls")) == 3


def test_batch_map_search_and_cancel(serve, web, site, monkeypatch):
    client = client_of(serve())
    urls = [web / "docs/a", web / "to-a", web / "blog", "http://127.0.0.2/"]
    started = client.start_batch_scrape(urls)
    job = client.batch_scrape(urls, **QUICKLY)
    assert sorted(each.metadata.source_url for each in job.data) == sorted(urls[:3]) and titles(job) == [
        "a",
        "a",
        "blog",
    ]
    assert [error.code for error in client.get_batch_scrape_errors(started.id).errors] == ["egress_denied"]
    assert titles(client.crawl(web / "docs/", max_discovery_depth=0, **QUICKLY)) == ["docs"]
    assert [link.url for link in client.map(web / "docs/", search="old").links] == [web / "docs/old/c"]

    engine = site({"*": answer(f'{{"results": [{{"url": "{web / "blog"}", "title": "B"}}]}}', kind="application/json")})
    monkeypatch.setenv("SYNDSCRAPY_SEARXNG_URL", engine.origin)
    assert [hit.title for hit in client.search("b", limit=1).web] == ["B"]
    assert client.search("b", limit=1, scrape_options={"formats": ["markdown"]}).web[0].markdown.startswith("# blog")

    gate = threading.Event()
    slow = client.start_crawl(site({"/robots.txt": robots(""), "*": lambda _: gate.wait(60) and answer()}) / "")
    assert client.get_crawl_status(slow.id).status == "scraping" and client.cancel_crawl(slow.id)
    gate.set()
    assert client.get_crawl_status(slow.id).status == "cancelled"


def test_actions_are_steps(serve, site):
    script = "document.querySelector('p').textContent = 'Found ' + this.value"
    web = site({"/": answer(f'<main><input onkeydown="{script}"><p>Nothing</p></main>')})
    actions = [{"type": "click", "selector": "input"}, {"type": "write", "text": "lamps"}]
    actions += [{"type": "press", "key": "ENTER"}, {"type": "scroll", "direction": "down"}]
    assert "Found lamps" in client_of(serve(browser_no_sandbox=True)).scrape(web / "", actions=actions).markdown


def test_refusals_name_their_cause(serve, web):
    api = serve()
    for path, body, status, words in [
        ("scrape", {"formats": [{"type": "json", "prompt": "x"}]}, 400, "formats: 'json' .* language model"),
        ("scrape", {"proxy": "stealth"}, 400, "proxy: 'stealth'"),
        ("scrape", {"actions": [{"type": "executeJavascript", "script": "1"}]}, 400, "executeJavascript"),
        ("scrape", {"actions": [{"type": "write", "text": "env:HOME"}]}, 403, "steps"),
        ("scrape", {"includeTags": ["a["]}, 400, "includeTags"),
        ("scrape", {"url": "http://127.0.0.2/"}, 403, "127.0.0.2"),
        ("scrape", {"url": web / "docs/secret"}, 403, "robots"),
        ("crawl", {"scrapeOptions": {"mobile": True}}, 400, "mobile"),
        ("crawl", {"includePaths": ["(?=a)"]}, 400, "RE2"),
        ("crawl", {"ignoreRobotsTxt": True}, 403, "ignore_robots"),
        ("extract", {}, 404, "/v2/extract is not supported"),
    ]:
        refusal = api("POST", f"/v2/{path}", {"url": web / "docs/a"} | body, status)
        assert refusal["success"] is False and re.search(words, refusal["error"]), refusal
    assert api("GET", "/v2/crawl/x", status=401, headers={"Authorization": "Bearer no"})["success"] is False
    assert api.refusal("POST", "/mcp", {}, 403, headers={"Origin": "http://other.test"})["code"] == "foreign_origin"


@pytest.mark.parametrize("pattern", ["^/blog", "blog", "/blog/.*", ".*/a$", "^/x$|^/blog/[^/]+$", "blog/*", "^/$"])
@pytest.mark.parametrize("path", ["/", "/blog", "/blog/a", "/x/blog/a", "/x", "/a"])
def test_path_patterns_look_only_at_the_path(pattern, path):
    url = f"https://blog.test{path}?from=blog"
    assert bool(re.search(url_pattern("includePaths", pattern), url)) == bool(re.search(pattern, path))
