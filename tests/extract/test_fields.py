import json
import random
from pathlib import Path

import pytest

from syndscrapy import CrawlConfig, read_schema
from syndscrapy.errors import OptionError
from syndscrapy.extract.fields.reader import check_fields, field_changes, read_fields, unmatched_fields
from syndscrapy.extract.html.document import Document
from syndscrapy.settings.schema import schema_of

OFFERS = [{"price": "1.250", "seller": {"@id": "#s"}}, {"price": 7}]
GRAPH = {"@graph": [{"@type": ["Product"], "name": "A &amp; B", "offers": OFFERS}, {"@id": "#s", "name": "Shop"}]}
SHOP = f"""<script type="application/ld+json">{json.dumps(GRAPH)}</script><meta name=d content="About">
<nav><h1> Lamps<br>&amp; <i>sh</i>ades<script>x()</script></h1></nav><time datetime="2026-03-04T23:00-05:00">Now</time>
<div class=card data-id=1 title="a;b@c"><a href="brass#top">Brass</a><i>$19<sup>99</sup></i><b>old</b><b>heavy</b></div>
<div class=card data-id=2><a href="/tin">Tin</a><i>Call us</i></div><p>Rated 4.5 out of 5</p><u></u>"""


def parsed(html, fields, each=None):
    config = CrawlConfig(**CrawlConfig(fields=fields, each=each).given())
    return Document(html.encode(), "https://shop.example/a/", "utf-8"), schema_of(config.fields, config.each)


def read(html, fields, each=None):
    return read_fields(*parsed(html, fields, each))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("h1", "Lamps & shades"),
        ("h6", None),
        ("h6@all", None),
        ("b, .card b@all", ["old", "heavy"]),
        ("b::text", "old"),
        ("a::attr(href)", "https://shop.example/a/brass#top"),
        ("a:url@all", ["https://shop.example/a/brass#top", "https://shop.example/tin"]),
        (".card@data-id:int@all", [1, 2]),
        ('[title="a;b@c"] > b:last-child', "heavy"),
        (".card i:money", 19.99),
        ("time:date", "2026-03-04"),
        ("meta[name=d]", "About"),
        ("//a[.='Tin']/@href", "https://shop.example/tin"),
        ("//b/text()@all", ["old", "heavy"]),
        ("count(//b):int", 2),
        ("jsonld:Product.name", "A & B"),
        ("jsonld:Product.offers.price:money@all", [1.25, 7.0]),
        ("jsonld:offers[1].price", 7),
        ("jsonld:Product.offers.seller.name", "Shop"),
    ],
)
def test_short_syntax(written, expected):
    assert read(SHOP, f" x = {written} ;") == ({"x": expected}, [])


def test_each_keeps_entries_together_and_says_which_one_failed():
    values, notes = read(SHOP, "id=@data-id;name=//a;price=i:money;tag=b!", ".card")
    assert values == [
        {"id": "1", "name": "Brass", "price": 19.99, "tag": "old"},
        {"id": "2", "name": "Tin", "price": None, "tag": None},
    ]
    assert [(note["field"], note["code"], note["entry"]) for note in notes] == [
        ("price", "unconvertible", 1),
        ("tag", "missing", 1),
    ]
    assert notes[0]["message"] == "'Call us' holds no number"
    assert read(SHOP, "name=a", "//div[b]").values == [{"name": "Brass"}]


def test_patterns_and_transforms():
    fields = {
        "stars": {"css": "p", "type": "float", "pattern": r"Rated (\S+)"},
        "tags": {"selector": "b@all", "transform": str.upper},
        "bad": {"css": "b", "transform": lambda _: 1 / 0},
    }
    values, (note,) = read(SHOP, fields)
    assert values == {"stars": 4.5, "tags": ["OLD", "HEAVY"], "bad": None}
    assert "ZeroDivisionError" in note["message"]


def test_a_transform_named_in_text_is_never_imported():
    with pytest.raises(OptionError, match="this process was not given"):
        check_fields(CrawlConfig(fields={"x": {"css": "b", "transform": "builtins:len"}}))


CONVERSIONS = {
    "money": {
        "1.299,50 €": 1299.5,
        "$1,299.50": 1299.5,
        "1\xa0299,50 zł": 1299.5,
        "CHF 1'299.–": 1299,
        "¥1,200": 1200,
        "1.299 €": 1299,
        "₹1,23,456": 123456,
        "19€99": 19.99,
        "-$5": -5,
        "$.99": 0.99,
        "R$ 1.299": 1299,
        "12,5": 12.5,
        "2 for $30": 30,
        "$8 - 20% off": 8,
        "$5 $5": 5,
        "EUR 7": 7,
        "$0.125": 0.125,
        "١٢٣": 123,
        "9.99 USD": 9.99,
        **dict.fromkeys(["Free", "$20 $15", "$10-20", "10 - 20 €", "10 € 20 €", "$1.2M", "$3.499", "99¢", "KWD 1.250"]),
    },
    "int": {
        "1,234 reviews": 1234,
        "(12)": 12,
        "−3": -3,
        "SKU-12": 12,
        "1.234.567": 1234567,
        "5 kg": 5,
        "12.0": 12,
        **dict.fromkeys(["4.5", "1.2k", "3 of 5", "1.234", "1,2,3", "9" * 40, "1½", "2 million"]),
    },
    "float": {"4,5": 4.5, "3.142": 3.142, "1e-3": 0.001, "12%": 12, "2.5m": None, "1,234": None, "NaN": None},
    "date": {
        **dict.fromkeys(["4 March 2026", "Wed, Mar. 4th, 2026 10:30", "4. März 2026", "04.03.2026"], "2026-03-04"),
        **dict.fromkeys(["2026年3月4日", "4 de marzo de 2026", "2026/3/4", "04-Mar-2026", "20260304"], "2026-03-04"),
        **dict.fromkeys(["25/12/2026", "12/25/2026"], "2026-12-25"),
        **dict.fromkeys(["03/04/2026", "yesterday", "March 2026", "2026-02-30", "4/25/26", "3-4 March 2026"]),
    },
    "url": {"/x": "https://shop.example/x", "Brass": None},
}


