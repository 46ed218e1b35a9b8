"""Both transports, with the SDK's own client."""

import json
import os
import re
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from serving import AUTH
from web import answer, linking, until

WORDS = [f"word{number}" for number in range(6000)]
LONG = answer("<title>Long</title><main><h1>Lamps</h1>" + "".join(f"<p>A {word}.</p>" for word in WORDS))
MEDIUM = {f"/{n}": linking(f"Page {n}", extra=f"<main><p>{'Some prose. ' * 500}</p></main>") for n in range(6)}


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    (block,) = result.content
    assert (result.is_error, len(block.text) <= 20_000) == (fails, True), block.text[:500]
    return block.text


async def read_on(client, tool, **arguments):
    """Every part of an answer, by following its directions."""
    parts = [await call(client, tool, **arguments)]
    while more := re.search(r"(start|cursor)=(\d+)\D*$", parts[-1]):
        arguments |= {"start": 0, more[1]: int(more[2])}
        parts.append(await call(client, tool, **arguments))
    return parts


async def tour(client, site):
    web = site({"/": linking("Top", "/long", *MEDIUM), "/long": LONG, **MEDIUM})
    tools = (await client.list_tools()).tools
    assert len(tools) == 25
    assert all(tool.description and tool.input_schema["additionalProperties"] is False for tool in tools)
    assert "ready" in await call(client, "health")

    parts = await read_on(client, "scrape", url=web / "long")
    assert ("# Lamps" in parts[0], re.findall(r"word\d+", "".join(parts)), web.asked) == (True, WORDS, ["/long"])
    assert "HTTP 404" in await call(client, "scrape", True, url=web / "none")
    assert "did you mean timeout" in await call(client, "scrape", True, url=web / "", timeot=3)
    assert "--insecure" in await call(client, "scrape", True, url=web / "", insecure=True)
    assert f"- {web / 'long'}" in await call(client, "map", url=web / "")

    assert [next(iter(tool.input_schema["properties"])) for tool in tools if tool.name == "create_crawl"] == ["urls"]
    assert "did you mean urls" in await call(client, "create_crawl", True, url=web / "")
    assert "state: active" in await call(client, "create_crawl", urls=[web / ""], crawl_id="m")
    assert "8 done" in await call(client, "get_crawl", crawl_id="m", wait_seconds=50)
    text = "".join(await read_on(client, "get_crawl_results", crawl_id="m"))
    assert sorted(re.findall("^Title: (.*)", text, re.M)) == ["Long", *(f"Page {n}" for n in range(6)), "Top"]
    assert re.findall(r"word\d+", text) == WORDS
    assert "No page has been rechecked" in await call(client, "get_changes", crawl_id="m")
    assert "fetched" in await call(client, "explain_url", crawl_id="m", url=web / "3")
    assert "state: cancelled" in await call(client, "cancel_crawl", crawl_id="m")
    assert "no crawl" in await call(client, "get_crawl", True, crawl_id="other")


@asynccontextmanager
async def over_http(api):
    async with (
        httpx2.AsyncClient(headers=AUTH, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(api.origin + "/mcp", http_client=http)) as client,
    ):
        yield client


async def test_over_http(api, site):
    async with over_http(api) as client:
        await tour(client, site)


async def test_over_stdio(site):
    program = StdioServerParameters(command=sys.executable, args=["-m", "syndscrapy", "mcp"], env=dict(os.environ))
    async with Client(program) as client:
        await tour(client, site)


def lamp(price):
    return linking("Lamp", extra=f"<main><h1>Lamp</h1><p class=price>£{price}</p></main>")


async def test_the_tools_for_watches(api, site):
    web = site({"/a": lamp(89), "/b": lamp(20), "/hook": answer()})
    async with over_http(api) as client:
        assert await call(client, "list_crawls") == "There are none."
        await call(client, "add_watch", url=web / "a", crawl_id="a", every="1h", offers=True, tags=["home"])
        assert "1 done" in await call(client, "get_crawl", crawl_id="a", wait_seconds=50)
        assert "Shade" in await call(client, "import_watches", text=f"name: Shade\nurl: {web / 'b'}\n")
        assert len((await call(client, "list_crawls")).splitlines()) == 2
        (line,) = (await call(client, "list_crawls", tag="home")).splitlines()
        assert "price: 89.00 GBP" in line and "next check: " in line

        assert "prize" in await call(client, "edit_crawl", True, crawl_id="a", when=["prize < 50"])
        assert "Mine" in await call(client, "edit_crawl", crawl_id="a", title="Mine", when=["price < 50"], tags=None)
        options = json.loads(await call(client, "get_options", crawl_id="a"))
        assert (options["when"], options["every"], "tags" in options) == (["price < 50"], 3600, False)
        (receiver,) = json.loads(await call(client, "test_alert", crawl_id="a", webhook=web / "hook"))
        assert (receiver["error"], web.asked.count("/hook")) == (None, 1)
        assert json.loads(await call(client, "list_receivers")) == api.get("/v1/receivers")

        assert await call(client, "get_all_changes") == "No changes."
        web.pages["/a"] = lamp(49)
        await call(client, "check_now", crawl_id="a")
        until(lambda: api.get("/v1/changes")["items"])
        text = await call(client, "get_all_changes", order="newest")
        assert "crawl_id: a" in text and "-£89\n+£49" in text

        assert await call(client, "delete_crawl", crawl_id="a") == "Deleted a."
        assert "no crawl" in await call(client, "get_options", True, crawl_id="a")
