"""The names and headings by which a part of a page gives itself away as boilerplate."""

import re
from enum import IntEnum, auto
from functools import lru_cache

from syndscrapy.lazy import lazy_pattern


class Sign(IntEnum):
    """The strength of a sign of boilerplate, which says where a part that has it is cut. Weakest first."""

    NONE = 0
    #: A list that comes before the page's heading, if it is nothing but links.
    EARLY_LIST = auto()
    #: Outside the main content, if it is made of links. A restaurant has a menu too.
    MENU = auto()
    #: Outside the main content. Inside, the word may name a part of it: a card's header, a consent form.
    AROUND = auto()
    #: Outside the main content, and inside it if it is a list of links.
    BESIDE = auto()
    ANYWHERE = auto()
    #: Anywhere, even on an element that is no container.
    ADVERT = auto()


_WORDS = {
    Sign.ADVERT: r"ads?|adverts?|advertisements?|adsbygoogle|adslot|adunit|werbung|publicidad|taboola|outbrain",
    Sign.ANYWHERE: (
        r"breadcrumbs?|share|sharing|sharedaddy|social(?= (?:icons|links|buttons)|,|$)|fb like|related|recirc|sponsored"
        r"|recently viewed|product recommendations|recommended (?:products|posts|articles)|page feedback"
        r"|onetrust|cookiebot|(?:cookies?|gdpr|consent) ?(?:banner|bar|consent|notice|popup|law|manager|dialog|modal)"
        r"|(?:newsletter|subscribe|subscription) (?:widget|signup|popup|modal)|honeypot|captcha|wishlist"
        r"|sort (?:by|order|options)|(?:category|product|collection) sort"
    ),
    Sign.BESIDE: r"sidebar|footer",
    Sign.AROUND: (
        r"(?:top|main|side|mobile|sub)?nav(?:bar|igation|header|footer)?|header|masthead|cookies?|consent|newsletter"
        r"|subscribe|popup|toolbar|(?:top|login|announcement|promo) ?bar|top banner|disclosure"
        r"|author (?:bio|box|content)"
    ),
    Sign.MENU: r"(?:top|main|side|mobile|sub)?menu",
}
_PATTERNS = {sign: lazy_pattern(rf"\b(?:{words})\b") for sign, words in _WORDS.items()}
# Names that tell of a state or of a part of the content, not of boilerplate.
_MISLEADING = lazy_pattern(
    r"(?:^|[-_])(?:has|no|not|with|without|is)[-_]|^tag-|price|share[-_]?(?:class|holder|capital)|market[-_]share"
    r"|related[-_]work"
    r"|(?:card|product|section|entry|post|article|accordion|table|category|collection)[-_]*(?:header|footer)"
    r"|(?:^|[-_])ad[-_]*(?:title|description|details?|hoc|free)"
)
_LOOSE_WORDS = lazy_pattern("header|disclosure|related", re.IGNORECASE)
_CONTENT_WORDS = lazy_pattern(r"(?<![a-z])(?:main|article|post|entry)(?![a-z])", re.IGNORECASE)
_CAMEL_HUMP = lazy_pattern(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2}|Ad$)")

#: A heading that is not shown names a region for screen readers.
UNSHOWN = lazy_pattern(r"(?:^|\s)(?:sr-only|visually-?hidden|screen-reader-text)(?:\s|$)")
#: A heading that opens suggestions of other pages, or an appeal to share or subscribe.
ASIDE_HEADING = lazy_pattern(
    r"(?:related|similar|recommended|trending|(?:most .*)?popular)\b.*"
    r"\b(?:articles|posts|stories|resources|products|reviews)"
    r"|you .*also (?:like|enjoy|be interested in)|recommended for you|(?:customers|people) .*also (?:bought|viewed)"
    r"|share .*this(?: (?:article|story|post|page))?|(?:subscribe|sign up|sign .* for)\b.*\b(?:newsletters?|by email)"
    r"|ähnliche (?:artikel|beiträge|produkte)|das könnte .*auch (?:gefallen|interessieren)"
    r"|articles similaires|à lire aussi|vous aimerez aussi"
    r"|(?:artículos|productos) relacionados|también te puede interesar|articoli correlati"
    r"|похожие (?:статьи|товары)|関連記事|相关(?:文章|推荐)",
    re.IGNORECASE,
)
#: A heading over the pages that this visitor has seen.
HISTORY_HEADING = lazy_pattern(
    r"(?:\w+ )?(?:you(?:'ve| have)? |your )?recently (?:viewed|visited|browsed)(?: \w+)?|(?:your )?browsing history"
    r"|(?:zuletzt|kürzlich) angesehene?(?: \w+)?|(?:\w+ )?(?:récemment (?:consultés|vus)|(?:consultés|vus) récemment)"
    r"|(?:\w+ )?vistos recientemente|visti di recente|recent bekeken|最近(?:見た|チェックした)\w*|最近浏览\w*",
    re.IGNORECASE,
)
SKIP_LINK = lazy_pattern(
    r"\s*(?:skip|jump|go|zum|direkt|aller|passer|saltar|ir|vai|salta|ga|naar)\b.{0,40}\s*", re.IGNORECASE
)


@lru_cache(maxsize=8192)
def sign_of(names: str) -> Sign:
    """Of a `class` or an `id`. Only whole words count."""
    return max(map(_sign_of_name, _CAMEL_HUMP.sub("-", names).lower().split()), default=Sign.NONE)


@lru_cache(maxsize=8192)
def _sign_of_name(name: str) -> Sign:
    """A site combines few names in many ways."""
    words = "" if _MISLEADING.search(name) else re.sub("[-_]+", " ", name)
    return next((sign for sign, pattern in _PATTERNS.items() if pattern.search(words)), Sign.NONE)


def is_loosely_named(names: str) -> bool:
    """Whether the sign in a `class` and `id` rests on a word that sites give to parts of their content too."""
    rest = _LOOSE_WORDS.sub("-", names)
    if _CONTENT_WORDS.search(names):
        rest = re.sub("(?i)sidebar", "-", rest)
    return rest != names and not sign_of(rest)
