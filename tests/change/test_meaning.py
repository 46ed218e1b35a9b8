import random

import pytest

from syndscrapy import CrawlConfig
from syndscrapy.change.compare import compare
from syndscrapy.change.meaning import Rules, read_meaning
from syndscrapy.change.noise import steady
from syndscrapy.change.page_text import steady_bytes
from syndscrapy.change.template import Template, learn_template
from syndscrapy.errors import OptionError
from syndscrapy.extract.content.page_content import Content
from syndscrapy.extract.html.document import Document

PROSE = "<p>" + "Each kettle is hammered from one sheet of copper and tinned inside. " * 5 + "</p>"
URL = "https://shop.example/kettle"


def read(body, media="text/html", **options):
    return read_meaning(body.encode(), media, URL, "utf-8", Rules.of(CrawlConfig(**options)))


def in_main(markup, **options):
    return read(f"<title>Kettle</title><main><h1>Kettle</h1>{PROSE}{markup}</main>", **options)


def versions(markup, old, new, reader=in_main, **options):
    return [reader(markup.replace("%", value), **options) for value in (old, new)]


def edited_lines(old, new, template=None):
    comparison = compare(old, new, template or Template())
    assert comparison.semantic == bool(comparison.diff)
    return [line for line in comparison.diff.splitlines()[2:] if line[0] in "+-"]


