"""Documents, feeds, XML and JSON: what is read from them, and what counts as their change."""

import json
import os
import random
import signal
import time
from functools import partial
from hashlib import sha256

import pytest
from documents import docx, line, open_document, package, pdf, xlsx

from syndscrapy.change.compare import compare
from syndscrapy.change.meaning import Rules, first_fingerprint, read_meaning
from syndscrapy.change.template import Template
from syndscrapy.core.analysis import analyze
from syndscrapy.extract.documents import office, pdf_layout, reader
from syndscrapy.extract.documents import pdf as pdf_reader
from syndscrapy.extract.documents.converted import Converted
from syndscrapy.extract.extras import read_extras
from syndscrapy.extract.fields.reader import field_changes
from syndscrapy.records import Page
from syndscrapy.sandbox.isolation import CrashedError, IsolatedProcess, OverranError
from syndscrapy.settings.config import CrawlConfig

URL = "https://shop.example/files/a"
PDF, DOWNLOAD, RSS, JSON = "application/pdf", "application/octet-stream", "application/rss+xml", "application/json"


def read(body, media=DOWNLOAD, **options):
    body = body.encode() if isinstance(body, str) else body
    return analyze(body, [("Content-Type", media)], URL, CrawlConfig(**options), encoding=None)


def markdown(body, media=DOWNLOAD):
    page = Page(url=URL, final_url=URL, outcome="ok", content_type=media)
    return read_extras(page, body, None, ["markdown"]).get("markdown")


def edits(old, new, media=DOWNLOAD, **options):
    """The added and removed lines."""
    rules = Rules.of(CrawlConfig(**options))
    sides = [
        read_meaning(side.encode() if isinstance(side, str) else side, media, URL, None, rules) for side in (old, new)
    ]
    found = compare(*sides, Template())
    lines = [row for row in found.diff.splitlines() if row[:1] in "+-" and row[:3] not in ("+++", "---")]
    assert found.semantic == bool(lines)
    return lines


def test_a_pdf_has_headings_paragraphs_rows_lists_code_and_links():
    page = (
        line("Winter menu", 740, 24)
        + line("Order here", 700)
        + line("All of our soups are made each morning from the vege-", 660)
        + line("tables that the farm down the road has brought in, and", 646)
        + line("served with bread.", 632)
        + line("Leek and potato soup with a bread roll 4.50", 600)
        + line("Tomato and basil soup with two croutons 5.00", 586)
        + line("• Vegan <b>", 550)
        + line("if cold:", 520, font="F2")
        + line("eat\\(\\)", 506, font="F2", x=86.4)
    )
    body = pdf(page, link="order", info="/Title (Microsoft Word - menu.docx) /Subject (Soups)")
    found = read(body)
    assert (found.title, found.description, found.language) == ("Winter menu", "Soups", "en-GB")
    assert found.links == ["https://shop.example/files/order"]
    assert markdown(body).split("\n\n") == [
        "# Winter menu",
        "[Order here](https://shop.example/files/order)",
        "All of our soups are made each morning from the vegetables that the farm down the road has brought in, and "
        "served with bread.",
        "Leek and potato soup with a bread roll 4.50  \nTomato and basil soup with two croutons 5.00",
        "- Vegan \\<b>",
        "```\nif cold:\n  eat()\n```",
    ]


def test_page_numbers_go_and_a_running_header_stays_once():
    pages = [line("Valid in May", 770) + line(f"Lamp {n}0", 700) + line(f"Page {n} of 3", 30) for n in (1, 2, 3)]
    assert markdown(pdf(*pages)).split("\n\n") == ["Valid in May", "Lamp 10", "Lamp 20", "Lamp 30"]


def test_a_pdf_changes_with_its_words_links_and_scanned_pages_only():
    soup = line("Soup costs 4.50", 700)
    reflowed = pdf(line("Soup costs", 500), line("4.50", 700), info="/Title (New)")
    assert read(pdf(soup)).fingerprint == read(reflowed).fingerprint
    assert edits(pdf(soup), pdf(line("Soup costs 5.00", 700))) == ["-Soup costs 4.50", "+Soup costs 5.00"]
    assert edits(pdf(soup, link="a"), pdf(soup, link="b"))
    assert edits(pdf(soup, "/Im Do"), pdf(soup, "/Im Do", picture="b"))


LOCK = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"


