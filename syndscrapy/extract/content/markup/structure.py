"""Lists and headings whose markup a browser shows well, but which Markdown needs in their regular shape."""

import re

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.markup.nodes import new_element, outermost, remove, renamed

_LISTS = ("ul", "ol")
_NO_ITEM = ":is(ul, ol) > :not(li)"
_ANCHOR_SIGNS = "#¶§🔗\u200b \n\t"


def _mend_list(listing: LexborNode) -> None:
    """What stands between the items belongs to the one before it."""
    item = None
    for child in list(listing.iter(include_text=True)):
        if child.tag == "li":
            item = child
        elif child.is_element_node or (child.text_content or "").strip():
            if item is not None:
                item.insert_child(child, move=True)
            elif child.tag in _LISTS:
                child.unwrap(delete_empty=True)


def _mend_between_items(root: LexborNode) -> None:
    for wrapper in root.css(":is(ul, ol) > :not(li, ul, ol)"):
        if any(child.tag == "li" for child in wrapper.iter()):
            wrapper.unwrap()
    irregular = (node.parent for node in root.css(_NO_ITEM))
    for listing in reversed({node.mem_id: node for node in irregular if node is not None}.values()):
        _mend_list(listing)


def _stated_number(node: LexborNode, name: str, default: int) -> int:
    match = re.match(r"\s*([0-9]{1,9})", node.attrs.get(name) or "")
    return int(match[1]) if match else default


def _split_by_numbers(listing: LexborNode) -> None:
    """Markdown's lists only count up by one, so each other step starts a list of its own."""
    items = [child for child in listing.iter() if child.tag == "li"]
    step = -1 if "reversed" in listing.attrs else 1
    last, part = _stated_number(listing, "start", len(items) if step < 0 else 1) - step, None
    for item in items:
        number = _stated_number(item, "value", last + step)
        if part is None or number != last + 1:
            part = new_element(listing, "ol")
            part.attrs["start"] = str(number)
        part.insert_child(item, move=True)
        last = number
    listing.unwrap(delete_empty=True)


def mend_lists(root: LexborNode) -> None:
    if root.css_first(_NO_ITEM):
        _mend_between_items(root)
    numbered = [node if node.tag == "ol" else node.parent for node in root.css("ol[reversed], ol > li[value]")]
    for ordered in {node.mem_id: node for node in numbered if node is not None and node.mem_id != root.mem_id}.values():
        _split_by_numbers(ordered)
    for item in root.css(":not(ul, ol, menu) > li"):
        before = item.prev
        before = before.prev if before is not None and before.is_empty_text_node else before
        listing = before if before is not None and before.tag == "ul" else new_element(item, "ul")
        listing.insert_child(item, move=True)


def mend_headings(root: LexborNode) -> None:
    """A heading is one line, without the link to itself."""
    for node in root.css("[role=heading]:is(div, p, span)"):
        level = node.attrs.get("aria-level") or ""
        renamed(node, f"h{level}" if level in tuple("123456") else "h2")
    for heading in outermost(root.css("h1, h2, h3, h4, h5, h6")):
        for node in heading.css("div, p, br, section, header, a[href*='#']"):
            if node.tag != "a":
                node.insert_before(" ")
                node.insert_after(" ")
                node.unwrap(delete_empty=True)
            elif not node.text().strip(_ANCHOR_SIGNS):
                remove(node)