NOISE = [
    ("<p>Posted % by Ann</p>", "an hour ago", "2 days ago"),
    ("<p>Edited <time>%</time></p>", "5m ago", "1 hour, 3 minutes ago"),
    ("<p>%</p>", "vor 3 Minuten", "vor 2 Stunden"),
    ("<p>Publié il y a %</p>", "5 minutes", "3 jours"),
    ("<p>hace %</p>", "2 horas", "4 días"),
    ("<p>% fa</p>", "2 ore", "3 giorni"),
    ("<p>% geleden</p>", "2 uur", "3 dagen"),
    ("<p>% назад</p>", "5 минут", "2 часа"),
    ("<p>%前</p>", "3分钟", "2小时"),
    ("<p>% 전</p>", "3분", "2시간"),
    ("<p><b>%</b> views · 2 days ago</p>", "999", "1.2K"),
    ("<p>Views: %</p>", "17", "1,118"),
    ("<p>% Aufrufe</p>", "1.204", "1.311"),
    ("<p>% vues</p>", "1\u202f204", "1\u202f311"),
    ("<p>% people are viewing this right now</p>", "12", "7"),
    ("<p>Page generated in % seconds</p>", "0.021", "0.4"),
    ("<p>Generated on %</p>", "2026-05-01 10:02:11", "2026-05-02 11:47:03"),
    ("<p>© 2001–% Copper Ltd</p>", "2026", "2027"),
    ("<a href='/cart?add=4&_wpnonce=%'>Add</a>", "a1b2c3", "d4e5f6"),
    ("<a href='/a.pdf?X-Amz-Signature=%'>Manual</a>", "aa", "bb"),
    ("<a href='#note-%'>Note</a>", "a1", "b2"),
    ("<img src='/a.png?%'>", "3fa9", "77c0"),
    ("<img src='/pixel?id=%' width=1 height=1>", "a", "b"),
    ("<iframe src='https://ads.example/slot?id=%'></iframe>", "a", "b"),
    ("<p title='%'>Tinned</p>", "one", "two"),
    ("<p>Copper%kettle</p>", "&nbsp;", " \n "),
    ("<p>Cop%per</p>", "&shy;", ""),
    ("<div class=adSlot>%</div>", "Flights", "Sofas"),
    ("<section><h2>You may also like</h2><a href=/%>%</a></section>", "pan", "pot"),
    ("<div id=CookieBanner>%</div>", "We use cookies", ""),
    ("<h2>Products you recently viewed</h2><ul><li><a href=/%>%</a> $5</ul>", "pan", "pot"),
    ("<form><p style='position: absolute; left: -5000px'><label>%</label><input name=%></p></form>", "Name", "Phone"),
    ("<form><div class=gform_validation_container><label>%<input></label></div></form>", "Name", "Phone"),
    ("<form><div><label>%</label><input tabindex=-1 autocomplete=off></div></form>", "Name", "Phone"),
    ("<form><fieldset id=mathCaptcha><label>% + 2 =</label><input></fieldset></form>", "3", "4"),
    ('<script type=application/ld+json>{"offers":{"price":%}}</script>', '"80.00"', "80"),
    ('<script type=application/ld+json>{"offers":{"availability":"%InStock"}}</script>', "https://schema.org/", ""),
    ('<script type=application/ld+json>{"dateModified":"%","offers":{"priceValidUntil":"%"}}</script>', "1", "2"),
]
# These alter the fingerprint, and the comparison sees through them.
SUBTLE_NOISE = [
    ("<p>You are visitor number %</p>", "1041", "1042"),
    ("<p>%</p>", "<b>$</b>19", "$19"),
    ("<p>Posted %</p>", "just now", "yesterday"),
    ("<p>%</p>", "vor einer Stunde", "vor 2 Stunden"),
    ("<p>Aufrufe: %</p>", "17", "18"),
    ("<table><tr><td>Fix<td><span title='2026-05-01 10:02:11 +0000'>%</span></table>", "6 min.", "3 hours"),
    ("<p class=advert>%</p>", "Flights", "Sofas"),
]
REAL = [
    (
        "<p>The workshop was founded % years ago by two sisters, who had learnt the trade from their father.</p>",
        "9",
        "7",
    ),
    ("<img src=/a.png alt='% of the kettle'>", "Front", "Back"),
    ("<form><label>%</label><input></form>", "Name", "Phone"),
    ("<form><label><input type=radio style='display:none'>%</label></form>", "Red", "Blue"),
    ('<script type=application/ld+json>{"offers":{"price":"%"}}</script>', "80", "800"),
    ("<p>Bake for <time datetime=PT2H>%</time></p>", "2 hours", "3 hours"),
    ("<p>Ships in % days</p>", "2", "5"),
    ("<p>Offer ends %</p>", "today", "tomorrow"),
    ("<li>% views</li>", "10,000", "50,000"),
    ("<li>Up to <b>%</b> visitors a day</li>", "25", "35"),
    ("<p>% shares at $4 each</p>", "120", "150"),
    ("<p>Noch % auf Lager</p>", "3", "2"),
    ("<p>在庫 % 点</p>", "3", "2"),
    ("<p>Last updated %</p>", "2026-05-01", "2026-06-01"),
    ("<p>%</p>", "not able", "notable"),
    ("<table><tr><td>%</table>", "1<td>23", "12<td>3"),
    ("<pre>if hot:\n    pour()\n%wait()</pre>", "    ", ""),
    ("<p>%</p>", "$19", "<del>$19</del>"),
    ("<input type=submit value='%'>", "Buy", "Sold out"),
    ("<button %>Buy</button>", "", "disabled"),
    ("<div %>Sold out</div>", "hidden", ""),
    ("<a href='/watch?v=%'>Film</a>", "abc", "xyz"),
    ("<a href='/get?version=%'>Get</a>", "1", "2"),
    ("<a href=/a>A</a><a href=/b>B</a><a href=/%>Best</a>", "a", "b"),
    ("<a href='mailto:%@shop.example'>Write</a>", "ann", "bob"),
    ("<a href='/cdn-cgi/l/email-protection#%'>Write</a>", "10715072", "10715073"),
    ("<img src='data:,' data-src='/%.jpg'>", "new", "old"),
    ("<iframe src='https://video.example/embed/%'></iframe>", "a", "b"),
    ("<meta itemprop=price content=%>", "19", "21"),
    ("<div class=share-price>%</div>", "4.10", "4.20"),
    ("<div class='e-5f18ad9'>%</div>", "one", "two"),
    ("<section id=related-work><h2>Related work</h2>%</section>", "one", "two"),
    ("<h2>Related articles</h2><p>None</p><h2>Care</h2><p>%</p>", "Rinse", "Scrub"),
    ("<aside>Price: %</aside>", "19", "21"),
    ("<div class=ad>Bicycle, hardly used, with lamp and bell: %</div>" * 30, "40", "30"),
    ('<script type=application/ld+json>{"@type":"Event","startDate":"%"}</script>', "2026-05-01", "2026-05-02"),
]