@pytest.mark.parametrize("kind", CONVERSIONS)
def test_a_value_is_converted_or_null_with_a_reason(kind):
    for written, expected in CONVERSIONS[kind].items():
        values, notes = read(f"<p>{written}", f"x=p:{kind}")
        assert (values["x"], len(notes)) == (expected, expected is None), written


def test_the_language_or_the_field_settles_a_doubt():
    assert read("<html lang=de><p>1.234", "x=p:float").values == {"x": 1234}
    assert read("<html lang=de><p>1.234", {"x": {"selector": "p:float", "decimal": "."}}).values == {"x": 1.234}
    assert read("<p>03/04/2026", {"x": {"selector": "p:date", "day_first": False}}).values == {"x": "2026-03-04"}


def test_prices_read_back_in_every_notation():
    rng = random.Random(1)
    for _ in range(300):
        price = rng.randrange(10 ** rng.randint(1, 11)) / 100
        marks = dict(zip(b",.", rng.choice([",.", ".,", " ,", "'.", ("", ",")]), strict=True))
        written = rng.choice(["${}", "{} €", "EUR {}", "{}"]).format(f"{price:,.2f}".translate(marks))
        assert read(f"<p>{written}", "x=p:money").values == {"x": price}, written


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ("price=div[", "price: 'div\\[' is not a CSS"),
        ("price=div[a", "not a CSS"),
        ("price=//div[", "not an XPath"),
        ("price=.p:mony", "the types are"),
        ("price=.p@content:mony", "not one of the types"),
        ("price=", "has no selector"),
        ("h1", "has no name"),
        ("a=b;a=i", "given twice"),
        ("schema.json", "schema file"),
        ('{"a": "b"', "bad JSON"),
        ("{}", "must map"),
        ({"a": {"css": "b", "requierd": True}}, "did you mean required"),
        ({"a": {"css": "b", "all": "yes"}}, "true or false"),
        ({"a": {"css": "b", "pattern": "("}}, "regular expression"),
        ({"a": {"json_ld": "a..b"}}, "JSON-LD path"),
        ({"a": "b\ud800"}, "printable"),
    ],
)
def test_mistakes_are_named(fields, problem):
    with pytest.raises(OptionError, match=problem):
        CrawlConfig(fields=fields)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_schema_files(encoding, newline):
    fields = {"prix TTC en €, livré": {"css": ".p", "type": "money"}, "no": "b@all"}
    texts = {
        "s.yaml": "each: .card\nfields:\n  prix TTC en €, livré:\n    css: .p\n    type: money\n  no: b@all\n",
        "s.json": json.dumps({"each": ".card", "fields": fields}, indent=1, ensure_ascii=False),
    }
    for name, text in texts.items():
        Path(name).write_text(text, encoding, newline=newline)
        assert CrawlConfig(**read_schema(name)) == CrawlConfig(fields=fields, each=".card")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a: #b", "quote a selector"),
        ("a: b\na: i", "twice"),
        ("a: b\n c: d", "line 2"),
        ("", "map"),
        *((f"a: !!{value}", "does not suit its !!tag") for value in ("bool x", "timestamp x", "int ''", "set [b]")),
        *((rf'a: "\U{code}"', "line 1: an escape is out of range") for code in ("FFFFFFFF", "00110000")),
        ("fields: {a: b}\n<<: {1: c}\nd: e", "only 'each' may stand beside 'fields', not 1"),
    ],
)
def test_mistakes_in_a_file_are_named(text, problem):
    Path("s.yml").write_text(text)
    with pytest.raises(OptionError, match=f"s.yml: .*{problem}"):
        read_schema("s.yml")


def test_references_cannot_multiply_without_end():
    graph = [{"@type": "Product", "offers": [{"@id": "o"}] * 400}, {"@id": "o", "price": [1] * 400}]
    page = f'<script type="application/ld+json">{json.dumps(graph)}</script>'
    values, (problem,) = read(page, "p=jsonld:Product.offers.price")
    assert (values, problem["message"]) == ({"p": None}, "the JSON-LD path leads to over 100,000 values")


def test_unmatched_fields():
    def names(*schema):
        return [spec.selector for spec in unmatched_fields(*parsed(SHOP, *schema))]

    assert names("a=h1;b=h6;c=u;d=p:int") == ["h6", "u"]
    assert names("a=h5!;b=h6") == ["h5"]
    assert names("a=b;b=h6", ".card") == ["h6"]
    assert names("a=b", ".tile") == [".tile"]


def test_field_changes():
    assert field_changes({"a": 1, "b": 2}, {"a": 1, "b": None}) == {"b": {"old": 2, "new": None}}
    assert field_changes(None, {"a": 1, "b": None}) == {"a": {"old": None, "new": 1}}
    assert field_changes([{"a": 1, "b": 2}], [{"a": 1, "b": 3}]) == {"b": {"old": [2], "new": [3]}}
