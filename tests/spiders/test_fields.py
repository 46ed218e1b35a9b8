from pathlib import Path

import pytest
from web import answer, linking

from syndscrapy.errors import OptionError
from syndscrapy.records import FieldStats

CARDS = "<nav><p class=card><b>$1</b></nav><p class=card><b>Ask</b><p class=card><script>f()</script>"
ARTICLE = "<nav>Menu</nav><h1>Wiring</h1><p>See <a href=care>care</a>.<p itemscope><b itemprop=a>b</b>"


def test_fill_rates_count_containers_and_leave_out_failed_pages(site, crawl):
    web = site({"/": linking("home", "/a", "/b", "/gone"), "/a": answer(CARDS), "/b": answer(CARDS)})
    web.pages["/gone"] = answer(CARDS, 404)
    result = crawl(web / "", each=".card", fields={"price": {"selector": "b:money", "transform": round}, "x": "u"})
    assert [row["price"] for row in result["/a"].fields] == [1, None, None]
    assert (result["/"].fields, result["/gone"].fields) == ([], None)
    assert result.status.stats.fields == {
        "@each": FieldStats(filled=2, empty=1),
        "price": FieldStats(filled=2, empty=4, unconvertible=2),
        "x": FieldStats(empty=6),
    }
    assert "field x matched nothing on any page" in result.status.incomplete


def test_each_without_fields_is_refused_before_any_request(site, crawl):
    web = site()
    with pytest.raises(OptionError, match="each: needs fields"):
        crawl(web.origin, each=".card")
    assert web.visits == []


def test_a_schema_file_is_stored_by_value_and_text_comes_from_stored_bodies(site, shell):
    web = site({"/": linking("home", "/a"), "/a": answer(ARTICLE)})
    Path("schema.yaml").write_text("title: h1\n")
    shell("crawl", web.origin, "--crawl-id", "t", "--fields", "schema.yaml", "--max-pages", 1)
    Path("schema.yaml").unlink()
    assert "Fields: title 50% (1 of 2)" in shell("resume", "t", "--max-pages", 2).stderr
    _, record = shell.rows("export", "t", "--include-text", "--include-structured")
    assert (record["fields"], record["text"]) == ({"title": "Wiring"}, "Wiring\n\nSee care.\n\nb")
    assert record["structured"]["microdata"] == [{"properties": {"a": "b"}}]
    assert "markdown" not in record


def test_new_fields_for_a_crawl_with_pages_are_warned_of(site, shell):
    web, advice = site({"/": answer("<h1>Wiring</h1>")}), "'syndscrapy recrawl t --force' reads them again"
    shell("crawl", web.origin, "--crawl-id", "t")
    assert advice in shell("crawl", web.origin, "--crawl-id", "t", "--fields", "title=h1").stderr
    assert advice not in shell("resume", "t", "--fields", "title=h1").stderr
    shell("recrawl", "t", "--force")
    assert [record["fields"] for record in shell.rows("export", "t")] == [{"title": "Wiring"}]
    assert advice not in shell("recrawl", "t", "--fields", "heading=h1").stderr


def test_scrape_formats(site, shell):
    web = site({"/": answer(ARTICLE), "/notes": answer("a *b*", kind="text/plain")})
    shell("scrape", web.origin, "--format", "markdown", "-o", "page.md")
    assert Path("page.md").read_text() == f"# Wiring\n\nSee [care]({web.origin}/care).\n\n**b**\n"
    printed = shell("scrape", web / "notes", web / "gone", "--format", "text").stdout
    assert printed == f"==> {web.origin}/notes <==\na *b*\n"
