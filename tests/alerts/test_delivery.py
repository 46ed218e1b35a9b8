"""Alerts from a check to a receiver: conditions, separate cursors, failures, digests."""

import asyncio
import json
import time
from dataclasses import replace
from datetime import datetime
from functools import partial

import pytest
from web import LOCAL, answer, linking, robots

from syndscrapy.alerts import digests
from syndscrapy.alerts.delivery import deliver_alerts
from syndscrapy.alerts.messages import change_entry, change_message
from syndscrapy.alerts.notifications import ANSWER_SECONDS, LONGEST_ALERT, _service, fitted
from syndscrapy.cli.summary import listed_state
from syndscrapy.records import Change, Decision
from syndscrapy.reports.status import read_status
from syndscrapy.runtime import ResumableCrawler
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.store import open_catalog
from syndscrapy.store.alert_notes import OUTBOXES

PROSE = "Spun from one sheet of brass, and polished by hand in our workshop."
YEAR = 365 * 86_400


def lamp(price, kind="price", name="Brass lamp", extra=""):
    return linking(name, extra=f"<main><h1>{name}</h1><p>{PROSE}</p><p class={kind}>£{price}</p>{extra}</main>")


def stored(read):
    async def run():
        async with await open_catalog().open("t") as store:
            return await read(store)

    return asyncio.run(run())


class Watched:
    """One watched page, and one receiver."""

    def __init__(self, site):
        self.web, self.service = site({"/": lamp("89.50"), "/robots.txt": robots("")}), site({"*": answer()})
        self.receiver = f"json://127.0.0.1:{self.service.port}/s3cret"

    def start(self, crawl_id="t", path="", **options):
        options = {"notify": [self.receiver], "offers": True, "retries": 0, "seeds_only": True, "delay": 0} | options
        asyncio.run(ResumableCrawler().start(self.web / path, crawl_id=crawl_id, **options))

    def show(self, page, crawl_id="t", path="/"):
        """The first line of each message that this version brings."""
        self.web.pages[path], before = page, len(self.service.visits)
        asyncio.run(ResumableCrawler().recrawl(crawl_id, force=True))
        return [json.loads(visit.body)["message"].partition("\n")[0] for visit in self.service.visits[before:]]


@pytest.fixture
def watched(site):
    return Watched(site)


def test_conditions_choose_the_alerts_and_explain_says_why(watched):
    watched.start(when=["price drops 10%"])
    assert [watched.show(lamp(price)) for price in (85, 80, 79)] == [[], ["Brass lamp: 85.00 → 80.00 GBP"], []]
    reasons = "\n".join(asyncio.run(ResumableCrawler().explain("t", "/")).reasons)
    assert "no alert, as 'price drops 10%' does not hold: price is 79, against 80 " in reasons
    assert "an alert, as 'price drops 10%' holds" in reasons


def test_a_dead_receiver_holds_up_no_other_and_its_secret_is_never_shown(watched, site, caplog):
    dead = site({"*": answer(status=500)})
    watched.start(notify=[f"json://me:s3cret@127.0.0.1:{dead.port}/s3cret", watched.receiver], webhook=dead / "s3cret")
    assert [watched.show(lamp(49)) for _ in range(2)] == [["Brass lamp: 89.50 → 49.00 GBP"], []]
    status = stored(read_status)
    assert ["500" in (receiver.error or "") for receiver in status.receivers] == [True, True, False]
    assert "s3cret" not in f"{status}{caplog.text}" and len(status.incomplete) == 2
    dead.pages["*"], before = answer(), len(dead.visits)
    assert watched.show(lamp(49)) == [] and len(dead.visits) == before + 2
    assert stored(read_status).incomplete == []


def test_the_webhook_passes_entries_that_are_no_alerts(watched):
    watched.start(notify=[], webhook=watched.service / "")
    assert watched.show(lamp("89.50", extra="<!-- again -->")) == []
    assert stored(lambda store: OUTBOXES.get(store, "webhook")).cursor == 1


