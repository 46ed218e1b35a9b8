"""Recognising a page that answers 200 and says that it does not exist."""

from syndscrapy.extract.content.page_content import BOUNDARY
from syndscrapy.extract.html.document import Document
from syndscrapy.lazy import lazy_pattern

#: A page with more content than this has something to say: if its title or heading is the notice, and if a sentence is.
MOST_BESIDE_A_HEADING = 1200
MOST_BESIDE_A_SENTENCE = 600

_THING = r"(?:web ?)?(?:page|topic|article|post|product|item|document|content|entry|thread|url|resource|listing)"
_WANTED = r"(?: (?:that )?you(?:'re| are| were|'ve| have)? (?:looking for|requested|asked for|tried to \w+))?"
_MISSING = (
    r"(?:(?:was |is )?not found|(?:does not|doesn't) (?:seem to )?exist|no longer exists"
    r"|(?:has been|was) (?:removed|deleted)|(?:cannot|can't|can not|could not|couldn't) be found)"
)
_APOLOGY = r"(?:(?:oops|whoops|sorry|we're sorry|we are sorry|unfortunately|error|404|but)\W+)*"
_SENTENCE = lazy_pattern(
    rf"{_APOLOGY}(?:(?:this|that|the)(?: requested)? {_THING}{_WANTED} {_MISSING}"
    rf"|we (?:cannot|can't|could not|couldn't) (?:seem to )?find (?:this|that|the) {_THING}"
    r"|(?:die(?:se)?|dieses) (?:\w+ )?(?:seite|thema) "
    r"(?:existiert (?:noch |leider )?nicht|(?:wurde|konnte) (?:leider )?nicht gefunden)"
    r"|(?:cette|la) page (?:demandée |que vous (?:re)?cherchez )?(?:n'existe (?:pas|plus)|est introuvable)"
    r"|(?:esta|la|a) página (?:solicitada |que buscas? )?(?:no existe|não existe|não foi encontrada)"
    r"|(?:questa|la) pagina (?:richiesta )?non esiste|deze pagina bestaat niet)"
)
_HEADING = lazy_pattern(
    rf"{_APOLOGY}(?:404(?: error)?|not found|no such {_THING}|nothing (?:here|found here)|{_THING} {_MISSING}"
    r"|(?:seite )?nicht gefunden|page (?:introuvable|non trouvée)|página (?:no|não) encontrada|pagina non trovata"
    r"|pagina niet gevonden|nie znaleziono strony|sidan hittades inte|страница не найдена"
    r"|ページが見つかりません(?:でした)?"
    r"|页面(?:未找到|不存在)|페이지를 찾을 수 없습니다)\W*(?:404\W*)?"
)
#: One of these is in every notice. They rule out most pages at little cost.
_KEYWORDS = (
    *("found", "find", "exist", "404", "removed", "deleted", "no such", "nothing here", "gefunden", "trouv"),
    *(
        "encontrada",
        "trovata",
        "esiste",
        "gevonden",
        "bestaat",
        "znalez",
        "hittades",
        "найдена",
        "見つかり",
        "页面",
        "찾을",
    ),
)
_TITLE_PARTS = lazy_pattern(r"\s[|–—·•»-]\s|\s?\[")


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def says_not_found(document: Document) -> bool:
    """The notice must be all of the title or a heading, or open a sentence, and the page must have little else."""
    content = document.content
    if len(content.text) > MOST_BESIDE_A_HEADING:
        return False
    title = document.title or ""
    words = f"{title} {content.text}".lower()
    if not any(map(words.__contains__, _KEYWORDS)):
        return False
    nodes = [_plain(node) for node in content.nodes.split(BOUNDARY)]
    if len(content.text) <= MOST_BESIDE_A_SENTENCE and any(map(_SENTENCE.match, nodes)):
        return True
    headings = _TITLE_PARTS.split(_plain(title))
    if any(map(_is_notice, nodes)):
        headings += (_plain(node.text()) for node in document.tree.css("h1, h2") if node.css_first("a") is None)
    return any(map(_is_notice, headings))


def _is_notice(heading: str) -> bool:
    return len(heading) < 120 and bool(_HEADING.fullmatch(heading) or _SENTENCE.match(heading))
