"""Whether the words and buttons near a product say that it is in stock."""

import re
from collections.abc import Iterable

from syndscrapy.extract.offers.lines import Piece

#: The most characters in a line that states the stock.
LONGEST_LINE = 100

#: These hold the words for "sold out", and are said of what can still be bought.
_STILL_AVAILABLE = re.compile(
    r"\b(?:almost|nearly|fast|presque|bientôt|casi|quasi|bijna) "
    r"(?:sold out|out of stock|ausverkauft|épuisé|agotado|esaurito|uitverkocht)"
)
_MAY_BE_ORDERED = re.compile(r"\(can be back-?ordered\)")
#: Many of these hold the words for "in stock", so they are tried first.
_OUT_OF_STOCK = re.compile(
    r"out of stock|sold out|(?:\bnot|no longer|n['’]t) (?:\w+ ){0,2}in stock|no longer available|\bunavailable|"
    r"not (?:currently |yet )?available|discontinued|back in stock (?:soon|on|in)\b|"
    r"(?:expected|due)(?: back)? in stock|"
    r"\b0 (?:\w+ )?(?:available|in stock|left)|in stock ?: ?(?:0|no)\b|back-?order|pre-?order|"
    r"ausverkauft|(?:nicht|bald|demnächst) (?:\w+ ){0,2}(?:verfügbar|lieferbar|auf lager|vorrätig)|"
    r"rupture de stock|épuisé|indisponible|\b(?:pas|plus|non|bientôt|no|no está|no hay) (?:en stock|disponible)|"
    r"agotado|sin stock|esaurito|\bnon (?:\w+ ){0,2}disponibile|"
    r"esgotado|indisponível|(?:sem|fora de|não \w+ em) estoque|"
    r"uitverkocht|(?:niet|binnenkort) (?:\w+ )?(?:op voorraad|leverbaar)|"
    r"\b(?:slut|ej|inte) i lager|slutsåld|u[dt]solgt|ikke på lager|niedostępny|brak w magazynie|"
    r"\bнет? в наличии|在庫切れ|在庫なし|売り切れ|品切れ|缺货|缺貨|[无没]有?货|售罄|품절"
)
#: An offer to write when it is back. It does not say "in stock", and pages often carry one unseen.
_STOCK_ALERT = re.compile(
    r"\b(?:when|once|if|until|wenn|sobald|quand|lorsque?|cuando|quando|zodra)\b.{0,40}"
    r"\b(?:[ie]n stock|auf lager|vorrätig|disponibile|op voorraad)|in.stock (?:alert|notif)"
)
_IN_STOCK = re.compile(
    r"\bin stock|\b\d+ (?:left|available)\b|^(?:availability: ?)?available(?: now)?\W*$|ready to ship|auf lager|"
    r"sofort (?:lieferbar|verfügbar)|vorrätig|\ben stock|^disponible\W*$|disponibile|em estoque|op voorraad|"
    r"\b(?:i|på) lager|в наличии|在庫あり|有货|现货"
)
_BUY = re.compile(
    r"add to (?:\w+ )?(?:cart|basket|bag|trolley)|buy (?:it )?now|in den warenkorb|ajouter au panier|"
    r"añadir a(?:l carrito| la cesta)|aggiungi al carrello|in winkelwagen|adicionar ao carrinho|dodaj do koszyka|"
    r"lägg i varukorg|カートに入れる|加入购物车"
)


def shown_stock(lines: Iterable[list[Piece]]) -> bool | None:
    """None if the lines do not say, or disagree."""
    says, has_button, has_badge = set(), False, False
    for line in lines:
        text = _MAY_BE_ORDERED.sub("", " ".join(" ".join(piece.text for piece in line).lower().split()))
        if len(text) > LONGEST_LINE:
            continue
        marks = " ".join(mark for piece in line for mark in piece.marks[-2:])
        if _STILL_AVAILABLE.search(text):
            says.add(True)
        elif _OUT_OF_STOCK.search(text):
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
