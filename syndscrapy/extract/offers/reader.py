"""A page's offer: from its structured data, or else from what it shows."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from syndscrapy.extract.html.document import Document
from syndscrapy.extract.offers.lines import Lines
from syndscrapy.extract.offers.offer import Offer, currency_of
from syndscrapy.extract.offers.shown import Shown, read_shown
from syndscrapy.extract.offers.stated import stated_offers, words_of

SHOWN_PRICES = 5

_STRUCK = (
    "del, s, strike, [style*=line-through], .line-through, "
    "[class*=price i]:is([class*=old i], [class*=was i], [class*=strike i], [class*=compare i])"
)


class Reading(NamedTuple):
    """An offer, and a sentence if it has no price because the page has several."""

    offer: Offer
    doubt: str | None


def _heading(document: Document) -> LexborNode | None:
    """The product's name: the heading that is most like the page's title. Some sites' first `h1` is their logo."""
    title = words_of(document.open_graph.get("og:title", [""])[0] or document.title or "")

    def shared(node: LexborNode) -> int:
        return 0 if node.css_first('a[href="/"]') else 1 + len(words_of(node.text()) & title)

    first = max((node for node in document.tree.css("h1")[:20] if node.text().strip()), key=shared, default=None)
    if first and shared(first):
        return first
    second = max(document.tree.css("h2")[:20], key=shared, default=None)
    return second if second and shared(second) > 1 else None


def _several(verb: str, amounts: Collection[float]) -> str:
    listed = ", ".join(f"{amount:,.2f}" for amount in sorted(amounts)[:SHOWN_PRICES])
    more = ", ..." if len(amounts) > SHOWN_PRICES else ""
    return f"the page {verb} several prices ({listed}{more}); a field named price can select one"


def _shown_offer(shown: Shown, url: str, language: str) -> Reading:
    amounts = {price.amount for price in shown.prices}
    if len(amounts) == 1:
        return Reading(Offer(amounts.pop(), currency_of(shown.prices[0].sign, url, language), shown.in_stock), None)
    return Reading(Offer(in_stock=shown.in_stock), _several("shows", amounts) if amounts else None)


def _any_in_stock(offers: list[Offer]) -> bool | None:
    return max((offer.in_stock for offer in offers if offer.in_stock is not None), default=None)


def _language(document: Document) -> str:
    root = document.tree.root
    return (root.attrs.get("lang") if root else None) or ""


def read_offer(document: Document, url: str) -> Reading:
    language, heading = _language(document), _heading(document)

    @cache
    def shown() -> Shown:
        start = heading or document.tree.css_first("main") or document.tree.body
        return read_shown(Lines().around(start) if start else (), language)

    formats = stated_offers(document, url, heading.text() if heading else document.title or "", language)
    offers = next((each for each in formats if any(offer.price for offer in each)), [])
    amounts = {offer.price for offer in offers if offer.price}
    # Some shops go on stating the price that they show struck out.
    is_outdated = len(amounts) == 1 and document.tree.css_first(_STRUCK) and amounts <= set(shown().former)
    found: float | None
    if len(amounts) == 1 and not is_outdated:
        found, currency, doubt = min(amounts), None, None
    else:
        (found, currency, _), doubt = _shown_offer(shown(), url, language)
        if len(amounts) > 1 and found not in amounts:
            found, doubt = None, _several("states", amounts)
        elif is_outdated and not found:
            found, doubt = min(amounts), None
    chosen = [offer for offer in offers if offer.price == found] or offers
    stated = [*chosen, *(offer for each in formats for offer in each)]
    currency = next((currency_of(offer.currency, url, language) for offer in stated if offer.currency), currency)
    if found and not currency:
        currency = _shown_offer(shown(), url, language).offer.currency
    stocks = (_any_in_stock(each) for each in (chosen, *formats))
    if (in_stock := next((stock for stock in stocks if stock is not None), None)) is None:
        in_stock = shown().in_stock
    return Reading(Offer(found, currency if found else None, in_stock), doubt)


def read_item_offer(document: Document, container: LexborNode, url: str) -> Reading:
    """The offer that one item of a listing shows."""
    language = _language(document)
    return _shown_offer(read_shown([Lines(skips_neighbours=False).within(container)], language), url, language)
