"""Python's methods for watches, on a fleet."""

import json

import pytest
from web import answer, linking

from syndscrapy.errors import UnknownCrawlError
from syndscrapy.runtime import ServerRuntime


def lamp(price):
    return linking("Lamp", extra=f"<main><h1>Lamp</h1><p class=price>£{price}</p></main>")


async def test_a_watch_from_its_adding_to_its_deletion(daemons, site):
    web, hook, seen = site({"/a": lamp(89), "/b": lamp(20)}), site({"*": answer()}), []
    async with await ServerRuntime.from_urls() as fleet:
        await fleet.add(web / "a", crawl_id="a", every="1h", offers=True, tags=["home"], webhook=hook / "in")
        (imported,) = await fleet.import_watches(f"name: Shade\nurl: {web / 'b'}\n".encode())
        assert web.visits == []
        await fleet.watch(once=True)
        assert {status.crawl_id: status.title for status in await fleet.statuses()} == {
            "a": "Lamp",
            imported.crawl_id: "Shade",
        }

        assert (await fleet.edit("a", title="Mine", when=["price < 50"], every=None)).title == "Mine"
        options = await fleet.options("a")
        assert options["when"] == ["price < 50"] and not {"every", "webhook"} & options.keys()
        for price in (79, 49):
            web.pages["/a"] = lamp(price)
            await fleet.check_now("a")
            await fleet.watch(once=True, on_change=seen.append)
        assert [change.conditions.met for change in seen] == [False, True]
        assert [change.fields["price"]["new"] for change in await fleet.changes(tag="home")] == [79, 49]
        posted = [change for visit in hook.visits for change in json.loads(visit.body)["changes"]]
        assert [change["fields"]["price"] for change in posted] == [{"old": 79, "new": 49}]
        assert "'price < 50' holds" in "\n".join((await fleet.explain("a", web / "a")).reasons)
        assert [receiver.error for receiver in await fleet.test_alert("a")] == [None]
        assert [status.fields["price"] for status in await fleet.statuses(tag="home")] == [49]

        await fleet.delete("a")
        assert [status.crawl_id for status in await fleet.statuses()] == [imported.crawl_id]
        with pytest.raises(UnknownCrawlError):
            await fleet.options("a")
