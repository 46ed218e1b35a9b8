"""Cutting away what surrounds a page's main content. `page_content.py` cuts less, as it must not miss a change."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.boxes import HEADINGS, Box
from syndscrapy.extract.html.lineage import ancestors, lineage

# A sign of boilerplate is believed only while what bears it holds less than this share of the page's text.
_DECLARED, _DISCUSSION, _CLEAR, _LIKELY = 0.9, 0.8, 0.6, 0.3

# Lexbor tries each part of a selector on each element, so a test that rules out most of them comes first.
_UNSEEN = (
    ":not(span,a,code,p,li,div,td):is(script,style,template,svg,iframe,object,canvas,video,audio,select,textarea,"
    "datalist,input:not([type=checkbox][disabled])),"
    ".sr-only,.visually-hidden,.visuallyhidden,.screen-reader-text,.skip-link,.headerlink,.mw-editsection"
)
_TAGS = dict.fromkeys(("nav", "dialog", "footer", "aside", "menu"), _DECLARED) | {"form": _LIKELY, "header": _LIKELY}
_ROLES = frozenset(
    {
        *("navigation", "dialog", "alertdialog", "search", "banner", "contentinfo", "complementary", "menu"),
        *("menubar", "toolbar"),
    }
)
_DECLARED_ROLES = ",".join(f"[role={role}]" for role in sorted(_ROLES - {"complementary"}))
_DECLARED_PARTS = f"nav,dialog,footer,[role]:is({_DECLARED_ROLES})"
_KEPT_PARTS = "pre, [class*=footnote], [class*=endnote]"
_MOST_SPARED, _DEEPEST = 20, 100
_WORDS = {
    word: limit
    for limit, words in (
        (_DISCUSSION, "comment comments"),
        (_CLEAR, "ad ads advert advertisement breadcrumb breadcrumbs consent cookie cookies gdpr modal popup"),
        (_CLEAR, "newsletter share sharing social related footer navbar navigation navheader navfooter pagination"),
        (_LIKELY, "nav toc sidebar menu masthead promo subscribe signup login recommended recommendations"),
        (_LIKELY, "author bio tags byline meta cta drawer filter filters reviews"),
    )
    for word in words.split()
}
#: A policy or a report may name its paragraphs after these. A widget's name says what it is, too.
_TOPICS = frozenset({"advertisement", "consent", "cookie", "cookies", "gdpr", "share", "sharing", "social", "related"})
_TOPICS |= {"newsletter", "navigation", "menu", "filter", "filters", "login", "recommendations"}
_WIDGET = re.compile(r"banner|bar\b|popup|modal|notice|dialog|overlay|widget|signup|posts|articles|law", re.IGNORECASE)
#: A footer longer than this may be a misnamed wrapper.
_LONGEST_FOOTER = 3000
_HIDING = frozenset({"hidden", "hide", "d-none"})
# Names that describe a state, a post's topics or a style, rather than the element.
_INCIDENTAL = re.compile(r"(?:has|no|with|without|is|tag|category)[-_]|.*[:\[]")
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_NOTES = re.compile("footnote|endnote|admonition|callout")
_FOLDED = re.compile(r"(?<![a-z])tabs?(?![a-z])|panel|accordion|collaps|faq|answer|region|until-found", re.IGNORECASE)
#: A `noscript` shorter than this only asks for JavaScript.
_NOTICE = 500


@lru_cache(maxsize=4096)
def _named_sign(names: str) -> tuple[float, str] | None:
    words = (word.lower() for name in names.split() if not _INCIDENTAL.match(name) for word in _WORD.findall(name))
    return max(((_WORDS[word], word) for word in words if word in _WORDS), default=None)


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    """A closed tab or answer is one click away, and counts as shown."""
    classes = attributes.get("class") or ""
    return (
        "hidden" in attributes
        or "display:none" in (attributes.get("style") or "").replace(" ", "")
        or (":" not in classes and not _HIDING.isdisjoint(classes.split()))
    ) and not _FOLDED.search(" ".join(filter(None, attributes.values())))


def _sign(box: Box) -> tuple[float, str] | None:
    """Why this may be boilerplate, after the limit that goes with the reason."""
    if not (attributes := box.node.attributes) and box.tag not in _TAGS:
        return None
    classes, name = attributes.get("class") or "", attributes.get("id") or ""
    if attributes.get("role") in _ROLES:
        return _DECLARED, "role"
    if box.code or _NOTES.search(classes):
        return None
    if box.tag in _TAGS:
        return _TAGS[box.tag], box.tag
    is_headed = box.tag == "section" or (box.children and box.children[0].tag in HEADINGS)
    if box.tag == "dt" or name.isupper() or (is_headed and name != "comments"):
        name = ""  # an anchor, made from the words of the text
    if box.tag != "article" and (sign := _named_sign(f"{classes} {name}")):
        return None if box.tabled and sign[0] == _LIKELY else sign
    return (_LIKELY, "hidden") if _is_hidden(attributes) else None


def _is_about_topic(box: Box, sign: str) -> bool:
    """Sentences with few links and nothing to press, among the page's own paragraphs."""
    if sign not in _TOPICS or box.prose < box.size * 0.6 or box.linked > box.size * 0.25:
        return False
    names = f"{box.node.attrs.get('class')} {box.node.attrs.get('id')}"
    is_in_article = any(outer.tag in ("main", "article") for outer in islice(box.lineage(), 8))
    is_beside_title = box.parent is not None and any(other.tag == "h1" for other in box.parent.children[:5])
    return (is_in_article or is_beside_title) and not _WIDGET.search(names) and not box.node.css_first("button, form")


