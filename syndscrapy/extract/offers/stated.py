"""The offers that a page states for machines: in JSON-LD, microdata, RDFa or Open Graph."""

import html
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from syndscrapy.extract.fields.numbers import Style, to_money
from syndscrapy.extract.html.document import Document
from syndscrapy.extract.offers.offer import Offer
from syndscrapy.policy.urls import absolute

MOST_PRODUCTS = MOST_OFFERS = 500

#: schema.org's `ItemAvailability`, and Open Graph's words for it. What can only be ordered ahead is not in stock.
_AVAILABLE = ("instock", "limitedavailability", "onlineonly", "instoreonly", "madetoorder", "availablefororder")
_UNAVAILABLE = ("outofstock", "soldout", "discontinued", "reserved", "preorder", "presale", "backorder", "oos")
#: The properties that lead to a page's own subject. Others lead to neighbours: lists, accessories, similar products.
_TO_SUBJECT = ("@graph", "mainEntity", "about", "object", "itemReviewed")
_FORMER_PRICE = re.compile("strikethrough|listprice|msrp|srp$|minimumadvertised|installment", re.IGNORECASE)
_OFFER_PROPERTIES = ("price", "lowPrice", "priceCurrency", "availability")
_MARKED = ",".join(f'[itemprop~="{name}"],[property="{name}"],[property="schema:{name}"]' for name in _OFFER_PROPERTIES)


class Product(NamedTuple):
    """One product in a page's structured data, with each of its offers and the URL that the offer is for."""

    name: str
    url: str | None
    offers: list[tuple[Offer, str | None]]


def _objects(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, list):
        return [each for member in value[:MOST_OFFERS] for each in _objects(member)]
    return [value] if isinstance(value, dict) else []


def _text(value: Any) -> str:
    if isinstance(value, list):
        return _text(value[0]) if value else ""
    if isinstance(value, dict):
        return _text(value.get("@id") or value.get("@value"))
    return "" if value is None else html.unescape(str(value)).strip()


