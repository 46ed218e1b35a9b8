"""Prices and stock in a text: what no rule about noise may hide."""

import re

from syndscrapy.lazy import lazy_pattern

_CURRENCY = r"[$€£¥₹₽₩₺円元]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|JPY|SEK|NOK|DKK|PLN|CZK|INR|BRL|kr|zł|Kč|Rs|руб)\b\.?"
_AMOUNT = r"\d{1,12}(?:[.,'\u202f\xa0]\d{1,3}){0,4}"
_PRICE = (
    rf"(?:{_CURRENCY})\s?{_AMOUNT}|(?<!\d){_AMOUNT}\s?(?:{_CURRENCY}|euros?\b|dollars?\b|pounds?\b)"
    rf"|\b(?:price|preis|prix|precio|prezzo|prijs)\b\W{{0,3}}{_AMOUNT}"
)
_STOCK = (
    r"(?:\b\d{1,9} )?\b(?:(?:in|out of) stock|sold out|(?:not |un)?available(?! (?:in|on|for|to|at|as|from)\b)"
    r"|(?:nicht )?(?:auf lager|lieferbar|verfügbar)|ausverkauft|(?:in)?disponible|agotado|épuisé|esaurito"
    r"|(?:niet )?op voorraad|uitverkocht|(?:нет )?в наличии)\b|\b\d{1,9} left\b|在庫\w{0,2}|库存\w{0,2}"
)
_FACT = lazy_pattern(f"{_PRICE}|{_STOCK}", re.IGNORECASE)
_WORDS = lazy_pattern(
    r"[$€£¥₹]\s?\d|\d\s?(?:[$€£円元]|zł|kr\b)|stock|sold out|availab|cart|basket|lager|lieferbar|verfügbar|disponib"
    r"|agotado|épuisé|voorraad|наличии|在庫|库存",
    re.IGNORECASE,
)


def trade_words(text: str) -> list[str]:
    """The words and signs that hint at a price, at stock or at buying."""
    return _WORDS.findall(text)


def trade_facts(text: str) -> list[str]:
    """Each price and each statement about stock, in order."""
    return _FACT.findall(text)


def is_bare_trade(text: str) -> bool:
    """Whether it says little else, as "£25" and "Now out of stock" do."""
    rest, facts = _FACT.subn(" ", text)
    return facts > 0 and "<" not in rest and len(re.findall(r"\w+", rest)) < 3