@pytest.mark.parametrize("case", NOISE)
def test_noise_leaves_the_fingerprint_alone(case):
    old, new = versions(*case)
    assert old.fingerprint == new.fingerprint
    assert [block.key for block in old.blocks] == [block.key for block in new.blocks]


@pytest.mark.parametrize("case", SUBTLE_NOISE)
def test_the_comparison_has_the_last_word(case):
    assert edited_lines(*versions(*case)) == []


@pytest.mark.parametrize("case", REAL)
def test_a_real_edit_is_reported(case):
    assert edited_lines(*versions(*case))


def test_a_menu_without_links_is_content():
    assert edited_lines(*versions("<h1>Inn</h1><div class=menu>Soup %</div>", "4", "5", read)) == ["-Soup 4", "+Soup 5"]
    assert edited_lines(*versions("<h1>Inn</h1><div class=menu><a href=/a>%</a></div>", "A", "B", read)) == []


def test_a_diff_leaves_out_the_noise_beside_the_edit():
    old, new = versions("<p>% minutes ago</p><table><tr><td>Litres<td>%</table>", "2", "3")
    assert edited_lines(old, new) == ["-Litres | 2", "+Litres | 3"]
    assert 0.9 < compare(old, new, Template()).similarity < 1


def test_the_parse_already_made_gives_the_same_answer():
    body = f"<nav>Home</nav>{PROSE}<footer><b>5</b></footer>"
    for options in ({}, {"watch_selector": "footer b"}, {"ignore_selector": "nav + p"}):
        document = Document(body.encode(), URL, "utf-8")
        assert document.content.boilerplate
        rules = Rules.of(CrawlConfig(**options))
        given = read_meaning(body.encode(), "text/html", URL, "utf-8", rules, document=document)
        assert given.fingerprint == read(body, **options).fingerprint


def test_a_watch_selector_decides_alone():
    assert edited_lines(*versions("<p>%</p><nav><b>5</b></nav>", "a", "b", watch_selector="nav b")) == []
    assert edited_lines(*versions("<nav><b>% views</b></nav>", "5", "6", watch_selector="b")) == [
        "-5 views",
        "+6 views",
    ]
    assert edited_lines(*versions("<meta name=n content=%>", "5", "6", watch_selector="meta")) == ["-5", "+6"]


def test_a_watch_selector_that_matches_nothing_is_not_silent():
    old, new = versions("<p class=%>19</p>", "price", "cost", watch_selector=".price")
    assert old.warning is None and "matches nothing" in new.warning
    assert edited_lines(old, new)
    assert edited_lines(*versions("<p>%</p>", "a", "b", watch_selector=".price")) == ["-a", "+b"]


def test_what_is_ignored():
    assert edited_lines(*versions("<p class=tip><b class=tip>%</b></p>", "a", "b", ignore_selector=".tip")) == []
    assert edited_lines(*versions("<title>%</title>x", "a", "b", read, ignore_selector="title")) == []
    old, new = versions("<p>Build % of today</p><p>Price %</p>", "1", "2", ignore_text="Build .*")
    assert edited_lines(old, new) == ["-Price 1", "+Price 2"]
    assert (
        edited_lines(*versions('{"at": %, "a": 1}', "1", "2", read, media="application/json", ignore_text='"at".*'))
        == []
    )


@pytest.mark.parametrize("options", [{"watch_selector": "p >"}, {"ignore_selector": "[a"}, {"ignore_text": "("}])
def test_bad_rules_are_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        CrawlConfig(**options)


def test_an_adapter_decides_alone():
    old, same, new = (
        read_meaning(body, "text/html", URL, None, Rules(), own=own)
        for body, own in [(b"a", "1"), (b"b", "1"), (b"a", "2")]
    )
    assert old.fingerprint == same.fingerprint
    assert edited_lines(old, new) == ["-1", "+2"]


