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


@pytest.mark.parametrize(
    ("language", "body", "price", "currency"),
    [
        ("en", "$49.00 CAD", 49, "CAD"),
        ("en", "AUD $49.00", 49, "AUD"),
        ("en-CA", "US $49.00", 49, "USD"),
        ("ar", "$49", 49, "USD"),
        ("es-CO", "$ 149.900", 149900, "COP"),
        ("zh-TW", "1,990元", 1990, "TWD"),
        ("uk", "1 299 грн", 1299, "UAH"),
        ("fr", "49€99", 49.99, "EUR"),
        ("fr", "<b>1 249</b><b>€</b><sup>99</sup>", 1249.99, "EUR"),
        ("fr", "49,00 € au lieu de 89,00 €", 49, "EUR"),
        ("en", "<s>€89</s><b>€49</b>", 49, "EUR"),
        ("en", "<b>$</b><b>1</b><b>,299</b>", 1299, "USD"),
        ("en", "<b>£49</b><b>45</b><b>% off</b>", 49, "GBP"),
        ("en", "<b>£49</b> <b>12</b> reviews", 49, "GBP"),
        ("en", '<b>$49</b><br><b data-strike="true"><i>$89</i><i>$89</i></b>', 49, "USD"),
        ("de", "<del>89 €</del> <i>Bisheriger Preis: 89 €</i> <b>49 €</b>", 49, "EUR"),
        ("en", '$49</p><p class="new-customer">New customers get $10', 49, "USD"),
        ("en", "£100 ex VAT<br>£120 inc VAT", 120, "GBP"),
        ("ja", "￥12,800<br>送料：￥550", 12800, "JPY"),
    ],
)
def test_prices_as_each_country_writes_them(language, body, price, currency):
    assert offer(f'<p class="price">{body}</p>', language=language)[:2] == (price, currency)


@pytest.mark.parametrize(
    ("words", "in_stock"),
    [
        ("No longer in stock", False),
        ("This item isn't in stock", False),
        ("In stock: 0", False),
        ("0 left", False),
        ("Expected in stock 12 March", False),
        ("Ce produit n'est plus en stock", False),
        ("Bald wieder auf Lager", False),
        ("Niet meer op voorraad", False),
        ("Non più disponibile", False),
        ("Slut i lager", False),
        ("Не в наличии", False),
        ("3 in stock (can be backordered)", True),
        ("Almost sold out!", True),
        ("Plus que 3 en stock", True),
        ("10 left", True),
    ],
)
def test_words_that_turn_the_stock_round(words, in_stock):
    assert offer(f"<p>£49</p><p>{words}</p>")[2] is in_stock


def test_the_page_settles_a_stated_price_that_is_in_doubt():
    assert offer("<p>1.299 €</p>", product({"price": "1.299"}), language="de")[0] == 1299
    assert offer("<p>49,00 €</p>", product({"price": "49.000"}), language="de")[0] == 49
    assert offer('<b class="old-price">£89</b> <b class="price">£49</b>', product({"price": 89}))[0] == 49


@pytest.mark.parametrize(
    "other",
    [
        '<div><a href="/shade"><img></a><a href="/shade">Shade</a> £12 <button>Add to basket</button></div>',
        '<section><header><h2>You may also like</h2></header><p>Shade <b class="sale-price">£12</b></p></section>',
        "<h3>Ähnliche Artikel</h3><p>Schirm 12 €</p>",
        "<p>Free shipping on orders $35+</p>",
        "<p>Kostenloser Versand ab 29 €</p><p>Versand nur 4,90 €</p>",
        "<p>Livraison offerte dès 49 €</p>",
        "<p>3,980円以上で送料無料</p>",
        "<p>or 3 x £30</p><p>oder nur 12,50 € mtl.</p>",
        "<del><b><b><b><b><b>£89</b></b></b></b></b></del>",
    ],
)
def test_another_amount_is_not_the_price_even_where_there_is_none(other):
    assert offer(f"<p>£49</p>{other}") == (49, "GBP", None)
    assert offer(f"<p>Sold out</p>{other}") == (None, None, False)


