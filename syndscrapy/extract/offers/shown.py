"""The price and stock that a page shows to people: the sale price and not the struck one, nor a delivery charge."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from syndscrapy.extract.fields.numbers import Style, to_money
from syndscrapy.extract.offers.lines import Piece
from syndscrapy.extract.offers.offer import SIGN, exact_sign
from syndscrapy.extract.offers.spellings import subscription_price, with_digits_joined, with_usual_signs
from syndscrapy.extract.offers.stock import shown_stock

#: The most characters in a line that states a price.
LONGEST_LINE = 300
#: How many more ancestors are searched for the stock, once the price is found.
STOCK_REACH = 2

_AMOUNT = r"\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d\d?)?(?!\d)|\d+(?:[.,]\d+)*"
# A NUL stands between the texts of two elements.
_MONEY = re.compile(
    rf"(?P<before>{SIGN})[ \0]*(?P<first>{_AMOUNT})|"
    rf"(?<![\w.,])(?P<second>{_AMOUNT})(?:[.,]-+)?[ \0]*(?![$£][ \0]*\d)(?P<after>{SIGN})(?! ?\d)"
)
_CENTS = re.compile(
    r"(?<![\d.,])(\d{1,3}(?:([.,])\d{3})*|\d+)[ \0]*(?:([.,])[ \0]*)?(?<=[\0.,])(\d\d)(?=$|[\0 ])(?! [a-z])"
    r"(?![ \0]*(?:%|(?i:reviews|ratings|sold|left|in stock|available|pack|pcs|bewertungen|avis)\b))"
)
_SPLIT_THOUSANDS = re.compile(r"(?<=\d)\0?([.,])\0?(?=\d{3}(?!\d))")
#: `49€99`. Only where the sign follows its number can one in another element be told from the next price's.
_EURO_CENTS = re.compile(r"(?<=\d)€(\d\d)(?=$|[\0 ])(?![ \0]*[%€])")
_SPLIT_EURO_CENTS = re.compile(r"(?<![€\d.,])(\d+)\0?€\0?(\d\d)(?=$|\0)(?![ \0]*[%€])")
_STRUCK = re.compile(
    r"<(?:del|s|strike)>|line-through|strike|crossed|slashed|msrp|\brrp|\buvp|"
    r"\b(?:old|was|previous|former|before|original|list|retail|compare(?:-at)?)-?price|"
    r"price-*(?:item-*)?(?:old|was|before|original|compare)|[ -](?:was|old)(?: |$)"
)
_OTHER_AMOUNT = re.compile(r"\bsav(?:e|ings?)\b|unit-price|price-per|per-unit|monthly|\btax-amount")
_REDUCED = re.compile(r"<ins>|\b(?:sale|special|now|current|final|new|reduced|discounted|offer)\b")
_FORMER_WORDS = re.compile(
    r"(?:\bwas|\brrp|\bmsrp|\buvp|\bstatt|\bvorher|\bavant|\bantes|previously|originally|compare at|down from|"
    r"\bwar|\bétait|\bera|au lieu de|\bvoorheen|\bord\.? ?pris|\btidigare pris|\bm\.?r\.?p|原价|原價|参考価格|정가|"
    r"reduced from|instead of|\b(?:list|old|original|retail|previous) price)(?: was)?\W*$"
)
_REGULAR_WORDS = re.compile(r"\b(?:regular(?: price)?|reg|excl?\.? (?:tax|vat))\W*$")
_BEFORE_TAX = re.compile(r" ?\(?(?:ex(?:cl?)?\.? (?:vat|tax|gst)|ht)\b(?! ?:)")
_REDUCED_WORDS = re.compile(r"\b(?:now(?: only)?|sale(?: price)?|our price|current price(?: is)?|jetzt|nur)\W*$")
_OTHER_BEFORE = re.compile(
    r"(?:\bsav(?:e|ings?)|\bover|\babove|\bunder|\bspend|\bworth|\bvalue|\bup to|shipping|delivery|postage|versand\w*|"
    r"économi\w+|\bdont|livraison|\bahorr\w+|envío|risparmi\w*|spedizione|verzend\w+|\bfrete|送料|运费|배송비|"
    r"\bcoupon|\b30 (?:days|tagen?|jours|días|giorni|dagen|dni)|\b\d+ ?x(?: de)?|(?:k?g|m?l) ?=|"
    r"\bspara|\bfrakt|\bsparen|\btotal|\bsubtotal|\bdeposit|\bfee|payments? of|installments? of|as low as|^tax|^vat)"
    r"(?: (?:from|of|is|only|nur|costs?))?\W*$|"
    r"(?:shipping|delivery|versand|lieferung|livraison|envío|verzend|spedizione|frete)\D{0,30}"
    r"\b(?:orders?(?: of)?|ab|dès|partir de|desde|vanaf|da|acima de)\W*$|(?:^|[ (])[-+−]$|\+ $"
)
_OTHER_AFTER = re.compile(
    r" ?(?:off\b|discount|saving|rabatt|shipping|delivery|postage|versand|deposit|cashback|gift|"
    r"以上|mtl|monatlich|im monat|par mois|al mes|[mb]illion|[kmb]\b|"
    r"(?:/|per |a )\s?(?:mo|mån|mnd|week|wk|\d* ?(?:k?g|m?l|oz|lb)\b))"
)
_FREE = re.compile(r"(?:(?:price|preis|prix|precio)\W*)?(?:free|gr[aá]tis|gratuit[eo]?|kostenlos|無料|免费)[.!]?")
_SERVICE = re.compile(r"shipping|deliver|postage|returns?\b|pick.?up|collect|versand|liefer|livraison|envío|verzend")
_RANGE = re.compile(r"[ \0]*(?:-|–|—|to|bis)[ \0]*")


class Price(NamedTuple):
    """An amount of money on a page, and how much says that it is the price to pay."""

    amount: float
    sign: str
    #: 0 is struck out or a former price, 1 a regular one, 2 a plain one, and 3 a sale price.
    rank: int
    #: The page's markup calls it a price.
    is_marked: bool


class Shown(NamedTuple):
    """What a page shows near its heading: the prices that may be the product's, former prices, and the stock."""

    prices: list[Price]
    former: list[float]
    in_stock: bool | None