def cut_unseen(body: LexborNode) -> None:
    for node in body.css(_UNSEEN):
        node.decompose(recursive=False)
    # A page drawn by scripts may carry its whole text for readers without them.
    fallbacks = [(len(node.text(strip=True)), node) for node in body.css("noscript")]
    page_size = len(body.text(strip=True)) if any(size > _NOTICE for size, _ in fallbacks) else 0
    for size, node in fallbacks:
        if size > max(page_size / 2, _NOTICE):
            node.unwrap()
        else:
            node.decompose(recursive=False)


def cut_declared(body: LexborNode) -> None:
    """What the page calls navigation, a dialog or its footer, unless that holds the title or most of the text."""
    nodes, cut = body.css(_DECLARED_PARTS), set[int]()
    if not nodes:
        return
    page_size = len(body.text(strip=True, skip_empty=True))
    spared = lineage(body.css("main, [role=main], h1")[:_MOST_SPARED])
    for node in nodes:
        if node.mem_id in spared or not cut.isdisjoint(islice(ancestors(node), _DEEPEST)):
            continue
        if len(node.text(strip=True, skip_empty=True)) < page_size * _DECLARED and not node.css_first(_KEPT_PARTS):
            cut.add(node.mem_id)
            node.decompose(recursive=False)


def is_named_boilerplate(box: Box) -> bool:
    """Whether its name leaves little doubt, as that of a cookie notice or a pager does."""
    found = _sign(box)
    return found is not None and found[0] == _CLEAR and not _is_about_topic(box, found[1])


def _weight(box: Box) -> float:
    return box.prose + (box.size - box.linked) / 4


def cut_boilerplate(measured: list[Box]) -> None:
    """Elements with one sign are judged together: a forum is all comments, and a site builder names all parts alike."""
    page, *boxes = measured
    main, title = page.main(), page.first("h1")
    spared, titled = (set(box.lineage()) if box else set() for box in (main, title))
    suspects: list[tuple[Box, str, float]] = []
    shares: dict[str, float] = defaultdict(float)
    signs_around: dict[Box | None, frozenset[str]] = {page: frozenset()}
    for box in boxes:
        signs_around[box] = around = signs_around[box.parent]
        if box.is_rigid or box in spared or box.tag in HEADINGS or not (found := _sign(box)):
            continue
        (limit, sign), share = found, _weight(box) / (_weight(page) or 1)
        if _is_about_topic(box, sign):
            continue
        is_footer = sign == "footer" or box.node.attrs.get("role") == "contentinfo"
        if is_footer and title and box not in titled and box.size < _LONGEST_FOOTER:
            suspects.append((box, sign, math.inf))  # on a short page it may well be most of the text
        elif share < limit and not (box in titled and (share > 0.1 or box.tag == "header")):
            suspects.append((box, sign, limit))
            if sign not in around:
                signs_around[box] = around | {sign}
                shares[sign] += share
        elif limit == _DISCUSSION:
            shares["comment"] = shares["comments"] = 1
    for box, sign, limit in suspects:
        if shares[sign] < limit:
            box.cut()