def _offer(price: Any, currency: Any, availability: Any, language: str) -> Offer:
    amount, written = None, _text(price)[:100]
    is_plain = re.fullmatch(r"\d+(?:\.\d+)?", written)  # as the standards ask; anything else is written for people
    style = Style(language=language)
    # Where a point marks thousands, shops state 1299 as `1.299`, and others 49 as `49.000`. What they show decides.
    if not (style.usual_decimal == "," and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", written)):
        with suppress(ValueError):
            amount = float(written) if is_plain else to_money(written, style)
    word = re.sub("[^a-z]", "", re.split("[/:#]", _text(availability).rstrip("/"))[-1].lower())
    in_stock = True if word in _AVAILABLE else False if word in _UNAVAILABLE else None
    # Shops write 0 where they have no price to give.
    return Offer(amount if amount and amount > 0 else None, _text(currency) or None, in_stock)


def _json_offers(
    holder: Mapping[str, Any], by_id: Mapping[str, dict[str, Any]], language: str
) -> Iterator[tuple[Offer, str | None]]:
    for reference in _objects(holder.get("offers") or holder.get("Offers")):
        offer = by_id.get(_text(reference.get("@id")), {}) | reference
        if members := list(_json_offers({"offers": offer.get("offers")}, {}, language)):
            yield from members
            continue
        current = [
            part
            for part in _objects(offer.get("priceSpecification"))
            if not (_FORMER_PRICE.search(_text(part.get("priceType"))) or "validForMemberTier" in part)
        ]
        priced = offer if offer.get("price") or offer.get("lowPrice") or not current else current[0]
        price, currency = priced.get("price") or priced.get("lowPrice"), priced.get("priceCurrency")
        stated = _offer(price, currency or offer.get("priceCurrency"), offer.get("availability"), language)
        yield stated, _text(offer.get("url") or holder.get("url")) or None


def _subjects(value: Any) -> Iterator[dict[str, Any]]:
    for node in _objects(value):
        yield node
        for name in _TO_SUBJECT:
            yield from _subjects(node.get(name))


def _json_products(document: Document, language: str) -> Iterator[Product]:
    nodes = list(_subjects(document.json_ld))[:MOST_PRODUCTS]
    by_id = {node["@id"]: node for node in nodes if isinstance(node.get("@id"), str)}
    has_holder = any("offers" in node for node in nodes)
    for node in nodes:
        is_lone_offer = not has_holder and _text(node.get("@type")).endswith("Offer")
        holders = [{"offers": node}] if is_lone_offer else _objects(node.get("hasVariant")) or [node]
        offers = [offer for holder in holders for offer in _json_offers(holder, by_id, language)]
        if offers := offers or list(_json_offers(node, by_id, language)):
            yield Product(_text(node.get("name")), _text(node.get("url")) or None, offers)


def _scopes(node: LexborNode) -> Iterator[LexborNode]:
    while parent := node.parent:
        if parent.is_element_node and ("itemscope" in parent.attrs or "typeof" in parent.attrs):
            yield parent
        node = parent


def _marked_value(node: LexborNode) -> str:
    attributes = node.attributes
    return attributes.get("content") or attributes.get("href") or attributes.get("resource") or node.text()


def _marked_offer(values: Mapping[str, str], language: str) -> Offer:
    price = values.get("price") or values.get("lowPrice")
    return _offer(price, values.get("priceCurrency"), values.get("availability"), language)


def _marked_products(document: Document, language: str) -> Iterator[Product]:
    """Microdata and RDFa. Properties are gathered by the item that holds them, and items by their product."""
    products: dict[int, tuple[LexborNode | None, dict[int, dict[str, str]]]] = {}
    for node in document.tree.css(_MARKED)[: MOST_OFFERS * len(_OFFER_PROPERTIES)]:
        scopes = list(_scopes(node))
        types = [f"{scope.attrs.get('itemtype')} {scope.attrs.get('typeof')}" for scope in scopes]
        roles = " ".join(scope.attrs.get("itemprop") or "" for scope in scopes)
        if re.search("itemListElement|isRelatedTo|isSimilarTo|isAccessory|shipping", roles):
            continue
        product = next((scope for scope, kind in zip(scopes, types, strict=True) if "Product" in kind), None)
        _, offers = products.setdefault(product.mem_id if product else 0, (product, {}))
        values = offers.setdefault(scopes[0].mem_id if scopes else 0, {})
        for name in (node.attrs.get("itemprop") or node.attrs.get("property") or "").split():
            values.setdefault(name.removeprefix("schema:"), _marked_value(node))
    for product, offers in products.values():
        named = product and product.css_first('h1, [itemprop~="name"], [property="name"], [property="schema:name"]')
        stated = [_marked_offer(values, language) for values in offers.values()]
        yield Product(_marked_value(named) if named else "", None, [(offer, None) for offer in stated])


def _open_graph_offer(document: Document, language: str) -> Offer:
    def first(*names: str) -> str | None:
        return next((document.open_graph[name][0] for name in names if name in document.open_graph), None)

    return _offer(
        first("product:sale_price:amount", "product:price:amount", "og:price:amount"),
        first("product:price:currency", "og:price:currency"),
        first("product:availability", "og:availability"),
        language,
    )


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _own_products(products: list[Product], url: str, heading: str) -> list[Product]:
    """Those that the page is about. Several that have other names than the page's are a listing's, or neighbours."""

    def path_of(product: Product) -> str | None:
        target = product.url and absolute(product.url, url)
        return urlsplit(target).path.rstrip("/") if target else None

    def likeness(product: Product) -> float:
        name = words_of(product.name)
        return len(name & wanted) / len(name | wanted) if name else 0

    wanted, own_path = words_of(heading), urlsplit(url).path.rstrip("/")
    products = [product for product in products if path_of(product) == own_path] or products
    best = max(map(likeness, products), default=0)
    if len({product.name for product in products}) > 1:
        return [product for product in products if likeness(product) == best > 0.5]
    is_elsewhere = all(path_of(product) not in (None, own_path) for product in products)
    return [] if is_elsewhere and wanted and best <= 0.2 else products


def stated_offers(document: Document, url: str, heading: str, language: str) -> list[list[Offer]]:
    """The offers for the page's own product, from each format that has any, best format first.

    A product has several if it has variants or sellers, unless the URL picks one.
    """
    found = []
    for read in (_json_products, _marked_products):
        products = _own_products(list(read(document, language)), url, heading)
        offers = [pair for product in products for pair in product.offers]
        picked = [pair for pair in offers if "?" in url and pair[1] and absolute(pair[1], url) == url]
        found.append([offer for offer, _ in picked or offers if offer != Offer()])
    found.append([offer] if (offer := _open_graph_offer(document, language)) != Offer() else [])
    return [offers for offers in found if offers]