def test_json_is_compared_by_value_and_other_files_by_bytes():
    def lines(media, old, new):
        return edited_lines(read(old, media), read(new, media))

    assert lines("application/json", '{"a": 1.0, "b": [1e2]}', '{"b":[100],"a":1}') == []
    assert lines("application/json", '{"a": 1}', '{"a": 1, "b": 2}') == ['+ "b": 2']
    assert lines("application/json", "[0.10000000000000000001]", "[0.10000000000000000002]")
    assert lines("application/json", "[true]", "[1]")
    assert lines("application/json", "{a", "{b") == ["-{a", "+{b"]
    assert lines("text/csv", "a\nb\n", "a\nc\n") == ["-b", "+c"]
    assert len(lines("application/pdf", "one", "two")) == 2
    assert "line ends" in compare(read("a\n", "text/plain"), read("a\r\n", "text/plain"), Template()).diff


LAYOUTS = {
    "declared": "<main><h1>{name}</h1><p>About {name}</p><p>{stock}</p></main>",
    "wrapped": "<div><h1>{name}</h1><p>About {name}</p><p>{stock}</p></div>",
    "flat": "<h1>{name}</h1><p>About {name}</p><p>{stock}</p>",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_repetition_is_template_only_outside_the_main_content(layout):
    def product(name, banner="Closed in May", stock="Ready to post"):
        return read(f"<div><p>{banner}</p><p>Copper Ltd</p></div>" + LAYOUTS[layout].format(name=name, stock=stock))

    template = Template.from_json(learn_template(map(product, "ABCDE")).to_json())
    for name in "AB":
        comparison = compare(product(name), product(name, banner="Closed in June"), template)
        assert (comparison.semantic, comparison.template_edits) == (False, ['"Closed in May" became "Closed in June"'])
    assert edited_lines(product("A"), product("A", banner="Closed in June"))
    assert edited_lines(product("A"), product("A", banner="Closed in May</p><p>Sale"), template) == []
    assert edited_lines(product("A"), product("A", "Open", "Gone"), template) == ["-Ready to post", "+Gone"]


def test_a_line_added_beside_repeated_content_is_a_change():
    def product(name, more=""):
        return read(f"<div><h1>{name}</h1><div><p>Ready to post</p>{more}</div><p>About {name}</p></div>")

    template = learn_template(map(product, "ABCDE"))
    assert edited_lines(product("A"), product("A", "<p>Two left</p>"), template) == ["+Two left"]


def test_copies_of_one_page_teach_nothing():
    assert not learn_template(read(PROSE) for _ in range(9))


def test_an_edit_to_the_furniture_is_worded_alike_on_every_page():
    edits = [
        compare(
            *versions(f"<p>{name}</p><footer>Built on % 1.</footer>", "May", "June", read), Template()
        ).template_edits
        for name in "AB"
    ]
    assert edits == [['"Built on May 1." became "Built on June 1."']] * 2


def test_the_quick_reading_of_a_page_agrees_with_the_careful_one():
    chance = random.Random(1)
    pieces = [*"ab é\u0301\xa0\u2003\u200b\xad\n\t\x1f¶ᄀ", "\u1161", "x" * 90, " 3 days ago ", " © 2026 ", "12"]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 12)))
        assert steady_bytes(Content(text, [], [])).decode() == steady(text)


def test_any_markup_can_be_compared_and_an_added_word_is_never_lost():
    chance = random.Random(2)
    tags = ["p", "div", "main", "article", "h1", "h2", "pre", "td", "table", "ul", "li", "a", "b", "del", "body", "br"]
    tags += ["button", "frameset"]
    pieces = [*(f"<{tag}>" for tag in tags), *(f"</{tag}>" for tag in tags), "one ", "two", "\n", "\0", "<img src=a>"]
    for _ in range(500):
        start, end = ("".join(chance.choices(pieces, k=chance.randint(0, 10))) for _ in range(2))
        old, new = read(f"<p>x{start}{end}"), read(f"<p>x{start} never {end}")
        assert any("never" in line for line in edited_lines(old, new, learn_template([old, new]))), (start, end)
