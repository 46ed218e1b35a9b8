import json
import shutil

from playwright.sync_api import expect, sync_playwright
from selectolax.lexbor import LexborHTMLParser
from web import answer, ladder, linking

from syndscrapy.records import Change, Page
from syndscrapy.reports.html.changes import change_html
from syndscrapy.reports.html.charts import Charts

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>"


def bars(figure):
    return {row.css_first("th").text(): row.css("td")[1].text() for row in figure.css("tr")}


def test_the_report_shows_the_crawl_and_keeps_text_as_text(crawl, shell, site):
    escaped = MARKUP.replace("<", "&lt;")
    web = site(ladder(3) | {"/2": answer(f'<title>{escaped}</title><a href="/gone?\'&quot;">{escaped}</a>')})
    crawl(web / "")
    report = LexborHTMLParser(shell("report", "t").stdout)
    outcomes, depths, _ = map(bars, report.css("figure"))
    assert (outcomes, depths) == ({"ok": "3", "http 404": "1"}, {"0": "1", "1": "2", "2": "1"})
    assert report.css_first("q").text() == MARKUP
    assert [web / "2", MARKUP, ""] in json.loads(report.css_first("#data").text())
    assert (report.css("img, link, [src]"), len(report.css("script"))) == ([], 2)


def test_changes_are_shown_latest_first_with_their_diffs(crawl, shell, site):
    web = site({"/": linking("home", "/lamp", "/old"), "/lamp": answer("<p>was</p>"), "/old": answer("old")})
    crawl(web / "")
    del web.pages["/old"]
    shell("recrawl", "t", "--force")
    web.pages["/lamp"] = answer(f"<p>{MARKUP.replace('<', '&lt;')}</p>")
    shell("recrawl", "t", "--force")
    report = LexborHTMLParser(shell("report", "t").stdout)
    changed, gone = report.css("#changes ~ .group")
    assert changed.text().startswith("changed /lamp") and gone.text().startswith("gone /old")
    assert [(node.tag, node.text()) for node in changed.css("del, ins")] == [("del", "was"), ("ins", MARKUP)]


def test_a_changed_field_shows_both_values():
    change = Change(url="http://a/", change="semantic_changed", fields={"price": {"old": 5, "new": MARKUP}})
    cells = LexborHTMLParser(change_html(change, "", is_open=True)).css("td")
    assert [cell.text() for cell in cells] == ["price", "5", f'"{MARKUP}"']


def test_charts_stay_short_and_count_every_page():
    charts = Charts()
    for n in range(100):
        charts.add(Page(url="", final_url="", outcome="http_error", status=400 + n, depth=n * 7, took_ms=n + 1))
    figures = LexborHTMLParser(charts.html()).css("figure")
    assert [(len(counts) <= 10, sum(map(int, counts.values()))) for counts in map(bars, figures)] == [(True, 100)] * 3
    assert "Median 50 ms; 95% within 95 ms" in figures[2].text()


def test_the_tree_is_drawn_in_steps_and_can_be_searched(crawl, shell, site, tmp_path):
    shelf = {f"/shelf/{n}": linking(f"Lamp {n}") for n in range(120)}
    odd = answer(f"<title>{MARKUP.replace('<', '&lt;')}</title>")
    crawl(site({"/": linking("home", *shelf, "/odd", "/gone"), "/odd": odd, **shelf}) / "")
    shell("report", "t", "-o", "report.html")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline).new_page()
        page.goto((tmp_path / "report.html").as_uri())
        expect.set_options(timeout=30_000)
        leaves = page.locator(".leaf")
        expect(leaves).to_have_text(["./home", "gonehttp 404", f"odd{MARKUP}"])
        page.get_by_text("shelf/").click()
        expect(leaves).to_have_count(103)
        page.get_by_role("button", name="other 20").click()
        expect(leaves).to_have_count(123)
        page.get_by_role("searchbox").fill("LAMP shelf/117")
        expect(leaves).to_contain_text(["Lamp 117"])
        expect(leaves).to_have_count(1)


def test_diffs_are_by_the_word_and_a_browser_filters_them_and_shows_local_times(crawl, shell, site, tmp_path):
    lamp = "<p>The brass lamp costs {} euros today.</p>"
    web = site({"/": linking("home", "/lamp", "/old"), "/lamp": answer(lamp.format(20)), "/old": answer("old")})
    crawl(web / "")
    del web.pages["/old"]
    web.pages["/lamp"] = answer(lamp.format(25))
    shell("recrawl", "t", "--force")
    shell("report", "t", "-o", "report.html")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(timezone_id="Asia/Tokyo", locale="en-GB")
        page.goto((tmp_path / "report.html").as_uri())
        assert all(time.endswith("GMT+9") for time in page.locator("time").all_inner_texts())
        page.get_by_label("Filter problems and changes").fill("BRASS")
        expect(page.locator(".group:visible :is(del, ins)")).to_have_text(["20", "25"])
        expect(page.locator(".group:visible")).to_have_count(1)
        page.get_by_label("Filter problems and changes").fill("")
        page.get_by_label("Kind").select_option("gone")
        expect(page.locator(".group:visible")).to_contain_text(["gone /old"])
        expect(page.locator(".group:visible")).to_have_count(1)
