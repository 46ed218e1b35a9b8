"""Selectors that would run for hours."""

import pytest
from web import linking

from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.errors import TooCostlyError
from syndscrapy.extract.fields import costs
from syndscrapy.extract.html.document import Document
from syndscrapy.sandbox import patterns

CSS, XPATH = "x" + " ~ *" * 8, "//*[//*[//*[//*[//x]]]]"
LONG = "<p>A line.</p>" * 300


@pytest.fixture(autouse=True)
def _short_limit(monkeypatch):
    monkeypatch.setattr(costs, "BASE_SECONDS", 0.05)
    monkeypatch.setattr(costs, "_strikes", {})
    monkeypatch.setattr(patterns, "_is_serving", True)


def test_a_costly_selector_fails_its_page_and_no_other(serve, site):
    web = site({"/": linking("top", "/long", extra="<p>Short.</p>"), "/long": linking("long", extra=LONG)})
    api = serve()
    for options in (
        {"fields": f"a={CSS}"},
        {"fields": "a=b", "each": XPATH},
        {"wait_for": CSS, "render": "auto"},
    ):
        assert api("POST", "/v1/scrape", {"url": web / "long", **options})["error"]["code"] == "too_costly"
    pages = api.get(api.crawl(web, fields="a=//p", watch_selector=["p", CSS]) + "/results")["items"]
    assert [(page["outcome"], page["fields"]) for page in pages] == [("ok", {"a": "Short."}), ("failed", None)]


def test_an_xpath_that_is_costly_even_to_check_is_refused(serve):
    nested = "count((/|/*)[" * 40 + "1" + ">=0])" * 40
    refusal = serve().refusal("POST", "/v1/scrape", {"url": "http://127.0.0.1:1/", "fields": f"a={nested}"})
    assert "nest at most 5 deep" in refusal["message"]


@pytest.mark.parametrize("rules", [Rules(watch_selector=CSS), Rules(ignore_selector=CSS)])
def test_a_stored_page_is_then_compared_by_its_bytes(rules):
    assert read_meaning(LONG.encode(), "text/html", "http://a.test/", "utf-8", rules).by_bytes


def test_selectors_that_keep_overrunning_get_less_time():
    long, short = (Document(html.encode(), "http://a.test/", "utf-8") for html in (LONG, "<p>"))
    for seconds in ("0.07", "0.07", "0.07", "0.01"):
        with pytest.raises(TooCostlyError, match=seconds):
            costs.check_selectors(long, [CSS])
    costs._sandbox.close()
    costs._strikes.clear()
    costs.check_selectors(short, [CSS])