@pytest.mark.parametrize(
    ("body", "media", "code"),
    [
        (b"%PDF-1.4 cut", PDF, "document_broken"),
        (pdf("/Im Do"), PDF, "document_scanned"),
        (pdf(line("Secret", 700), trailer=LOCK), PDF, "document_encrypted"),
        (docx("Cut")[:200], "application/msword", "document_broken"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + "EncryptedPackage".encode("utf-16-le"), DOWNLOAD, "document_encrypted"),
        (
            open_document(
                "spreadsheet",
                '<table:table><table:table-row table:number-rows-repeated="999999999"><table:table-cell><text:p>a'
                "</text:p></table:table-cell></table:table-row></table:table>",
            ),
            DOWNLOAD,
            "document_too_large",
        ),
    ],
    ids=range(6),
)
def test_an_unreadable_document_has_its_reason_and_counts_by_its_bytes(body, media, code):
    found = read(body, media)
    assert (found.unreadable.code, found.fingerprint, markdown(body, media)) == (code, found.raw_sha256, None)


def test_the_limits_on_pages_cells_and_unpacked_size(monkeypatch):
    monkeypatch.setattr(pdf_reader, "MAX_PAGES", 1)
    monkeypatch.setattr(office, "MAX_CELLS", 3)
    monkeypatch.setattr(office, "MAX_UNPACKED_BYTES", 50_000)
    assert "1 pages" in reader.convert_here(pdf("", ""), "pdf").error.message
    assert "3 cells" in reader.convert_here(xlsx([[1, 2], [3, 4]]), "office").error.message
    assert "unpacked" in reader.convert_here(package({"word/a": " " * 50_001}), "office").error.message


def test_a_crash_or_a_hang_costs_one_call():
    process = IsolatedProcess(2**30)
    with pytest.raises(CrashedError):
        process.call(partial(signal.raise_signal, signal.SIGSEGV), 30)
    assert process.call(os.getpid, 30) != os.getpid()
    for hang in (partial(pow, 7, 10**9), partial(time.sleep, 1000)):
        with pytest.raises(OverranError):
            process.call(hang, 0.1)
    assert process.call(partial(print, "noise"), 30) is None
    process.close()


def test_word_files_and_open_documents():
    found = read(docx("Lamps &amp; shades"))
    assert (found.title, found.links) == ("Lamps & shades", ["https://shop.example/files/terms"])
    assert edits(docx("One"), docx("Two")) == ["-One", "+Two"]
    text = '<text:h text:outline-level="2">Care</text:h><text:list><text:list-item><text:p>Dust<text:s/>it</text:p>'
    assert markdown(open_document("text", text + "</text:list-item></text:list>")) == "## Care\n\n- Dust it"


@pytest.mark.parametrize("count", [3, 10_050])
def test_a_sheet_is_a_table_whose_diff_is_by_row_to_its_end(count):
    rows = [["Lamp", "Price"], *([f"a|{number} <&>", number] for number in range(count))]
    old, new = xlsx(rows), xlsx([*rows[:-1], ["Paper", 2.5]])
    assert edits(old, new) == [f"-a|{count - 1} <&> | {count - 1}", "+Paper | 2.5"]
    assert markdown(new).startswith("## Prices\n\n| Lamp | Price |\n| --- | --- |\n| a\\|0 ")


def rss(*numbers, extra=""):
    items = "".join(
        f"<item><guid>{n}</guid><title>No. {n}</title><link>/{n}</link>"
        f"<pubDate>{random.random()}</pubDate>{extra}</item>"
        for n in numbers
    )
    head = f"<title>News&nbsp;& more</title><lastBuildDate>{random.random()}</lastBuildDate><language>de</language>"
    return f'<rss version="2.0" xmlns:g="urn:g"><channel>{head}{items}</channel></rss>'


def test_a_feed_changes_by_its_items():
    added = ["+No. 4 <https://shop.example/4>"]
    assert edits(rss(3, 2, 1), rss(4, 3, 2), RSS) == edits(rss(1, 2, 3), rss(2, 3, 4), "text/html") == added
    assert edits(rss(3, 2, 1), rss(1, 3, 2), RSS) == []
    assert edits(rss(3, 2, 1), rss(3, 1), RSS) == ["-No. 2 <https://shop.example/2>"]
    priced = (rss(1, extra=f"<g:price>{price}</g:price>") for price in (8, 9))
    assert edits(*priced, RSS) == ["-g:price: 8", "+g:price: 9"]


@pytest.mark.parametrize(
    "feed",
    [
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><title>A</title><link href="/a"/>'
        '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><b>Out</b> now</div></content></entry></feed>',
        '<rdf:RDF xmlns:rdf="urn:r" xmlns="urn:s"><channel><title>News</title></channel><item><title>A</title>'
        "<link>/a</link><description>&lt;b>Out&lt;/b> now</description></item></rdf:RDF>",
        '{"version": "https://jsonfeed.org/version/1.1", "title": "News", '
        '"items": [{"title": "A", "url": "/a", "content_html": "<b>Out</b> now"}]}',
    ],
)
def test_feeds_have_a_title_and_markdown(feed):
    assert read(feed).title == "News"
    assert markdown(feed.encode()) == "# News\n\n## [A](https://shop.example/a)\n\n**Out** now"