@pytest.mark.parametrize(
    ("page", "silent_checks", "headline"),
    [
        (answer(status=500), 1, "is failing"),
        (answer(status=403), 0, "is blocked"),
        (linking("Maintenance", extra="<h1>We will be back soon</h1>"), 1, "is failing: it shows a notice"),
        (linking("Laden", extra="<h1>Unser Shop wird gerade gewartet</h1>"), 1, "is failing: it shows a notice"),
        (lamp("89.50", "cost"), 0, "has lost what it watches"),
    ],
)
def test_a_failure_is_told_once_and_so_is_the_recovery(watched, page, silent_checks, headline):
    watched.start(watch_selector=[".price"])
    told = [watched.show(page) for _ in range(3)]
    assert list(map(len, told)) == [check == silent_checks for check in range(3)]
    assert told[silent_checks][0].startswith(f"Brass lamp {headline}") and stored(read_status).failing == 1
    assert watched.show(lamp("89.50")) == ["Brass lamp has recovered"]
    assert stored(read_status).failing == 0


def test_a_change_made_while_the_selector_was_lost_is_not_missed(watched):
    watched.start(watch_selector=[".price"], offers=False)
    watched.show(lamp("89.50", "cost"))
    assert watched.show(lamp(49)) == ["Brass lamp: “£89.50” → “£49”", "Brass lamp has recovered"]


def test_a_price_that_comes_back_is_set_against_the_last_one(watched):
    watched.start()
    assert watched.show(lamp(" on request"))[0].startswith("Brass lamp has lost what it watches: no price")
    assert watched.show(lamp(70)) == ["Brass lamp: 89.50 → 70.00 GBP", "Brass lamp has recovered"]


def test_a_page_that_is_gone_keeps_its_name(watched):
    watched.start()
    assert [line for _ in range(2) for line in watched.show(answer(status=410))] == ["Brass lamp: gone"]
    assert (stored(read_status).title, listed_state(stored(read_status))) == ("Brass lamp", "failing")


def test_a_single_round_fails_while_a_receiver_does(watched, shell):
    watched.start()
    watched.service.pages["*"] = answer(status=500)
    watched.show(lamp(49))
    assert "alerts of 1 crawl are left undone: t" in shell("watch", "--once", status=1).stderr
    watched.service.pages["*"] = answer()
    shell("watch", "--once")
    assert stored(read_status).incomplete == []


@pytest.mark.parametrize(("when", "is_met"), [("price < 90", True), ("price < 50", False), ("price changes", False)])
def test_add_says_if_the_conditions_hold_already(watched, shell, when, is_met):
    assert ("meets --when already" in shell("add", watched.web.origin, "--when", when).stderr) == is_met


def test_one_digest_covers_all_watches(watched, monkeypatch):
    watched.web.pages["/b"] = lamp(20, name="Shade")
    watched.start(digest="8am")
    watched.start("u", "b", digest="08:00")
    monkeypatch.setattr(digests, "datetime", _shifted(86_400))
    assert watched.show(lamp(49)) == watched.show(lamp(15, name="Shade"), "u", "/b") == []
    monkeypatch.setattr(digests, "datetime", _shifted(-86_400))
    assert len(watched.show(lamp(49))) == 1 and watched.show(lamp(15, name="Shade"), "u", "/b") == []
    digest = json.loads(watched.service.visits[0].body)
    assert digest["title"] == "Daily digest: 2 changes" and "Shade: 20.00 → 15.00 GBP" in digest["message"]


def test_a_clock_that_was_ahead_holds_up_no_digest(watched, monkeypatch):
    watched.start(digest="8am")
    monkeypatch.setattr(digests, "datetime", _shifted(YEAR))
    assert len(watched.show(lamp(49))) == 1


def test_a_clock_that_was_ahead_holds_up_no_retry(watched):
    watched.start()
    watched.service.pages["*"] = answer(status=500)
    watched.show(lamp(49))
    watched.service.pages["*"] = answer()

    async def deliver(store, wait):
        ((name, outbox),) = (await OUTBOXES.all(store)).items()
        await OUTBOXES.put(store, name, replace(outbox, retry_at=time.time() + wait))
        return await deliver_alerts(store, CrawlConfig(**(await store.manifest()).options | {"allow_network": [LOCAL]}))

    assert [stored(partial(deliver, wait=wait)).has_failed for wait in (3600, YEAR)] == [True, False]
    assert "49.00" in json.loads(watched.service.visits[-1].body)["message"]


