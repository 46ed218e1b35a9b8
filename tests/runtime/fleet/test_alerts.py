"""Conditions, failures and receivers on a fleet."""

import json

from web import answer, linking, robots

from syndscrapy.runtime import ServerRuntime
from syndscrapy.runtime.operations.alerting import send_changes
from syndscrapy.runtime.operations.recheck import recrawl
from syndscrapy.store import open_catalog


def lamp(price):
    return linking("Lamp", extra=f"<main><h1>Lamp</h1><p>£{price}</p></main>")


async def test_a_watch_alerts_by_its_conditions_and_tells_of_a_failure(daemons, site):
    web, service = site({"/": lamp(89), "/robots.txt": robots("")}), site({"*": answer()})
    async with await ServerRuntime.from_urls() as fleet:
        receiver = f"json://127.0.0.1:{service.port}/"
        await fleet.add(web / "", crawl_id="t", when=["price drops 10%"], notify=[receiver], delay=0)
        await fleet.work(once=True)
        for web.pages["/"] in (lamp(85), lamp(79), answer(status=403), lamp(79)):
            await recrawl(open_catalog(), "t", {}, force=True)
            assert await send_changes(open_catalog(), "t", None, at_once=True)
        assert (await fleet.status("t")).receivers[0].delivered_at
    titles = [json.loads(visit.body)["title"].partition(": it")[0] for visit in service.visits]
    assert titles[0] == "Lamp: 85.00 → 79.00 GBP" and titles[1].startswith("Lamp is blocked")
    assert titles[2:] == ["Lamp has recovered"]
