import json

from serving import AUTH
from web import ladder


def test_find_and_since_over_rest_and_mcp(serve, site):
    api, web = serve(), site(ladder(3))
    crawl = api.crawl(web, crawl_id="t")
    assert web / "2" in [hit["url"] for hit in api.get(f"{crawl}/find", q='"2')]
    assert api.refusal("GET", f"{crawl}/find", q="a", limit=0)["field"] == "limit"
    first = api.client.get(f"{crawl}/export", params={"since": "start"})
    assert [json.loads(line)["change"] for line in first.text.splitlines()] == ["new"] * 3
    assert api.client.get(f"{crawl}/export", params={"since": first.headers["X-Next-Cursor"]}).text == ""

    def tool(name, **arguments):
        call = {"name": name, "arguments": {"crawl_id": "t", **arguments}}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        headers = AUTH | {"Accept": "application/json, text/event-stream", "Origin": api.origin}
        return api("POST", "/mcp", body, headers=headers)["result"]["content"][0]["text"]

    assert f"1. /2\n{web / '2'}" in tool("find", q="2") and "No stored page" in tool("find", q="zebra")
    assert tool("export", since="start").startswith('Next time, give since="0-3-')
