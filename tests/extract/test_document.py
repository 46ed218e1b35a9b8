import json
import random

import pytest

from syndscrapy.change.fingerprint import html_fingerprint, json_fingerprint
from syndscrapy.errors import TooDeepError
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.html.hints import read_hints
from syndscrapy.extract.html.json_ld import read_json_ld
from syndscrapy.extract.html.render import assess_render
from syndscrapy.records import Page, to_json

TEXT = "<p>" + "Each lamp is rewired and tested before it leaves the bench. " * 8 + "</p>"


def parse(markup, **options):
    return Document(markup.encode(), "http://a/dir/page", "utf-8", **options)


@pytest.mark.parametrize(
    ("markup", "links"),
    [
        ("<frameset><frame src=left><frame src=right></frameset>", ["dir/left", "dir/right"]),
        ("<base href='javascript:x'><a href=b>", ["dir/b"]),
        ("<base href='http://['><a href=b>", ["dir/b"]),
        ("<template><a href=no></template><a href=?q><a href>", ["dir/page?q", "dir/page"]),
        ("<meta http-equiv=refresh content='5'><meta http-equiv=REFRESH content='0,next'>", ["dir/next"]),
        ("<nav><a href=/z></a></nav><a href=/a#1></a><a href=/z#2></a>", ["z", "a"]),
    ],
)
def test_links(markup, links):
    assert parse(markup).links == [f"http://a/{link}" for link in links]


def test_a_self_closed_script_in_xhtml_swallows_nothing():
    document = parse('<html><head><script src="s"/><title>t</title></head><a href="b"/></html>', xhtml=True)
    assert (document.title, document.links) == ("t", ["http://a/dir/b"])


@pytest.mark.parametrize("unit", ["<div>", "<ul><li>", "<DIV/>"])
def test_markup_that_would_stall_the_parser_is_refused(unit):
    with pytest.raises(TooDeepError):
        parse(unit * 200_000)


@pytest.mark.parametrize(
    "markup",
    [
        lambda: "<span>" * 20_000 + "</x>" * 70_000,
        lambda: "<span></x>" * 60_000,
        lambda: ("<div>" * 20_000 + "</div>" * 20_000) * 4,
        lambda: "<p " + " ".join(f"a{n}=1" for n in range(50_000)) + ">",
    ],
)
def test_markup_that_is_costly_in_other_ways_is_refused(markup):
    with pytest.raises(TooDeepError):
        parse(markup())


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        ("<table>", "<tr><td>1<br><img src=x><td><b>2</b>"),
        ("<table>", "<tr><td><font size=2>1</td><td><span>2</td></tr>"),
        ("<svg>", '<path d="M0 0"/>'),
        ("<script>for (;i<n;) [", "1, 2, 3, 4, "),
        ('<img src="data:,', "a b c d e f "),
    ],
)
def test_long_flat_markup_is_not_taken_for_deep(start, unit):
    assert parse(f"<title>t</title>{start}{unit * 30_000}").title == "t"


@pytest.mark.parametrize(
    ("source", "found", "errors"),
    [
        ('/* <![CDATA[ */ {"a": "// -->"} /* ]]> */', [{"a": "// -->"}], 0),
        ('{"a": [1,], "b": ",]",}{"c": NaN}', [{"a": [1], "b": ",]"}, {"c": None}], 0),
        ('{"a": "\\ud800", "b": 1e999}', [{"a": "\ufffd", "b": None}], 0),
        (" ", [], 0),
        ("[" * 200 + "]" * 200, [], 1),
        ('"text"', [], 1),
    ],
)
def test_json_ld(source, found, errors):
    assert read_json_ld([source]) == (found, errors)


def test_any_markup_gives_a_record_that_survives_json():
    chance = random.Random(8)
    pieces = [
        *(
            "<main>",
            "</main>",
            "<nav>",
            "<div class=ad>",
            "</div>",
            "<h1>",
            "<svg>",
            "<title>",
            "<table>",
            "<frameset>",
        ),
        *("<a href=", "<base href=", ">", "'", "é\u2028", "\0", "&#xD800;", "</script>", "<iframe src=x>", "<body>"),
        *(
            '<script type="application/ld+json">',
            '{"offers": "\\udc00"}',
            "[",
            "<meta property=og:a content=",
            "<script>",
        ),
    ]
    for _ in range(3000):
        document = parse("".join(chance.choices(pieces, k=chance.randint(0, 14))))
        facts = {name: getattr(document, name) for name in ("title", "links", "json_ld", "open_graph")}
        facts |= {"render": assess_render(document), "semantic_sha256": html_fingerprint(document)}
        page = Page(url="u", final_url="u", outcome="ok", **facts)
        (line,) = page.to_json().encode().decode().splitlines()
        assert Page.from_json(line) == page


def test_a_lone_surrogate_survives_json():
    assert json.loads(to_json("\ud800é").encode()) == "\ud800é"


def fingerprints(template, old, new):
    return {html_fingerprint(parse(f"<title>t</title>{template.format(value, text=TEXT)}")) for value in (old, new)}


@pytest.mark.parametrize(
    "template",
    [
        "<nav>{}</nav>{text}",
        "<div class=site-footer>{}</div><main>{text}</main>",
        "<main>{text}<div class='ad wide'>{}</div></main>",
        "{text}<script>{}</script>",
        "<p class={}>{text}",
        "{text}<a href='/a?utm_source={}'>a</a>",
    ],
)
def test_furniture_and_markup_are_not_meaning(template):
    assert len(fingerprints(template, "one", "two")) == 1


@pytest.mark.parametrize(
    "template",
    [
        "<main>{text}<ul class=menu><li>{}</ul></main>",
        "<article><header>{}</header>{text}</article>",
        "<div class=sidebar-layout>{text}{text}{}</div>",
        "<div class=header><h1>{}</h1></div>{text}",
        "<main><div class=no-ads>{}</div></main>",
        "{text}<img src=/{}.png>",
        '<script type="application/ld+json">{{"@graph": [{{"offers": "{}"}}]}}</script>',
    ],
)
def test_content_is_meaning(template):
    assert len(fingerprints(template, "one", "two")) == 2


def test_json_is_compared_by_value():
    assert json_fingerprint(b'{"a": 1, "b": "\\u00e9"}') == json_fingerprint('{"b":"é","a":1}'.encode())
    assert json_fingerprint(b"[1, 2]") != json_fingerprint(b"[2, 1]")
    assert json_fingerprint(b"{") is None


@pytest.mark.parametrize(
    ("markup", "needed"),
    [
        ("<div></div><script src=a></script>", True),
        (f"{TEXT}<div id=root><script></script></div>", True),
        (f"<nav>{TEXT}</nav><p>Loading</p><script></script>", True),
        (f"<div id=root>{TEXT}</div><script></script>", False),
        ("<p>" + "灯具在出厂前都经过测试" * 20 + "</p><script></script>", False),
        ("<p>Short.</p><script type=application/ld+json>{}</script>", False),
    ],
)
def test_whether_a_browser_is_needed(markup, needed):
    render = assess_render(parse(markup))
    assert (render.needed, bool(render.reasons)) == (needed, needed)


def test_a_link_is_nofollow_in_any_case_unless_a_plain_one_leads_there_too():
    links = "<a href=/a rel='external NOFOLLOW'></a><a href=/b rel=NoFollow></a><a href=/b></a><a href=/c rel=me></a>"
    assert read_hints(parse(links)).nofollow == {"http://a/a"}