def test_xml_counts_by_value_and_takes_selectors():
    stock = '<?xml version="1.0"?><s xmlns="urn:s"><At>{}</At><lamp a="1" b="2">{}</lamp></s>'.format
    respaced = stock(1, 5).replace('a="1" b="2"', "b='2' a='1'").replace("<lamp", "\n <!-- c --><lamp")
    assert edits(stock(1, 5), respaced, "text/xml") == []
    assert edits(stock(1, 5), stock(2, 5), "text/xml", ignore_selector="at") == []
    assert edits(stock(1, 5), stock(2, 6), "text/xml", watch_selector="s > At") == ["-<At>1</At>", "+<At>2</At>"]
    assert "matches nothing" in read(stock(1, 5), "text/xml", watch_selector="shade").warning


def test_an_entity_is_never_expanded(tmp_path):
    (tmp_path / "own.txt").write_text("private")
    feed = f'<!DOCTYPE rss [<!ENTITY e SYSTEM "{tmp_path}/own.txt">]><rss><channel><title>&e;</title></channel></rss>'
    assert "private" not in (read(feed, RSS).title or "") + markdown(feed.encode(), RSS)


def test_fields_of_xml():
    feed = rss(1, 2, extra='<g:price>9.50 EUR</g:price><enclosure url="a.mp3"/>')
    fields = "t=title;l=link:url;p=price:money;x=//g:price/text();e=enclosure@url"
    row = {"t": "No. 2", "l": "https://shop.example/2", "p": 9.5, "x": "9.50 EUR", "e": "a.mp3"}
    assert read(feed, RSS, each="item", fields=fields).fields.values[1] == row
    assert read(feed, RSS, fields="name=h1!").fields is None


DATA = {"at": 1, "lamps": [{"n": "Brass", "p": "1.299 €", "ok": True}, {"n": "Paper", "p": 20.125, "ok": None}]}


@pytest.mark.parametrize("each", ["$.lamps[*]", "$.lamps"])
def test_fields_of_json(each):
    found = read(json.dumps(DATA), "text/html", each=each, fields="n=$.n;p=$.p:money;ok=$.ok").fields
    assert found == ([{"n": "Brass", "p": 1299, "ok": True}, {"n": "Paper", "p": 20.125, "ok": None}], [])


@pytest.mark.parametrize(
    ("markup", "element"),
    [
        (f"<script id=d type=application/json>{json.dumps(DATA)}</script>", "#d"),
        (f"<script>w.s = w.s || {{}}; w.s = {json.dumps(DATA).replace('null', 'undefined')};</script>", "script"),
        (f"<script>s = JSON.parse({json.dumps(json.dumps(DATA))})</script>", "script"),
        (f"<div id=app data-page='{json.dumps(DATA)}'></div>", "#app@data-page"),
    ],
)
def test_json_inside_a_page(markup, element):
    page, path = f"<!doctype html><p>Lamps</p>{markup}", f"{element} $.lamps[?@.p == 20.125].n"
    assert read(page, "text/html", fields=f"n={path};all={element} $..n@all").fields.values == {
        "n": "Paper",
        "all": ["Brass", "Paper"],
    }
    assert edits(page, page.replace("Brass", "Steel").replace("Lamps", "Sale"), "text/html", watch_selector=path) == []
    assert edits(page, page.replace("Paper", "Silk"), "text/html", watch_selector=path)[1].endswith(': "Silk"')


def test_json_paths_narrow_a_watch():
    old, new = json.dumps(DATA), json.dumps(DATA | {"at": 2})
    assert edits(old, new, JSON, ignore_selector="$.at") == edits(old, new, JSON, watch_selector="$.lamps") == []
    assert edits(old, new, JSON, watch_selector="$.at") == ["-$.at: 1", "+$.at: 2"]
    assert edits(old, new, JSON, watch_selector="$.gone") == ['- "at": 1', '+ "at": 2']


@pytest.mark.parametrize("option", [{"fields": "a=$.in-stock"}, {"watch_selector": "$.a[?"}, {"each": "p[ $.a"}])
def test_a_bad_json_path_is_refused(option):
    with pytest.raises(Exception, match=r"is not a (JSONPath|CSS selector)"):
        CrawlConfig(**option)