@pytest.mark.parametrize("written", ["１２，８００円", "¥12,\u200b800", "\u200f12,800\xa0\u200f¥"])
def test_wide_and_unseen_characters_do_not_split_a_price(written):
    assert offer(f"<p>{written}</p>")[:2] == (12800, "JPY")


def spans(text, tag="span"):
    return "".join(f"<{tag}>{character}</{tag}>" for character in text)


@pytest.mark.parametrize(
    ("body", "language", "wanted"),
    [
        ("<p>Free</p><p>Extra shades $4.99</p>", "en", (None, None)),
        ('<p><del>$9</del> Free</p><p>Shades <b class="price">$4.99</b></p>', "en", (None, None)),
        ("<dl><dt>Delivery<dd>Free</dl><p>$49</p>", "en", (49, "USD")),
        ("<p>$49</p><dl><dt>Engraving<dd>Free</dl>", "en", (49, "USD")),
        (f"<p>{spans('$129.99')}</p>", "en", (129.99, "USD")),
        (f"<p>{spans('1.299€')}</p>", "de", (1299, "EUR")),
        (f"<p>{spans('$49')}<sup>99</sup></p>", "en", (49.99, "USD")),
        (f"<p>{spans('$49')}{spans('99', 'sup')}</p>", "en", (None, None)),
        (f"<p>{spans('$1234567890')}</p>", "en", (None, None)),
        ("<p>1&nbsp;299:-</p><p>Frakt 49:-</p><p>99:-/mån</p>", "sv", (1299, "SEK")),
        ("<p>Step 1:-</p>", "en", (None, None)),
        ("<p>Fr. 1'299.–</p>", "de-CH", (1299, "CHF")),
        ("<p>statt Fr. 89.90</p><p>Fr. 49.90</p>", "de-CH", (49.9, "CHF")),
        ("<p>49 €</p><p>Mo.-Fr. 9.00 Uhr</p><p>Fr. 12.05.</p>", "de", (49, "EUR")),
        ("<p>Fr. 49</p>", "de-CH", (49, "CHF")),
        ("<p><del>Fr. 89</del> <b>Fr. 49.50</b></p>", "de-CH", (49.5, "CHF")),
        ('<p class="price">49 Fr.</p>', "de", (49, "CHF")),
        ("<p>Katheter 14 Fr.</p><p>Lieferung Fr. 12</p>", "de", (None, None)),
        ('<p class="price">R 49</p>', "en", (49, "ZAR")),
        ('<p class="price"><del>R1,599</del> <ins>R1,299</ins></p>', "en", (1299, "ZAR")),
        ("<p>R 1 299</p>", "en-ZA", (1299, "ZAR")),
        ("<p>R49.99</p>", "en", (49.99, "ZAR")),
        ("<p>Fits the EOS R 50</p><p>205/55 R16</p><p>R16</p>", "en-ZA", (None, None)),
        ('<p class="price">R$ 49,90</p>', "pt-BR", (49.9, "BRL")),
        ("<p>1.2万円</p>", "ja", (12_000, "JPY")),
        ("<p><b>12</b>万<b>8,000</b>円</p>", "ja", (128_000, "JPY")),
        ("<p>3,980万円</p>", "ja", (39_800_000, "JPY")),
        ("<p>¥12.8万</p>", "zh", (128_000, "CNY")),
        ("<p>¥49</p><p>1.2万人付款</p>", "zh", (49, "CNY")),
        ("<p>3만 5천원</p>", "ko", (35_000, "KRW")),
        ("<p>¥12.8-15.8万</p>", "zh", (None, None)),
        ("<p>1億2000万円</p>", "ja", (None, None)),
        ("<p>$9<small>/month</small></p>", "en", (9, "USD")),
        ("<p>$108</p><p>$9/month</p>", "en", (108, "USD")),
        ("<p>Or pay $9/month</p>", "en", (None, None)),
    ],
)
def test_unusual_spellings_give_the_right_price_or_none(body, language, wanted):
    assert offer(body, language=language)[:2] == wanted
