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
    "|SAR|QAR|EGP|ILS|MYR|THB|TWD|VND|UAH|BGN|ISK|NGN|KES|CLP|COP|ARS"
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
    "RMB": "CNY",
    "원": "KRW",
    "zł": "PLN",
    "Kč": "CZK",
    "Ft": "HUF",
    "руб": "RUB",
    "Rp": "IDR",
    "lei": "RON",
    "TL": "TRY",
    "RM": "MYR",
    "грн": "UAH",
    "лв": "BGN",
    "đ": "VND",
    "R$": "BRL",
    "US$": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "CDN$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "S$": "SGD",
    "SG$": "SGD",
    "MX$": "MXN",
    "NT$": "TWD",
}
#: Signs that several currencies share: the currency by COUNTRY or language, and under "" the usual one.
_SHARED_SIGNS = {
    "$": {"": "USD", "CA": "CAD", "AU": "AUD", "NZ": "NZD", "MX": "MXN", "SG": "SGD", "HK": "HKD", "TW": "TWD"}
    | {"CL": "CLP", "AR": "ARS", "CO": "COP", "UY": "UYU"},
    "¥": {"": "JPY", "CN": "CNY", "zh": "CNY"},
    "元": {"": "CNY", "TW": "TWD", "HK": "HKD"},
    "kr": {"SE": "SEK", "sv": "SEK", "NO": "NOK", "no": "NOK", "nb": "NOK", "nn": "NOK"}
    | {"DK": "DKK", "da": "DKK", "IS": "ISK", "is": "ISK"},
    "Rs": {"": "INR", "PK": "PKR", "LK": "LKR", "NP": "NPR"},
}
_CODE_BEFORE = re.compile(rf"\b(?:({_CODES})|(US|CA|CDN|AU|NZ|HK|SG|MX))[ \0]*$")
_CODE_AFTER = re.compile(rf"[ \0]*\(?({_CODES})\b(?![ \0]*[$\d])")


def _sign_pattern(sign: str) -> str:
    is_word = sign[0].isalpha() and sign not in "円元원"
    before, after = (r"(?<![^\W\d])", r"(?![^\W\d])\.?") if is_word else ("", "")
    return before + re.escape(sign) + ("" if sign.endswith("$") else after)


#: A pattern for any currency's sign or code.
SIGN = "|".join(map(_sign_pattern, [*_CODES.split("|"), *sorted([*_SIGNS, *_SHARED_SIGNS], key=len, reverse=True)]))


def exact_sign(sign: str, before: str, after: str) -> str:
    """A shared sign gives way to the code or country that is written beside it, as in `$49 CAD` or `US $49`."""
    if sign not in _SHARED_SIGNS:
        return sign
    if match := _CODE_BEFORE.search(before):
        return match[1] or f"{match[2]}$"
    return match[1] if (match := _CODE_AFTER.match(after)) else sign


def currency_of(sign: str, url: str, language: str) -> str | None:
    """The ISO 4217 code. A shared sign is settled by the country of the page's domain or language."""
    sign = sign.strip().rstrip(".")
    if shared := _SHARED_SIGNS.get(sign):
        host = re.sub(r"(?<!\.com)\.co$", "", urlsplit(url).hostname or "")  # a bare .co is sold to the whole world
        spoken, *regions = re.split("[-_]", language.lower())
        places = [*(country.upper() for country in (host.rpartition(".")[2], *regions)), spoken]
        return next((shared[place] for place in places if place and place in shared), shared.get(""))
    return _SIGNS.get(sign) or (sign.upper() if re.fullmatch("[A-Za-z]{3}", sign) else None)
