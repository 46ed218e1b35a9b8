"""Which controls make a list grow, and which of those may be pressed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.actions import Control, action_of
from syndscrapy.policy.urls import split

#: More buttons than this with one label belong to the items of a list, as "show more" under each review does.
MOST_ALIKE = 2
LONGEST_LABEL = 80

#: Every label of such a button has one of these. It is a pattern for JavaScript too.
HINT = (
    "more|older|earlier|previous|next|additional|all|rest|mehr|weitere|ältere|alle|plus|davantage|suite|más|mas|mais"
    "|altr|più|meer|fler|mer|więcej|další|více|lisää|daha|ещ|больше|もっと|さらに|更多|더"
)

_THINGS = r"(?: [^\W\d]+){0,2}"
_LABEL = lazy_pattern(
    rf"(?:(?:click|tap) (?:here )?to )?(?:load|show|view|see|display|fetch|get|browse|discover)(?: me)?"
    rf" (?:more|older|earlier|previous|next|additional|(?:the )?rest){_THINGS}|(?:load|show) all{_THINGS}"
    r"|(?:more|older) (?:results|items|products|posts|articles|stories|news|entries|comments|reviews|jobs|events"
    r"|photos|videos|listings|offers|deals|recipes)|more"
    rf"|(?:mehr|weitere|ältere|alle){_THINGS} (?:laden|nachladen|anzeigen|zeigen|ansehen)"
    rf"|(?:zeige?|lade) (?:mehr|weitere){_THINGS}|(?:mehr|weitere) (?:ergebnisse|artikel|produkte|beiträge)"
    rf"|(?:en )?(?:voir|afficher|charger) (?:plus|davantage|la suite)(?: d'?[^\W\d]+)?{_THINGS}"
    r"|plus (?:de résultats|d'articles|de produits)"
    rf"|(?:ver|cargar|carregar|mostrar|exibir) (?:m[aá]s|mais){_THINGS}|(?:más|mais) resultados"
    rf"|(?:carica|mostra|vedi|visualizza) (?:altr[oie]|di più|più){_THINGS}"
    rf"|meer{_THINGS} (?:laden|tonen|weergeven|bekijken)|(?:laad|toon|bekijk) meer{_THINGS}"
    rf"|(?:visa|vis|ladda|last|indlæs|hent) (?:fler|flere|mer|mere){_THINGS}"
    rf"|(?:pokaż|załaduj|wczytaj|zobacz) więcej{_THINGS}|(?:načíst|zobrazit) (?:další|více){_THINGS}"
    rf"|(?:näytä|lataa) lisää|daha fazla{_THINGS} (?:göster|yükle)|(?:показать|загрузить) (?:ещ[её]|больше){_THINGS}"
    r"|(?:もっと|さらに)(?:見る|みる|表示|読み込む)(?:する)?|(?:加载|查看|显示|載入|顯示)更多|더 ?보기"
)
_SAYS_LOAD = lazy_pattern(
    r"\b(?:load|(?:nach)?laden?|charger|cargar|carregar|carica|laad|ladda|załaduj)\b|загруз|加载|載入|読み込"
)
#: What such a label may name besides a list.
_NO_LIST = lazy_pattern(
    r"\b(?:info\w*|details?|about|options?|filters?|menu|text|description|spec\w*|features|brands|colou?rs|sizes"
    r"|categories|languages|slides?|images?|step|page|question|and|then)\b"
)
_DECORATION = lazy_pattern(r"[^\w']+|\d+(?:\s+(?:of|von|sur|de)\s+\d+)?")
_NUMBERED = lazy_pattern(r"(?:/(?:page|p|seite|pagina))?/\d+/?$|/$")


@dataclass(frozen=True)
class Button:
    """Something on a page that can be pressed."""

    label: str
    #: Where it leads without a script, or nothing.
    url: str
    attributes: Mapping[str, str]
    #: It sends a form by POST.
    posts: bool = False


def _words(label: str) -> str:
    return " ".join(_DECORATION.sub(" ", label.lower().replace("’", "'")).split())


def asks_for_more(label: str) -> bool:
    """The whole label must say so, and nothing else: "Load more" does, and "Delete and load more" does not."""
    return len(label) <= LONGEST_LABEL and bool(_LABEL.fullmatch(words := _words(label))) and not _NO_LIST.search(words)


def says_load(label: str) -> bool:
    """Whether it speaks of fetching. "Show more" may only unfold what the page holds already."""
    return bool(_SAYS_LOAD.search(label.lower()))


def _is_next_page(url: str, page_url: str) -> bool:
    (_, host, path, _), (_, page_host, page_path, _) = split(url), split(page_url)
    return host == page_host and _NUMBERED.sub("", path) == _NUMBERED.sub("", page_path)


def _extends_list(button: Button, page_url: str) -> bool:
    attributes = button.attributes
    if not asks_for_more(button.label) or attributes.get("aria-haspopup", "false") != "false":
        return False
    if _words(button.label) == "more" and "aria-expanded" in attributes:  # a menu
        return False
    return not button.url or says_load(button.label) or _is_next_page(button.url, page_url)


def list_buttons(buttons: Sequence[Button], page_url: str) -> list[Button]:
    """Those that promise more of the page's list, the likeliest first."""
    fitting = [button for button in buttons if _extends_list(button, page_url)]
    counts = Counter(_words(button.label) for button in fitting)
    rare = [button for button in fitting if counts[_words(button.label)] <= MOST_ALIKE or says_load(button.label)]
    return sorted(rare, key=lambda button: not says_load(button.label))


def refusal_to_press(button: Button) -> str | None:
    """Why pressing it might change something on the site."""
    if button.posts:
        return "it posts a form"
    return action_of(Control(button.url, button.label, button.attributes), signed_in=True)


def request_acts(method: str, url: str) -> bool:
    """For a script's request while a list is expanded. Lists are often read by POST, and with a token."""
    if method not in ("GET", "HEAD", "OPTIONS", "POST"):
        return True
    return action_of(Control(url), signed_in=True, tokens_count=False) is not None
