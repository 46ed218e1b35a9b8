"""A page's content: what is left when its furniture is taken away."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborNode

from syndscrapy.extract.marks import HIDDEN_EMAIL, MARKED_TAGS, reference_of, state_of

#: Stands between text nodes. It counts as white space.
BOUNDARY = "\x1f"
UNSEEN = frozenset({"script", "style", "noscript", "template", "svg"})

_FURNITURE = frozenset({"nav", "dialog"})
_FURNITURE_AROUND_CONTENT = frozenset({"header", "footer", "aside"})
_HOLDERS = frozenset({"main", "article", "h1", "div", "section", "ul", "form", "ins"})
#: The elements that `take_content` needs to be shown.
BLOCK_TAGS = UNSEEN | _FURNITURE | _FURNITURE_AROUND_CONTENT | _HOLDERS | MARKED_TAGS

_ROLES = frozenset({"navigation", "dialog", "alertdialog", "search", "banner", "contentinfo"})
_WORDS = re.compile(
    r"\b(?:ads?|adverts?|advertisements?|advertising|adsbygoogle|adslot|adunit|werbung|publicidad|taboola|outbrain"
    r"|breadcrumbs?|share|sharing|sharedaddy|related|recirc|onetrust|cookiebot|recently viewed"
    r"|(?:cookies?|gdpr|consent) ?(?:banner|bar|consent|notice|popup|law|manager|dialog|modal)"
    r"|(?:newsletter|subscribe|subscription) (?:widget|signup|popup))\b"
)
# Inside the content these may name a part of it: a restaurant's menu, a card's header, a consent form.
_WORDS_AROUND_CONTENT = re.compile(
    r"\b(?:(?:top|main|side|mobile|sub)?nav(?:bar|igation|header|footer)?|menu|sidebar|header|masthead|footer|cookies?"
    r"|consent|newsletter|subscribe|popup|toolbar|(?:top|login|announcement|promo) ?bar|top banner)\b"
)
# Names that tell of a state or of a part of the content, not of furniture.
_MISLEADING = re.compile(
    r"(?:^|[-_])(?:has|no|not|with|without|is)[-_]|^(?:tag|category)-|price|share[-_]?(?:class|holder|capital)"
    r"|(?:card|product|section|entry|post|article|accordion|table|collection)[-_]*(?:header|footer)"
    r"|ad[-_]*(?:title|description|details?)"
)
_MOUNT_POINTS = frozenset({"root", "app", "__next", "__nuxt", "___gatsby", "svelte"})
_SKIP_LINK = re.compile(r"\s*(?:skip|jump|go|zum|direkt|aller|passer|saltar|ir|vai|salta|ga|naar)\b.{0,40}\s*", re.I)
_FIRST_LINKS, _SHORT_ID = 5, 24
_ANYWHERE, _AROUND = 2, 1
#: A block that only its name calls furniture is kept if it is longer than this, and half of the page.
_SMALL = 500


@dataclass(frozen=True)
class Content:
    #: Its text nodes, joined by BOUNDARY.
    nodes: str
    #: The references of its links, and then of its images, in order and as written.
    targets: list[str]
    #: The text of the furniture that was taken away.
    furniture: str
    #: Names of elements that a script is expected to fill, and that are empty.
    empty_roots: list[str]
    #: What its elements show besides text, such as that a button is disabled.
    states: list[str] = field(default_factory=list)
    #: The furniture, cut out of the tree.
    removed: list[LexborNode] = field(default_factory=list)
    #: The `mem_id` of each element that declares the main content.
    mains: frozenset[int] = frozenset()

    @property
    def text(self) -> str:
        return " ".join(self.nodes.split())


@lru_cache(maxsize=4096)
def _reach(names: str) -> int:
    """Where an element with these class names or this ID is furniture, if anywhere."""
    names = re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})", "-", names).lower()
    words = re.sub("[-_]+", " ", ",".join(name for name in names.split() if not _MISLEADING.search(name)))
    return _ANYWHERE if _WORDS.search(words) else _AROUND if _WORDS_AROUND_CONTENT.search(words) else 0


def ancestors(node: LexborNode | None) -> Iterable[int]:
    """The `mem_id` of the node and of each that holds it."""
    while node is not None:
        yield node.mem_id
        node = node.parent


def _is_within(node: LexborNode | None, inside: set[int]) -> bool:
    """`inside` gains the nodes that are found to be within it, which shortens later climbs."""
    passed = []
    while node is not None and node.mem_id not in inside:
        passed.append(node.mem_id)
        node = node.parent
    if node is not None:
        inside.update(passed)
    return node is not None


def _lineage(nodes: Iterable[LexborNode]) -> set[int]:
    found: set[int] = set()
    for node in nodes:
        for ancestor in ancestors(node):
            if ancestor in found:
                break
            found.add(ancestor)
    return found


def take_content(body: LexborNode, blocks: Iterable[tuple[str, LexborNode]]) -> Content:
    """Cuts the furniture out of the tree, so whatever needs the whole page comes first."""
    mains, articles, headings, roots, marked = [], set(), [], [], []
    suspects: list[tuple[LexborNode, int]] = []
    for tag, node in blocks:
        if tag in MARKED_TAGS:
            if tag not in ("meta", "link") or "itemprop" in node.attrs:
                marked.append((tag, node))
            continue
        if tag in UNSEEN:
            node.decompose(recursive=False)
            continue
        attributes = node.attributes
        role, name = attributes.get("role"), attributes.get("id")
        if tag == "main" or role == "main":
            mains.append(node)
            roots.append(("main", node))
        elif tag == "article":
            articles.add(node.mem_id)
        elif tag == "h1":
            headings.append(node)
        elif name in _MOUNT_POINTS:
            roots.append((f"#{name}", node))
        elif tag in _FURNITURE or role in _ROLES:
            suspects.append((node, _ANYWHERE))
        else:
            reach = _reach(names) if (names := attributes.get("class")) else 0
            if name and not reach and tag != "section" and names != "section":  # their IDs are made from headings
                reach = min(_reach(name), _ANYWHERE if len(name) <= _SHORT_ID else _AROUND)
            if reach or tag in _FURNITURE_AROUND_CONTENT or role == "complementary":
                suspects.append((node, reach))

    empty_roots = [name for name, node in roots if _is_empty(node)]
    declared, spared = {node.mem_id for node in mains}, _lineage(mains + headings)
    removed, furniture = _cut(body, suspects, declared | articles, spared)
    targets = _links(body)
    states: list[str] = []
    inside = {body.mem_id}
    for tag, node in marked:
        reference = reference_of(node, tag)
        if (state := reference or state_of(node, tag)) and _is_within(node, inside):
            (targets if reference else states).append(state)
    nodes = body.text(separator=BOUNDARY, skip_empty=True)
    return Content(nodes, targets, furniture, empty_roots, states, removed, frozenset(declared or articles & spared))


def _cut(
    body: LexborNode, suspects: list[tuple[LexborNode, int]], containers: set[int], spared: set[int]
) -> tuple[list[LexborNode], str]:
    page_size = None
    furniture, removed = [], dict[int, LexborNode]()
    for node, reach in suspects:
        if node.mem_id in spared:
            continue
        lineage = set(ancestors(node))
        inside = not containers.isdisjoint(lineage)
        if not lineage.isdisjoint(removed) or (inside and reach < _ANYWHERE):
            continue
        text = node.text(separator=" ", skip_empty=True)
        if len(text) > _SMALL and (inside or not containers) and node.tag not in _FURNITURE:
            page_size = page_size or len(body.text(separator=" ", skip_empty=True))
            if len(text) > page_size / 2:  # a misnamed wrapper
                continue
        furniture.append(text)
        removed[node.mem_id] = node
        node.decompose(recursive=False)
    return list(removed.values()), " ".join(furniture)


def _links(body: LexborNode) -> list[str]:
    """Also takes out the links that let a keyboard skip the navigation."""
    links = body.css("a")
    references = [link.attrs.get("href") or "" for link in links]
    for link, reference in zip(links[:_FIRST_LINKS], references, strict=False):
        if reference.startswith("#") and _SKIP_LINK.fullmatch(link.text()):
            link.decompose(recursive=False)
    if HIDDEN_EMAIL in references:
        return [reference_of(link, "a") for link in links]
    return references


def _is_empty(node: LexborNode) -> bool:
    for inner in node.traverse(include_text=True):
        if inner.tag in ("img", "video") or (inner.text_content or "").strip():
            return False
    return True
