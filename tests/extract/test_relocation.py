from dataclasses import replace

import pytest

from syndscrapy import CrawlConfig, Page
from syndscrapy.extract.fields.reader import read_fields
from syndscrapy.extract.fields.relocation import relocate_fields
from syndscrapy.extract.html.document import Document
from syndscrapy.settings.schema import schema_of
from syndscrapy.store.base import Capture

URL = "https://shop.example/"


def product(price='<span class="price">$49.00</span>'):
    return f"""<nav>Basket <span class=total>$0.00</span></nav><main><h1>Brass lamp</h1>
    <p>List price <s class=was>$60.00</s></p><p>Today {price} with free delivery</p>
    <p>Made by hand in Leeds.</p><a class=manual href=/m.pdf>Manual</a></main>"""


def listing(card, price, prices=(10, 20, 30)):
    rows = zip(("Brass lamp", "Tin lantern", "Paper shade", "Glass globe"), prices, strict=False)
    cards = "".join(f"<li class={card}><h2>{name}</h2><b class={price}>${n}</b> <i>in stock</i>" for name, n in rows)
    return f"<ul><li>Home<li>Sale <b>$5</b></ul><h1>Lamps</h1><ul>{cards}</ul><p>Prices include tax."


def history(*versions, stored=True, **options):
    """The record after each recheck, as its values and its notes."""
    config, old, found = CrawlConfig(**options), None, []
    for html in versions:
        values, notes = read_fields(Document(html.encode(), URL, "utf-8"), schema_of(config.fields, config.each))
        page = Page(url=URL, final_url=URL, outcome="ok", fields=values, field_notes=notes)
        new = Capture(page, body=html.encode(), encoding="utf-8")
        page = Page.from_json(relocate_fields(config, old, new).to_json()) if old else page
        old = replace(new, page=page, body=new.body if stored else None)
        found.append((page.fields, [(note["field"], note["code"], note["selector"]) for note in page.field_notes]))
    return found[1:]


@pytest.mark.parametrize("selector", [".price", "//span[@class='price']/text()"])
def test_a_field_stays_relocated_until_its_own_selector_matches(selector):
    prices = ["<b class=cost>$45.00</b>", "<b class=cost>$41.00</b>", "<em class=sum>$41.00</em>"]
    assert history(product(), *map(product, prices), product(), fields=f"p={selector}:money!") == [
        ({"p": 45}, [("p", "relocated", "b.cost")]),
        ({"p": 41}, [("p", "relocated", "b.cost")]),
        ({"p": 41}, [("p", "relocated", "em.sum")]),
        ({"p": 49}, []),
    ]


@pytest.mark.parametrize("instead", ["", "<span>sold out</span>"])
def test_a_removed_field_stays_broken_and_takes_no_neighbour(instead):
    broken = ({"p": None}, [("p", "broken", None)])
    assert history(product(), product(instead), product(instead), fields="p=.price:money") == [broken, broken]


def test_an_attribute_is_relocated():
    ((values, notes),) = history(product(), product().replace("class=manual", "id=pdf"), fields="m=.manual@href")
    assert (values, notes) == ({"m": URL + "m.pdf"}, [("m", "relocated", "#pdf@href")])


def test_a_field_that_never_matched_is_left_alone():
    assert history(product(), product("<b>$1</b>"), fields="x=h6") == [({"x": None}, [])]


def test_without_the_old_body_a_field_is_broken():
    versions = product(), product("<b>$49.00</b>")
    assert history(*versions, stored=False, fields="p=.price") == [({"p": None}, [("p", "broken", None)])]


def test_containers_and_their_fields_are_relocated_together():
    versions = listing("card", "price"), listing("tile", "cost", (10, 25, 30, 40)), listing("tile", "cost", (9, 25))
    first, second = history(*versions, each=".card", fields="name=h2;p=.price:money")
    assert [row["p"] for row in first[0]] == [10, 25, 30, 40]
    assert second[0] == [{"name": "Brass lamp", "p": 9}, {"name": "Tin lantern", "p": 25}]
    assert first[1] == second[1] == [("@each", "relocated", "li.tile"), ("p", "relocated", "b.cost")]


def test_a_list_takes_in_nothing_that_was_there_before():
    ((values, _),) = history(listing("card", "price"), listing("card", "''"), fields="p=.price:money@all")
    assert values == {"p": [10, 20, 30]}
