import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from web import FORBIDDEN, answer, linking, moved, sequence

from syndscrapy.errors import UsageError
from syndscrapy.runtime import search
from syndscrapy.search import Hit, SearchError
from syndscrapy.search.providers import PROVIDERS

KEY = "k3y-that-must-not-show"


def reply(value, status=200, **headers):
    return answer(json.dumps(value), status, "application/json", **headers)


def asked(visit):
    return json.loads(visit.body) if visit.body else dict(parse_qsl(urlsplit(visit.path).query))


def results(start, count, url="url", description="content"):
    return [{url: f"https://a.example/{n}", "title": f"T{n}", description: "D"} for n in range(start, start + count)]


@pytest.fixture
def provider(site, monkeypatch):
    """Stands a local server in for the named provider, and gives it back."""
    for kind in PROVIDERS.values():
        monkeypatch.delenv(kind.variable, raising=False)

    def start(name, respond):
        web = site({"*": respond}, address=FORBIDDEN)
        monkeypatch.setenv(PROVIDERS[name].variable, web / "searx/" if name == "searxng" else f" {KEY}\r\n")
        monkeypatch.setattr(PROVIDERS[name], "endpoint", web / "api", raising=False)
        return web

    return start


async def test_searxng_is_paged_until_nothing_is_new(provider):
    web = provider("searxng", lambda visit: reply({"results": results(min(int(asked(visit)["pageno"]), 2) * 2, 3)}))
    assert [hit.title for hit in await search("a & é")] == ["T2", "T3", "T4", "T5", "T6"]
    assert [asked(visit) for visit in web.visits] == [{"q": "a & é", "format": "json", "pageno": n} for n in "123"]
    assert web.visits[0].path.startswith("/searx/search?")


async def test_brave_counts_its_offset_in_pages(provider):
    def respond(visit):
        page = int(asked(visit)["offset"])
        found = [hit | {"title": "it&#x27;s"} for hit in results(page * 20, 20, description="description")]
        return reply({"query": {"more_results_available": page == 0}, "web": {"results": found}})

    web = provider("brave", respond)
    hits = await search("q", limit=50)
    assert (len(hits), hits[-1]) == (40, Hit("https://a.example/39", "it's", "D"))
    assert [(asked(visit)["count"], asked(visit)["offset"]) for visit in web.visits] == [("20", "0"), ("20", "1")]
    assert web.visits[0].headers["x-subscription-token"] == KEY
    web.pages["*"] = reply({"type": "search", "query": {}})
    assert await search("nothing") == []


async def test_serper_gives_ten_a_page(provider):
    web = provider(
        "serper", lambda visit: reply({"organic": results(asked(visit)["page"] * 10, 10, "link", "snippet")})
    )
    hits = await search("q", limit=15)
    assert (len(hits), hits[0]) == (15, Hit("https://a.example/10", "T10", "D"))
    assert [asked(visit) for visit in web.visits] == [{"q": "q", "num": 10, "page": n} for n in (1, 2)]
    assert web.visits[0].headers["x-api-key"] == KEY


async def test_tavily_has_one_page_and_a_busy_provider_is_asked_again(provider, caplog):
    web = provider("tavily", sequence(reply({}, 429, Retry_After=0), reply({"results": results(0, 20)})))
    assert len(await search("q", limit=50)) == 20
    assert [asked(visit) for visit in web.visits] == [{"query": "q", "max_results": 20}] * 2
    assert web.visits[0].headers["authorization"] == f"Bearer {KEY}"
    assert "at most 20" in caplog.text


@pytest.mark.parametrize(
    ("name", "response", "said"),
    [
        ("searxng", answer("Forbidden", 403), "search.formats"),
        ("searxng", answer("<p>Welcome"), "did not answer with search results"),
        ("searxng", reply({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}), "bing: CAPTCHA"),
        ("brave", reply({"error": {"detail": f"The token {KEY} is invalid."}}, 422), "check BRAVE_API_KEY"),
        ("brave", moved("/elsewhere"), "HTTP 301"),
        ("brave", f"{KEY}\r\n\r\n".encode(), "valid HTTP"),
        ("serper", reply({"message": "Not enough credits", "statusCode": 400}, 400), "Not enough credits"),
        ("serper", reply({}, 429, Retry_After=3600), "rate limit"),
        ("tavily", reply({"detail": {"error": f"Bad {KEY}"}}, 401), "check TAVILY_API_KEY"),
        ("tavily", reply({"detail": {"error": "Over"}}, 432), "plan"),
        ("tavily", reply({"results": "none"}), "without a list"),
    ],
)
async def test_an_error_names_its_cause_and_never_the_key(provider, name, response, said):
    web = provider(name, response)
    with pytest.raises(SearchError, match=said) as caught:
        await search("q", name)
    (visit,) = web.visits
    assert KEY not in f"{caught.value} {visit.path} {visit.body}"


async def test_a_provider_obeys_only_network(provider):
    web = provider("searxng", reply({"results": []}))
    with pytest.raises(SearchError, match="only-network"):
        await search("q", only_network="127.0.0.1/32")
    assert web.sockets == []


async def test_mistakes_are_named(provider, monkeypatch):
    for arguments, said in [
        (["q"], "BRAVE_API_KEY or"),
        ([" "], "query"),
        (["q", "bing"], "one of"),
        (["q", None, 0], "1"),
    ]:
        with pytest.raises(UsageError, match=said):
            await search(*arguments)
    monkeypatch.setenv("SERPER_API_KEY", f"{KEY}\nx")
    with pytest.raises(UsageError, match=r"^SERPER_API_KEY: holds [a-z ]+$"):
        await search("q")


async def test_users_can_bring_their_own_provider():
    class Mine:
        async def search(self, query, limit):
            return [Hit(url, query) for url in ("javascript:x", "http://a/", "http://a/#b", "http://b/", "http://c/")]

    assert await search("q", Mine(), 2) == [Hit("http://a/", "q"), Hit("http://b/", "q")]


def test_hits_are_scraped_under_the_egress_policy(provider, shell, site, monkeypatch):
    web, private = site({"/a": linking("A", extra="<h1>Lamp</h1>")}), site(address=FORBIDDEN)
    provider("searxng", reply({"results": [{"url": private / ""}, {"url": web / "a#part"}, {"url": web / "gone"}]}))
    monkeypatch.setenv("SYNDSCRAPY_HEADER", "X-Token: secret")
    refused, good, gone = shell.json("search", "brass", "lamp", "--scrape")
    assert (refused["page"], private.sockets) == (None, []) and "not a public address" in refused["skipped"]
    assert good["page"]["markdown"].startswith("# Lamp") and gone["page"]["status"] == 404
    assert not any("x-token" in visit.headers for visit in web.visits)
