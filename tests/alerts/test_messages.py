from syndscrapy.alerts.messages import change_entry
from syndscrapy.records import Change, Decision


def test_an_alert_on_a_listing_leads_with_the_item_that_met_the_condition():
    reason = "'price < 30' holds for \"Paper lamp\", 25"
    change = Change(
        url="https://shop.example/",
        change="semantic_changed",
        diff="@@ -1,4 +1,4 @@\n Brass lamp\n-£89\n+£79\n Paper lamp\n-£35\n+£25",
        fields={"price": {"old": [89, 35], "new": [79, 25]}},
        conditions=Decision(True, reason),
    )
    entry = change_entry(change, "Lamps")
    assert entry.headline == f"Lamps: {reason}"
    assert entry.details == ["-£89", "+£79", "-£35", "+£25"]


def test_a_new_pages_alert_gives_its_price():
    change = Change(url="https://shop.example/lamp", change="new", title="Lamp", price=49, currency="GBP")
    assert change_entry(change, None).headline == "Lamp: new page, 49.00 GBP"
