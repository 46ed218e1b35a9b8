"""Places that a page's server has left open for its scripts to fill, such as a price or a list."""

import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.page_content import BOUNDARY, Content
from syndscrapy.lazy import lazy_pattern

#: Only so many elements are looked at, and only so many of their ancestors.
MOST_ELEMENTS, MOST_ANCESTORS = 200, 30

_EMPTY = ":is(div,span,p,ul,ol,tbody,table,section,article,dl,dd,td,b,strong,output):blank"
_PRICED = "[class*=price i], [id*=price i], [itemprop=price], [data-price]"
_DEFERRED = "[hx-trigger~=load], [data-hx-trigger~=load], turbo-frame[src], include-fragment[src], [aria-busy=true]"
_NOT_SHOWN = lazy_pattern(r"display:\s*none|visibility:\s*hidden")
_CONTROLS = frozenset({"a", "button", "label", "select", "nav", "header", "footer", "aside", "dialog", "template"})
_WORD = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+")


@lru_cache(maxsize=4096)
def _words(names: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(names))


_LISTS = _words(
    "list listing listings results items products catalog catalogue grid posts articles entries jobs events offers "
    "rows records inventory cards"
)
_CONTENT = _words("main page product article content data details stock availability table body container")
_WAITS = _words("skeleton spinner loader loading shimmer")
#: These name a part that is no page's main one, or that stays empty until the visitor does something.
_MINOR = _words(
    "related recommended recommendations recent recently similar suggestions autocomplete comment comments "
    "review reviews ad ads advert banner cookie consent error errors message messages alert toast notice "
    "notifications modal popup overlay tooltip dropdown menu nav cart basket minicart wishlist share social chat "
    "newsletter form icon spacer separator divider clear hidden hide sr sidebar widget video player image img map "
    "old was compare unit filter filters slider range bg background col column"
)
_PRICE = lazy_pattern(
    r"[$€£¥₹₽]\s?\d|\d\s?(?:[$€£¥₹₽円元]|(?:kr|zł|Kč|USD|EUR|GBP|CHF)\b)|\b(?:USD|EUR|GBP|CHF|Rs)\.? ?\d"
)
_LOADING = lazy_pattern(
    r"(?:loading|fetching|lade|chargement|cargando|carregando|caricamento|загрузка)(?:(?: \w+){1,3} ?(?:\.\.\.|…))?"
    r"|(?:\w+ )?(?:wird|werden) geladen|lädt|please wait|読み込み中|加载中"
)
_TEMPLATE = lazy_pattern(r"\{\{\s*[\w$][\w$.]*\s*(?:\|[^{}]{0,40})?\}\}")
_FETCHES = (b"fetch(", b"XMLHttpRequest", b".ajax(", b".getJSON(", b"$.get(", b").load(", b"axios")


def _names(node: LexborNode) -> frozenset[str]:
    return _words(f"{node.id or ''} {node.attrs.get('class') or ''}")


def _is_main(node: LexborNode) -> bool:
    """Whether it is shown, and is neither a control nor one of a page's lesser parts."""
    for level in range(MOST_ANCESTORS):
        if node.tag == "body" or node.parent is None:
            break
        is_hidden = "hidden" in node.attrs or node.attrs.get("aria-hidden") == "true"
        if is_hidden or node.tag in _CONTROLS or _NOT_SHOWN.search(node.attrs.get("style") or ""):
            return False
        if level < 2 and _names(node) & _MINOR:
            return False
        node = node.parent
    return True


def _says_loading(text: str) -> bool:
    text = text.strip().lower()
    return len(text) < 60 and bool(_LOADING.fullmatch(text) or _LOADING.fullmatch(text.rstrip(" .…")))


def _is_open_price(node: LexborNode) -> bool:
    is_price = "price" in _names(node) or node.attrs.get("itemprop") == "price" or "data-price" in node.attrs
    return is_price and (not re.search(r"[^\W\d]", text := node.text()) or _says_loading(text)) and _is_main(node)


def _lacks_price(tree: LexborNode, content: Content) -> bool:
    """It has a place for a price, and shows none there or anywhere. A price of nought is none."""
    places = [node for node in tree.css(_PRICED)[:MOST_ELEMENTS] if node.tag not in ("meta", "input", "body", "html")]
    if any(re.search("[1-9]", node.text()) for node in places) or not any(map(_is_open_price, places)):
        return False
    return not _PRICE.search(re.sub("[0.,]", "", content.text))


def _is_named_by_script(node: LexborNode, source: bytes) -> bool:
    """Beyond the attribute that gives it the name."""
    name = (node.id or "").encode(errors="replace")
    uses = (b"('%s')" % name, b'("%s")' % name, b"'#%s" % name, b'("#%s' % name, b"%s.innerHTML" % name)
    return bool(name) and any(use in source for use in (*uses, b"%s.textContent" % name))


def _is_open_list(node: LexborNode) -> bool:
    if node.tag == "tbody" or (node.tag in ("ul", "ol", "table") and node.id):
        return True
    own, shared = _words(node.id or ""), _words(node.attrs.get("class") or "")
    if own and own <= _CONTENT | _LISTS:
        return True
    return any(len(names) <= 2 and names & _LISTS for names in (own, shared))


class Placeholders(NamedTuple):
    """The signs that a page's main part is still to come, each as a phrase."""

    #: Those that seldom mislead on a page with little other content.
    telling: list[str]
    #: Those that whole pages often show too. Only a render can tell.
    doubtful: list[str]


def find_placeholders(content: Content, source: bytes) -> Placeholders:
    """`source` is the page as it came, with its scripts."""
    if (tree := content.body) is None:
        return Placeholders([], [])
    empty = tree.css(_EMPTY)[:MOST_ELEMENTS]
    named = [node for node in empty if node.id]
    is_fetched = bool(named) and any(call in source for call in _FETCHES)
    telling = {
        "the place for its price is empty": b"rice" in source and _lacks_price(tree, content),
        "a script fetches data for an element that is empty": is_fetched
        and any(_is_main(node) and _is_named_by_script(node, source) for node in named),
        "the place for its list or content is empty": any(_is_open_list(node) and _is_main(node) for node in empty),
    }
    doubtful = {
        "a part of it says that it is loading": any(map(_says_loading, content.nodes.split(BOUNDARY))),
        "it shows a spinner": any(_names(node) & _WAITS and _is_main(node) for node in empty),
        "a part of it is marked to be loaded later": any(map(_is_main, tree.css(_DEFERRED)[:MOST_ELEMENTS])),
        "its text has template tags": bool(_TEMPLATE.search(content.nodes)) and not tree.css_first("code, pre"),
    }
    return Placeholders(*([sign for sign, shows in signs.items() if shows] for signs in (telling, doubtful)))
