"""Choosing the part of a page that a reader came for."""

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.boilerplate import cut_boilerplate, cut_declared, cut_unseen
from syndscrapy.extract.content.boxes import Box, measure
from syndscrapy.extract.content.model.scorer import shipped_model
from syndscrapy.extract.content.model.selection import Piece, pieces_to_cut
from syndscrapy.extract.html.lineage import lineage

#: A page with less of its text in sentences is a listing. It is kept whole, as is one with fewer bytes of text.
_LISTING, _SHORT = 0.4, 500
#: The share of the best worth that a smaller element must keep, and that one which takes in the title must.
_NARROWER, _TITLED = 0.85, 0.6
#: Lists of links are cut only while they are less of the content than this.
_INCIDENTAL_LINKS = 0.3
#: The model is asked about a page with this many bytes of text, unless more than this share of them is in links.
_FOR_MODEL, _INDEX = 1500, 0.8
#: Nor is it asked about a page with more than this. Its labels stop partway through such pages, so it cuts their ends.
_TOO_LONG = 50_000
_NEVER_ALONE = frozenset({"table", "tr", "pre", "ul", "ol", "li", "dl", "dd", "blockquote"})


def _worth(box: Box) -> float:
    return box.prose + 0.4 * max(box.size - box.linked - box.prose, 0) - 0.6 * box.linked


def _has_all(box: Box, page: Box) -> bool:
    return box.code == page.code and box.tabled == page.tabled


def _is_sequel(other: Box, box: Box) -> bool:
    """A paragraph beside it, the next section of a manual, or the next post of a thread."""
    if other is box or not other.prose:
        return False
    if other.tag != box.tag:
        return other.tag == "p"
    classes = box.node.attrs.get("class")
    return classes == other.node.attrs.get("class") and (bool(classes) or box.tag == "section")


def _holder(page: Box, titled: set[Box]) -> Box:
    """The smallest element with nearly all the prose, that leaves out no code, no table and no part like itself."""
    holders = [
        box
        for box in page.walk()
        if box is page or (box.children and not box.is_rigid and _has_all(box, page) and box.tag not in _NEVER_ALONE)
    ]
    best = max(map(_worth, holders))
    holder = min((box for box in holders if _worth(box) >= best * _NARROWER), key=lambda box: box.size, default=page)
    for box in list(holder.lineage()):
        if box is page:
            break
        if box.parent and any(_is_sequel(other, box) for other in box.parent.children):
            holder = box.parent
    wider = next((box for box in holder.lineage() if box in titled and box.tag not in _NEVER_ALONE), holder)
    return wider if _worth(wider) >= best * _TITLED else holder


def _cut_link_lists(holder: Box, titled: set[Box]) -> None:
    lists, unseen = [], list(holder.children)
    while unseen:
        box = unseen.pop()
        if box.tag == "table" or not box.children:
            continue
        is_links = box.linked > box.size * 0.6 and box.prose < box.size / 3
        if is_links and not box.code and box not in titled and box.node.css_first("table, p > a + a") is None:
            lists.append(box)
        else:
            unseen += box.children
    if sum(box.size for box in lists) < holder.size * _INCIDENTAL_LINKS:
        for box in lists:
            box.cut()


def _cut(piece: Piece) -> None:
    if not piece.is_loose:
        piece.box.node.decompose(recursive=False)
        return
    holders = lineage([part.node for part in piece.box.children])
    for node in list(piece.box.node.iter(include_text=True)):
        if node.mem_id not in holders:
            node.decompose(recursive=False)


def main_content(body: LexborNode) -> LexborNode:
    """Cuts the tree on the way.

    Rules take what the model has seen little of: very short or long pages, lists of links, and manuals with code.
    """
    cut_unseen(body)
    cut_declared(body)
    boxes = measure(body)
    page = boxes[0]
    if not _FOR_MODEL <= page.size <= _TOO_LONG or page.code or page.linked > page.size * _INDEX:
        return _by_rules(boxes)
    for piece in pieces_to_cut(boxes, shipped_model()):
        _cut(piece)
    return body


def _by_rules(boxes: list[Box]) -> LexborNode:
    cut_boilerplate(boxes)
    page = boxes[0]
    if (main := page.main()) and main.prose >= page.prose * 0.3:
        page = main
    if page.size < _SHORT or page.prose < page.size * _LISTING:
        return page.node
    title = page.first("h1")
    heading = title or page.first("h2")
    titled = set(heading.lineage()) if heading else set()
    holder = _holder(page, titled)
    _cut_link_lists(holder, titled)
    if title and holder not in titled and title not in holder.lineage() and (first := holder.node.first_child):
        first.insert_before(title.node, move=True)
    return holder.node
