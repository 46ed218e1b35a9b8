"""Price, currency and stock without a selector."""

import json

import pytest

from syndscrapy.core.analysis import analyze
from syndscrapy.settings.config import CrawlConfig

TILE = '<li><a href="/shade"><img src="s.png"></a><h3><a href="/shade">Shade</a></h3><p class="price">£12</p></li>'


def read(body, data=None, url="https://shop.test/lamp", language="en", **options):
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>' if data else ""
    html = f'<html lang="{language}"><title>Brass lamp</title>{script}<body>{body}'
    config = CrawlConfig(offers=True, **options)
    return analyze(html.encode(), [("Content-Type", "text/html")], url, config, encoding="utf-8").fields


def offer(body, *rest, **more):
    page = f"<header>Basket: £0.00</header><main><div><h1>Brass lamp</h1>{body}</div><ul>{TILE}</ul></main>"
    return tuple(read(page, *rest, **more).values.values())


def product(offers, name="Brass lamp"):
    return {"@type": "Product", "name": name, "offers": offers}


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("<p>£89.50</p><p>In stock (5 available)</p>", (89.5, "GBP", True)),
        ("<p><del>£89.50</del> <ins>£49.00</ins></p><p>Out of stock</p>", (49, "GBP", False)),
        ('<p><span class="old-price">$89</span><span class="price">$49</span></p>', (49, "USD", None)),
        ('<p><b style="text-decoration: line-through">€89</b> €49</p>', (49, "EUR", None)),
        ("<p>Was £89, now £49. Save £40!</p>", (49, "GBP", None)),
        ('<p class="price"><span>$</span><span>1,019</span><sup>99</sup></p>', (1019.99, "USD", None)),
        ("<p>UVP 1.499,00 €</p><p>1.299,00 €</p><p>Nicht auf Lager</p>", (1299, "EUR", False)),
        (
            "<p>Free delivery over £50</p><p>£89</p><p>£4.95 delivery</p><button>Add to basket</button>",
            (89, "GBP", True),
        ),
        ("<p hidden>£1</p><p>CHF 89.–</p><button disabled>Add to basket</button>", (89, "CHF", None)),
        ("<table><tr><th>Price</th><td>£89</td></tr><tr><th>Tax</th><td>£4</td></tr></table>", (89, "GBP", None)),
        ("<p>£12</p><p>Unavailable</p><p>Get a mail when this lamp is back in stock.</p>", (12, "GBP", False)),
        ("<p>£12</p><aside>New sofas in stock</aside><p class=ad>Chairs: sold out</p>", (12, "GBP", None)),
        ("<p>Price on request</p>", (None, None, None)),
        ("<p>£49 – £89</p>", (None, None, None)),
        ("<p>The maker raised £2,000 from friends in order to build the first one.</p>", (None, None, None)),
    ],
)
def test_what_a_page_shows(body, wanted):
    assert offer(body) == wanted


def test_structured_data_comes_first_and_is_the_pages_own():
    own = product({"price": "49.00", "priceCurrency": "cad", "availability": "http://schema.org/PreOrder"})
    assert offer("<p>$50</p>", {"@graph": [product({"price": 12}, "Shade"), own]}) == (49, "CAD", False)
    listed = {"@type": "ItemList", "itemListElement": [product({"price": 12}, "Shade")]}
    assert offer("<p>$50</p>", listed, url="https://shop.com.au/lamp") == (50, "AUD", None)
    parts = [{"price": 89, "priceType": "https://schema.org/StrikethroughPrice"}, {"price": 49, "priceCurrency": "GBP"}]
    assert offer("", product({"priceSpecification": parts})) == (49, "GBP", None)
    assert offer("<s>£89</s> £49", product({"price": 89, "priceCurrency": "GBP"})) == (49, "GBP", None)
    marked = '<p itemscope><meta itemprop="price" content="7.5"><link itemprop="availability" href="/InStock"></p>'
    assert offer(marked) == (7.5, None, True)


def test_of_variants_the_url_or_the_page_picks_one_or_it_says_so():
    variants = product([{"price": 49, "url": "?size=s", "availability": "SoldOut"}, {"price": 89, "url": "?size=l"}])
    assert offer("", variants, url="https://shop.test/lamp?size=s") == (49, None, False)
    assert offer("<p>£89</p>", variants)[:2] == (89, "GBP")
    values, notes = read("<h1>Brass lamp</h1>", variants)
    assert (values["price"], notes[0]["code"]) == (None, "ambiguous") and "49.00, 89.00" in notes[0]["message"]


def test_a_listing_has_no_price_but_its_items_do():
    listing = f"<h1>Lamps</h1><ul>{TILE}{TILE.replace('12', '15')}</ul>"
    values, notes = read(listing)
    assert (values["price"], notes[0]["code"]) == (None, "unknown")
    assert [row["price"] for row in read(listing, each="li", fields="name=h3").values] == [12, 15]