def _shifted(seconds):
    """Makes each change look as if it was found so many seconds from now."""

    class Shifted(datetime):
        @classmethod
        def fromisoformat(cls, text):
            return datetime.fromtimestamp(time.time() + seconds).astimezone()

    return Shifted


def test_a_digest_keeps_its_hour_when_the_clocks_change():
    due = digests.digest_time(CrawlConfig(digest="08:00", timezone="Europe/London"), "2027-03-27T09:00:00Z")
    assert due == datetime.fromisoformat("2027-03-28T07:00:00Z").timestamp()


def test_a_relay_that_refuses_a_long_message_gets_a_brief_one(watched):
    watched.service.pages["*"] = lambda visit: answer(
        status=413 if len(json.loads(visit.body)["message"]) > 400 else 200
    )
    watched.start()
    added = "".join(f"<p>{number} {PROSE * 4}</p>" for number in range(9))
    assert len(watched.show(lamp(49, extra=f"<p>{'x' * 300}</p>{added}"))) == 2
    assert stored(read_status).receivers[0].error is None


@pytest.mark.parametrize(
    ("url", "limit"),
    [(f"discord://{'1' * 18}/{'a' * 64}", 2000), (f"tgram://123456789:{'a' * 35}/1", 4096), ("pover://u@t", 1024)],
)
@pytest.mark.parametrize("count", [1, 500])
def test_a_message_fits_its_service_and_keeps_its_link(url, limit, count):
    import apprise

    diff = "--- before\n+++ after\n" + f"+@everyone {'<é> ' * 500}\n" * 50
    change = Change(url="https://shop.test/lamp", change="semantic_changed", diff=diff, title="Lamp " * 99)
    service, sent = apprise.Apprise.instantiate(url), []
    service.send = lambda body, title="", **_: sent.append(title + body) or True
    title, body = fitted(service, change_message([change_entry(change, None)] * count), LONGEST_ALERT)
    assert service.notify(body=body, title=title, body_format="text")
    assert len(sent) == 1 and len(body) <= len(sent[0]) <= limit + len(title)
    assert body.startswith("Lamp") and change.url in sent[0] and "@everyone" not in body


def test_a_host_that_cannot_be_asked_is_a_failure(watched):
    watched.start()
    watched.web.pages["/"] = answer(status=429, Retry_After="86400")
    (told,) = watched.show(watched.web.pages["/"]) + watched.show(watched.web.pages["/"])
    assert told.startswith("Brass lamp is failing")


@pytest.mark.parametrize(
    ("price", "currency", "news"), [(45, "EUR", "50.00 GBP → 45.00 EUR"), (None, None, "50.00 GBP → unknown")]
)
def test_each_price_has_its_own_currency(price, currency, news):
    fields = {"price": {"old": 50, "new": price}, "currency": {"old": "GBP", "new": currency}}
    change = Change(url="https://shop.example/", change="semantic_changed", fields=fields, currency=currency)
    assert change_entry(change, "Lamp").headline == f"Lamp: {news}"


def test_a_slow_service_is_waited_for_unless_its_url_says_otherwise():
    waits = [_service(f"json://127.0.0.1/{query}", CrawlConfig()).request_timeout[1] for query in ("", "?rto=2")]
    assert waits == [ANSWER_SECONDS, 2]


def test_a_condition_on_the_price_of_json_is_said_never_to_hold(watched):
    watched.web.pages["/"] = answer('{"cost": 9}', kind="application/json")
    watched.start(when=["price < 50", "added"])
    assert stored(read_status).incomplete == ["the condition 'price < 50' cannot hold, as price was found on no page"]


def test_a_listings_alert_leads_with_the_item_that_met_the_condition():
    met = Decision(True, """'price < 50' holds for "Shade", 49""")
    fields, diff = {"price": {"old": [90, 60], "new": [80, 49]}}, "---\n+++\n-Lamp 90\n+Lamp 80"
    change = Change(url="https://shop.example/", change="semantic_changed", fields=fields, diff=diff, conditions=met)
    assert change_entry(change, "Lamps").headline == f"Lamps: {met.reason}"