@pytest.mark.parametrize(
    ("markup", "price"),
    [
        ("<del>£89</del><ins>£69</ins><span class=screen-reader-text>Original price was: £89.</span>", 69),
        ('<span style="text-decoration: line-through">$89.00</span> $69<sup>50</sup>', 69.5),
        ("<span class=price--old>89 €</span><span class=price--sale>69 €</span>", 69),
        ("<span class=price-item--regular>$89</span>", 89),
        ("Was £89.00, now £69.00", 69),
        ("<s>£89</s>", 89),
        (",75 €", 0.75),
        ("€ ,5", 0.5),
        ("£69 £89", None),
    ],
)
def test_the_price_that_is_asked(markup, price):
    assert read(f"<p>{markup}</p>", "text/html", fields="p=p:money").fields.values == {"p": price}


@pytest.mark.parametrize(
    "icons",
    [
        ("<i class='fa fa-check'></i>", "<i class='fa fa-times'></i>"),
        ("<span class=icon-yes></span>", "<span class=icon-no></span>"),
        ("<svg><path d='M1 1'/></svg>", "<svg><path d='M2 2'/></svg>"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"watch_selector": "td"}])
def test_another_icon_in_a_cell_is_a_change(icons, options):
    assert edits(*(f"<table><tr><th>Repair<td>{icon}</table>" for icon in icons), "text/html", **options)


def test_damaged_files_never_raise():
    rng = random.Random(3)
    for body in (pdf(line("A", 700), link="a"), docx("A"), xlsx([["a", 1]]), rss(1, 2).encode()):
        for _ in range(40):
            damaged = bytearray(body)
            for _ in range(3):
                damaged[rng.randrange(len(damaged))] = rng.randrange(256)
            assert read(bytes(damaged)).fingerprint
            markdown(bytes(damaged))


def test_a_feed_with_prefixed_names_is_a_feed_under_any_label():
    feed = '<a:feed xmlns:a="http://www.w3.org/2005/Atom"><a:title>News</a:title><a:updated>{}</a:updated></a:feed>'
    assert read(feed.format(1), "text/html").title == "News"
    assert edits(feed.format("2026-01-01"), feed.format("2026-01-02"), "text/html") == []


def test_a_json_price_is_the_same_as_text_and_as_a_number():
    assert edits('{"price": "49.00"}', '{"price": 49}', JSON) == []
    assert edits('{"price": "49.00"}', '{"price": 48}', JSON)
    assert edits('{"version": "1.10"}', '{"version": "1.1"}', JSON)
    assert field_changes({"price": "49.00", "sku": "7"}, {"price": 49, "sku": 7}).keys() == {"sku"}
    body = b'{"price": "49.00"}'
    assert first_fingerprint(body, JSON, URL, None, Rules()) == sha256(body).hexdigest()


@pytest.mark.parametrize("media", [JSON, "text/plain"])
def test_json_is_read_behind_a_guard(media):
    body = ")]}',\n" + '{"price": 49, "stock": 2}'
    assert read(body, media, fields="price=$.price").fields.values == {"price": 49}
    assert edits(body, ")]}'\n" + '{"stock":2,"price":49}', media) == []


@pytest.mark.parametrize(
    ("broken", "whole"), [("well|known", "well-known"), ("well|ness", "wellness"), ("un|known", "unknown")]
)
def test_a_compound_keeps_its_hyphen_at_the_end_of_a_line(broken, whole):
    texts = f"It is {broken}.".replace("|", pdf_layout.HYPHEN + "|").split("|")
    lines = [pdf_layout.Line(text, 0, 100, -12 * at, 10, False, False, []) for at, text in enumerate(texts)]
    assert pdf_layout.pages_html([lines]) == f"<p>It is {whole}.</p>"


def test_a_documents_title_keeps_a_power():
    assert reader._title(Converted("<h1>Up to 10<sup>3</sup> lux</h1>")) == "Up to 10³ lux"


@pytest.mark.parametrize(
    "options",
    [
        {"watch_selector": "$.offer.price"},
        {"watch_selector": "$..price"},
        {"watch_selector": "$.offer"},
        {"ignore_selector": "$.other"},
        {"ignore_text": "unrelated"},
        {"ignore_order": True},
    ],
)
def test_a_json_price_is_compared_as_a_number_under_any_rule(options):
    offer = '{{"offer": {{"price": {}, "version": "1.10"}}}}'.format
    assert edits(offer('"49.00"'), offer(49), JSON, **options) == []
    assert edits(offer('"49.50"'), offer(49.5), JSON, **options) == []
    removed, added = edits(offer('"49.00"'), offer(48), JSON, **options)
    assert (removed.rpartition(": ")[2], added.rpartition(": ")[2]) == ('"49.00"', "48")


def test_a_watched_json_value_that_is_no_price_is_compared_as_written():
    assert edits('{"version": "1.10"}', '{"version": 1.1}', JSON, watch_selector="$.version")
    assert edits('{"price": "49.00"}', '{"price": "48.00"}', JSON, ignore_text=r'"price": "[\d.]+"') == []
