"""The price and stock that a page shows to people: the sale price and not the struck one, nor a delivery charge."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from syndscrapy.extract.fields.numbers import Style, to_money
from syndscrapy.extract.offers.lines import Piece
from syndscrapy.extract.offers.offer import SIGN

#: The most characters in a line that states a price or the stock.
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
    r"(?<![\d.,])(\d{1,3}(?:([.,])\d{3})*|\d+)[ \0]*(?:([.,])[ \0]*)?(?<=[\0.,])(\d\d)(?=$|[\0 ])(?! ?%| [a-z])"
)
_STRUCK = re.compile(
    r"<(?:del|s|strike)>|line-through|strike|crossed|slashed|msrp|\brrp|\buvp|"
    r"\b(?:old|was|previous|former|before|original|list|retail|compare(?:-at)?)-?price|"
    r"price-*(?:item-*)?(?:old|was|before|original|compare)|[ -](?:was|old)(?: |$)"
)
_OTHER_AMOUNT = re.compile(r"\bsav(?:e|ings?)\b|unit-price|price-per|per-unit|monthly|\btax-amount")
_REDUCED = re.compile(r"<ins>|\b(?:sale|special|now|current|final|new|reduced|discounted|offer)\b")
_FORMER_WORDS = re.compile(
    r"(?:\bwas|\brrp|\bmsrp|\buvp|\bstatt|\bvorher|\bavant|\bantes|previously|originally|compare at|down from|"
    r"reduced from|instead of|\b(?:list|old|original|retail|previous) price)(?: was)?\W*$"
)
_REGULAR_WORDS = re.compile(r"\b(?:regular(?: price)?|reg|excl?\.? (?:tax|vat))\W*$")
_REDUCED_WORDS = re.compile(r"\b(?:now(?: only)?|sale(?: price)?|our price|current price(?: is)?|jetzt|nur)\W*$")
_OTHER_BEFORE = re.compile(
    r"(?:\bsav(?:e|ings?)|\bover|\babove|\bunder|\bspend|\bworth|\bvalue|\bup to|shipping|delivery|postage|versand\w*|"
    r"\bsparen|\btotal|\bsubtotal|\bdeposit|\bfee|payments? of|installments? of|as low as|^tax|^vat)"
    r"(?: (?:from|of|is|only|costs?))?\W*$|(?:^|[ (])[-+−]$|\+ $"
)
_OTHER_AFTER = re.compile(
    r" ?(?:off\b|discount|saving|rabatt|shipping|delivery|postage|versand|deposit|cashback|gift|"
    r"[mb]illion|[kmb]\b|"
    r"(?:/|per |a )\s?(?:mo|week|wk|\d* ?(?:k?g|m?l|oz|lb)\b))"
)
_RANGE = re.compile(r"[ \0]*(?:-|–|—|to|bis)[ \0]*")
_OUT_OF_STOCK = re.compile(
    r"out of stock|sold out|not in stock|no longer available|\bunavailable|not available|discontinued|"
    r"back in stock (?:soon|on|in)\b|"
    r"\b0 (?:available|in stock)|back-?order|pre-?order|ausverkauft|"
    r"nicht (?:\w+ )?(?:verfügbar|lieferbar|auf lager|vorrätig)|"
    r"rupture de stock|épuisé|indisponible|agotado|sin stock|esaurito|non disponibile|esgotado|uitverkocht|"
    r"niet op voorraad|нет в наличии|在庫切れ|売り切れ|缺货|품절"
)
#: An offer to write when it is back. It does not say "in stock", and pages often carry one unseen.
_STOCK_ALERT = re.compile(r"\b(?:when|once|if|until)\b.{0,40}\bin stock|in.stock (?:alert|notif)")
_IN_STOCK = re.compile(
    r"\bin stock|\b\d+ (?:left|available)\b|^(?:availability: ?)?available(?: now)?\W*$|ready to ship|auf lager|"
    r"sofort (?:lieferbar|verfügbar)|vorrätig|\ben stock|disponibile|em estoque|op voorraad|в наличии|在庫あり"
)
_BUY = re.compile(
    r"add to (?:\w+ )?(?:cart|basket|bag|trolley)|buy (?:it )?now|in den warenkorb|ajouter au panier|"
    r"añadir a(?:l carrito| la cesta)|aggiungi al carrello|in winkelwagen|adicionar ao carrinho|カートに入れる"
)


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


def _with_cents(text: str) -> str:
    """`19<sup>99</sup>` is 19.99."""
    return _CENTS.sub(lambda match: f"{match[1]}{match[3] or (',' if match[2] == '.' else '.')}{match[4]}", text)


def _rank(before: str, marks: tuple[str, ...]) -> int:
    nearest = " ".join(marks[-2:])
    if _FORMER_WORDS.search(before) or _STRUCK.search(nearest) or re.search("<(?:del|s|strike)>", " ".join(marks)):
        return 0
    if _REGULAR_WORDS.search(before) or "regular" in nearest:
        return 1
    return 3 if _REDUCED_WORDS.search(before) or _REDUCED.search(nearest) else 2


def _prices(line: list[Piece], language: str) -> Iterator[Price]:
    joined = "\0".join(piece.text for piece in line).replace("￥", "¥")
    if len(joined) > LONGEST_LINE or not re.search(r"\d", joined):
        return
    matches = list(_MONEY.finditer(text := _with_cents(joined)))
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
                yield Price(amount, sign, _rank(before, marks), is_marked)


def _stock(lines: Iterable[list[Piece]]) -> bool | None:
    says, has_button, has_badge = set(), False, False
    for line in lines:
        text = " ".join(" ".join(piece.text for piece in line).lower().split())
        if len(text) > LONGEST_LINE / 3:
            continue
        marks = " ".join(mark for piece in line for mark in piece.marks[-2:])
        if _OUT_OF_STOCK.search(text):
            # Themes keep a "sold out" badge in the markup for their styles to hide, and label single sizes so.
            if re.search("badge|<label>|swatch|variant", marks) or re.search("pick ?up|in.store", text):
                has_badge = True
            else:
                says.add(False)
        elif _STOCK_ALERT.search(text):
            has_badge = True
        elif _IN_STOCK.search(text):
            says.add(True)
        elif _BUY.match(text) and "disabled" not in marks:
            has_button = True
    if says:
        return says.pop() if len(says) == 1 else None
    return True if has_button else False if has_badge else None


def read_shown(rings: Iterable[list[list[Piece]]], language: str) -> Shown:
    """`rings` are the lines at each distance from the product's heading. The nearest with a price decides."""
    prices: list[Price] = []
    former: list[float] = []
    seen: list[list[Piece]] = []
    in_stock, reach = None, STOCK_REACH
    for lines in filter(None, rings):
        seen += lines
        if not prices:
            found = [price for line in lines for price in _prices(line, language)]
            former += [price.amount for price in found if price.rank == 0]
            prices = [price for price in found if price.rank]
        if prices:
            in_stock, reach = _stock(seen), reach - 1
            if in_stock is not None or reach < 0:
                break
    else:
        in_stock = _stock(seen)
    prices = [price for price in prices if price.is_marked or price.rank == 3] or prices
    best = max((price.rank for price in prices), default=0)
    return Shown([price for price in prices if price.rank == best], former, in_stock)
