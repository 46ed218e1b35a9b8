"""Cutting out the parts of a page that look like boilerplate, unless that would lose content."""

from collections import Counter
from itertools import islice

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.signs import Sign, is_loosely_named
from syndscrapy.extract.html.lineage import ancestors, lineage
from syndscrapy.lazy import cached_property

#: What is longer than this and than half of the page is its content, whatever it is called.
_SMALL = 500
_LEAST_LINKS = 5
#: Prose has at least this many characters, and less than this share of them in links and lists.
_PROSE, _PROSE_LINKS = 150, 0.15
_DEEPEST_HEADING = 6
#: What is nested deeper is left alone, which bounds the work on a hostile page.
_DEEPEST = 100


def _size(node: LexborNode) -> int:
    return len(node.text(strip=True, skip_empty=True))


def _is_links(node: LexborNode, least: int, share: float) -> bool:
    links = node.css("a")
    return len(links) >= least and sum(map(_size, links)) >= share * _size(node)


def is_misnamed_prose(node: LexborNode) -> bool:
    """Such as the introduction in a "course-header", which is no site's header: it is text with hardly a link."""
    attributes = node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    if node.tag not in ("div", "section") or "role" in attributes or not is_loosely_named(names):
        return False
    size = _size(node)
    return size >= _PROSE and sum(map(_size, node.css("a, button, li, option"))) < size * _PROSE_LINKS


class Cutter:
    """The remover of a page's boilerplate."""

    def __init__(
        self, body: LexborNode, mains: list[LexborNode], articles: list[LexborNode], titles: list[LexborNode]
    ) -> None:
        self._body = body
        self._containers = {node.mem_id for node in (*mains, *articles)}
        self._around_mains, self._around_titles = lineage(mains), lineage(titles)
        #: The `mem_id` of each element that declares the main content.
        self.declared = frozenset({node.mem_id for node in mains} or self._containers & self._around_titles)

    @cached_property
    def _page_size(self) -> int:
        return _size(self._body)

    def _is_bulk(self, size: int) -> bool:
        return size > _SMALL and size > self._page_size / 2

    def section_of(self, heading: LexborNode) -> LexborNode:
        """The largest element that the heading opens, short of one that goes on to a heading of the same rank."""
        section, text = heading, heading.text(strip=True)
        for _ in range(_DEEPEST_HEADING):
            parent = section.parent
            if parent is None or parent.mem_id in self._containers or parent.tag == "body":
                break
            if not parent.text(strip=True).startswith(text) or len(parent.css(f"h1, {heading.tag}")) > 1:
                break
            section = parent
            if _size(section) > len(text):
                break
        return section

    def parts_under(self, heading: LexborNode) -> list[LexborNode]:
        """The heading's section. If that is the heading alone, also the list of links that stands right after it."""
        section = self.section_of(heading)
        after = section.next
        while after is not None and not after.is_element_node and not (after.text_content or "").strip():
            after = after.next
        if after is None or after.tag not in ("ul", "ol") or _size(section) > _size(heading):
            return [section]
        items = [item for item in after.iter() if item.tag == "li"]
        return [section, after] if all(item.css_first("a") for item in items) else [section]

    def _is_boilerplate(self, node: LexborNode, sign: Sign, inside: bool) -> bool:
        if node.mem_id in self._around_mains:
            return False
        if node.mem_id in self._around_titles and (
            inside or node.tag not in ("nav", "footer") or self._is_bulk(_size(node))
        ):
            return False
        if inside and sign is Sign.BESIDE:
            is_page_footer = node.tag == "footer" and "©" in node.text()
            return is_page_footer or _is_links(node, _LEAST_LINKS, 0.5)
        if inside:
            return sign >= Sign.ANYWHERE
        if sign is Sign.EARLY_LIST:
            return bool(self._around_titles) and _is_links(node, 2, 0.9)
        return sign is not Sign.MENU or _is_links(node, 1, 0.3)

    def cut(self, suspects: list[tuple[LexborNode, Sign]]) -> list[LexborNode]:
        """`suspects` are in page order."""
        found: dict[int, tuple[LexborNode, str | None]] = {}
        sizes = Counter[str | None]()  # by class, as on a site of classified ads the "ad" blocks together are the page
        for node, sign in suspects:
            above = set(islice(ancestors(node), _DEEPEST))
            if len(above) == _DEEPEST:
                continue
            inside = not above.isdisjoint(self._containers)
            if not found.keys().isdisjoint(above) or not self._is_boilerplate(node, sign, inside):
                continue
            kind = None
            if node.tag not in ("nav", "dialog") and (inside or not self._around_mains):
                if self._is_bulk(size := _size(node)):  # a misnamed wrapper
                    continue
                if kind := node.attrs.get("class"):
                    sizes[kind] += size
            found[node.mem_id] = node, kind
        boilerplate = [node for node, kind in found.values() if not self._is_bulk(sizes[kind])]
        for node in boilerplate:
            node.decompose(recursive=False)
        return boilerplate
