"""Choosing what a reader came for. `content.py` keeps more, as it must not miss a change."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

from syndscrapy.extract.boxes import HEADINGS, Box, measure

P = dict(sure=0.6, likely=0.3, plain=0.3, link=0.6, dense=0.6, listing=0.25, keep=0.9, hid=0.3, mainshare=0.3)
_UNSEEN = (
    "script,style,noscript,template,svg,iframe,object,canvas,video,audio,select,textarea,input,datalist,"
    ".sr-only,.visually-hidden,.visuallyhidden,.screen-reader-text,.skip-link,.headerlink,.mw-editsection"
)
_SURE_TAGS = frozenset({"nav", "dialog", "footer", "aside", "menu"})
_ROLES = frozenset("navigation dialog alertdialog search banner contentinfo complementary menu menubar toolbar".split())
SURE = set(
    "ad ads advert advertisement breadcrumb breadcrumbs consent cookie cookies gdpr modal popup newsletter share "
    "sharing social related footer navbar nav navigation navheader navfooter pagination comments toc".split()
)
LIKELY = set(
    "sidebar menu masthead promo subscribe signup login recommended recommendations author bio tags byline meta "
    "comment widget cta drawer filter filters reviews banner caption hidden".split()
)
_STATE = re.compile(r"(?:has|no|with|without|is|tag|category)[-_]|.*[:\[]")
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")


@lru_cache(maxsize=4096)
def _words(names: str) -> frozenset[str]:
    return frozenset(word.lower() for name in names.split() if not _STATE.match(name) for word in _WORD.findall(name))


def _cut_furniture(boxes: list[Box]) -> None:
    page = boxes[0]
    total = page.prose + (page.size - page.linked) / 4
    title = next((box for box in boxes if box.tag == "h1" and box.size), None)
    spared = {above for box in boxes if box.tag == "main" for above in box.lineage()}
    titled = set(title.lineage()) if title else set()
    for box in page.walk():
        if box is page or box.is_rigid or box in spared or box.tag == "pre" or box.tag in HEADINGS:
            continue
        attributes = box.node.attributes
        name = attributes.get("id") or ""
        if box.children and box.children[0].tag in HEADINGS and box.tag == "section":
            name = ""
        words = _words(f"{attributes.get('class') or ''} {name}")
        share = (box.prose + (box.size - box.linked) / 4) / (total or 1)
        if box.tag in _SURE_TAGS or attributes.get("role") in _ROLES:
            limit = 0.9
        elif box.code:
            continue
        elif not words.isdisjoint(SURE):
            limit = P["sure"]
        elif not words.isdisjoint(LIKELY) or box.tag in ("form", "figcaption"):
            limit = P["likely"]
        elif box.tag == "header" and box not in titled:
            limit = P["likely"]
        elif "hidden" in attributes or "display:none" in (attributes.get("style") or "").replace(" ", ""):
            limit = P["hid"]
        else:
            continue
        if share < limit and not (box in titled and share > 0.1):
            box.cut()


def _worth(box: Box) -> float:
    return box.prose + P["plain"] * max(box.size - box.linked - box.prose, 0) - P["link"] * box.linked


def main_content(body: LexborNode) -> LexborNode:
    for node in body.css(_UNSEEN):
        node.decompose(recursive=False)
    _cut_furniture(measure(body))
    boxes = measure(body)
    page = boxes[0]
    page = next((box for box in boxes if box.tag == "main" and box.prose >= page.prose * P["mainshare"]), page)
    if page.prose < page.size * P["listing"]:
        return page.node
    holders = [box for box in page.walk() if box.children and not box.is_rigid and box.code == page.code] or [page]
    best = max(map(_worth, holders))
    root = min((box for box in holders if _worth(box) >= best * P["keep"]), key=lambda box: box.size, default=page)
    for box in root.walk():
        if (
            box is not root
            and box.children
            and not box.is_rigid
            and box.tag != "table"
            and not box.code
            and box.linked > box.size * P["dense"]
            and box.prose < box.size / 3
        ):
            box.cut()
    return root.node