def _with_cents(text: str, language: str) -> str:
    """`19<sup>99</sup>` is 19.99, and so is `19€99`."""
    text = _EURO_CENTS.sub(r",\1 €", _SPLIT_THOUSANDS.sub(r"\1", text))
    if language.lower().startswith(("fr", "es")):
        text = _SPLIT_EURO_CENTS.sub(r"\1,\2 €", text)
    return _CENTS.sub(lambda match: f"{match[1]}{match[3] or (',' if match[2] == '.' else '.')}{match[4]}", text)


def _rank(before: str, after: str, marks: tuple[str, ...], *, is_prose: bool) -> int:
    """In prose, a class such as `offer` or `new` is about something other than the price."""
    nearest = " ".join(marks[-2:])
    if _FORMER_WORDS.search(before) or _STRUCK.search(nearest) or re.search("<(?:del|s|strike)>", " ".join(marks)):
        return 0
    if _REGULAR_WORDS.search(before) or _BEFORE_TAX.match(after) or "regular" in nearest:
        return 1
    return 3 if _REDUCED_WORDS.search(before) or (_REDUCED.search(nearest) and not is_prose) else 2


def _prices(line: list[Piece], language: str) -> Iterator[Price]:
    joined = "\0".join(piece.text for piece in line)
    if len(joined) > LONGEST_LINE or not re.search(r"\d", joined):
        return
    line = with_digits_joined(line)
    joined = "\0".join(piece.text for piece in line)
    usual = with_usual_signs(joined, language, is_marked="price" in " ".join(line[-1].marks))
    matches = list(_MONEY.finditer(text := _with_cents(usual, language)))
    words = len(re.findall(r"[^\W\d]{2,}", _MONEY.sub(" ", text))) if matches else 0
    position = 0
    for previous, match in zip([None, *matches], matches, strict=False):
        written = match["first"] or match["second"]
        position = max(joined.find(re.split(r"\D", written)[0], position), position)
        marks = line[joined.count("\0", 0, position)].marks
        position = min(position + len(written), len(joined))
        gap = text[previous.end() if previous else 0 : match.start()]
        before, after = (" ".join(part.lower().replace("\0", " ").split(" ")) for part in (gap, text[match.end() :]))
        before, after = re.sub(" +", " ", before), re.sub(" +", " ", after)
        is_marked = bool(re.search("price|preis|prix|precio|prezzo|prijs|money", f"{' '.join(marks)} {before[-20:]}"))
        is_range = previous and _RANGE.fullmatch(gap)
        if not is_range and (_OTHER_BEFORE.search(before.lstrip()) or _OTHER_AFTER.match(after)):
            continue
        if _OTHER_AMOUNT.search(" ".join(marks[-2:])) or words > (12 if is_marked else 4):
            continue
        sign = match["before"] or match["after"]
        with suppress(ValueError):
            if amount := to_money(f"{sign} {written}", Style(language=language)):
                rank = _rank(before, after, marks, is_prose=words > 2 and not is_marked)
                yield Price(amount, exact_sign(sign, gap, text[match.end() :]), rank, is_marked)


def _is_free(lines: list[list[Piece]], language: str) -> bool:
    """Whether "Free" stands alone, before any price, and is not said of delivery. Later amounts are for extras."""
    texts = [
        " ".join(piece.text.strip() for piece in line if not _STRUCK.search(" ".join(piece.marks[-2:]))).lower()
        for line in lines
    ]
    for at, text in enumerate(texts):
        if _FREE.fullmatch(text):
            beside = [*texts[:at][-1:], *texts[at + 1 : at + 2]]
            if not any(_SERVICE.search(label) and not re.search(r"\d", label) for label in beside):
                return not any(price.rank for line in lines[:at] for price in _prices(line, language))
    return False


def read_shown(rings: Iterable[list[list[Piece]]], language: str) -> Shown:
    """`rings` are the lines at each distance from the product's heading. The nearest with a price decides."""
    prices: list[Price] = []
    former: list[float] = []
    seen: list[list[Piece]] = []
    in_stock, reach = None, STOCK_REACH
    for lines in filter(None, rings):
        seen += lines
        if not prices:
            if _is_free(lines, language):
                return Shown([], former, shown_stock(seen))
            found = [price for line in lines for price in _prices(line, language)]
            former += [price.amount for price in found if price.rank == 0]
            prices = [price for price in found if price.rank]
        if prices:
            in_stock, reach = shown_stock(seen), reach - 1
            if in_stock is not None or reach < 0:
                break
    else:
        in_stock = shown_stock(seen)
    if not (prices or former) and in_stock is not False:  # beside another price, one by the month is an instalment
        prices = [price for line in seen for price in _prices(subscription_price(line), language) if price.rank]
    prices = [price for price in prices if price.is_marked or price.rank == 3] or prices
    best = max((price.rank for price in prices), default=0)
    prices = [price for price in prices if price.rank == best]
    # Shops say a struck price once more for screen readers.
    current = [price for price in prices if price.amount not in former]
    is_reduced = current and all(price.is_marked and price.amount < max(former, default=0) for price in current)
    return Shown(current if is_reduced else prices, former, in_stock)
