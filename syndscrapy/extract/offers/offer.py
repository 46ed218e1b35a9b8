"""What an offer is, and the currency that a price's sign stands for."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit


class Offer(NamedTuple):
    """A product's price, currency and stock. None is for what is not known."""

    price: float | None = None
    currency: str | None = None
    in_stock: bool | None = None


_CODES = (
    "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|INR|BRL|MXN|ZAR|TRY|KRW|SGD|HKD|AED|RON|PKR|IDR"
)
_SIGNS = {
    "£": "GBP",
    "€": "EUR",
    "₹": "INR",
    "₩": "KRW",
    "₽": "RUB",
    "₺": "TRY",
    "₪": "ILS",
    "₫": "VND",
    "฿": "THB",
    "₱": "PHP",
    "₴": "UAH",
    "₦": "NGN",
    "円": "JPY",
    "元": "CNY",
    "원": "KRW",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "руб": "RUB",
    "Rp": "IDR",
    "lei": "RON",
    "TL": "TRY",
    "R$": "BRL",
    "US$": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "S$": "SGD",
    "MX$": "MXN",
    "NT$": "TWD",
}
#: Signs that several currencies share: the currency by country or language, and under "" the usual one.
_SHARED_SIGNS = {
    "$": {"": "USD", "ca": "CAD", "au": "AUD", "nz": "NZD", "mx": "MXN", "sg": "SGD", "hk": "HKD", "tw": "TWD"}
    | {"cl": "CLP", "ar": "ARS"},
    "¥": {"": "JPY", "cn": "CNY", "zh": "CNY"},
    "kr": {"se": "SEK", "sv": "SEK", "no": "NOK", "nb": "NOK", "nn": "NOK", "dk": "DKK", "da": "DKK", "is": "ISK"},
    "Rs": {"": "INR", "pk": "PKR", "lk": "LKR", "np": "NPR"},
}


def _sign_pattern(sign: str) -> str:
    is_word = sign[0].isalpha() and sign not in "円元원"
    before, after = (r"(?<![^\W\d])", r"(?![^\W\d])\.?") if is_word else ("", "")
    return before + re.escape(sign) + ("" if sign.endswith("$") else after)


#: A pattern for any currency's sign or code.
SIGN = "|".join(map(_sign_pattern, [*_CODES.split("|"), *sorted([*_SIGNS, *_SHARED_SIGNS], key=len, reverse=True)]))


def currency_of(sign: str, url: str, language: str) -> str | None:
    """The ISO 4217 code. A shared sign is settled by the country of the page's domain or language."""
    sign = sign.strip().rstrip(".")
    if shared := _SHARED_SIGNS.get(sign):
        places = [(urlsplit(url).hostname or "").rpartition(".")[2], *reversed(re.split("[-_]", language.lower()))]
        return next((shared[place] for place in places if place and place in shared), shared.get(""))
    return _SIGNS.get(sign) or (sign.upper() if re.fullmatch("[A-Za-z]{3}", sign) else None)
