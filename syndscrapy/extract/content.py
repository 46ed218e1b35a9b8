"""A page's content: what is left when its furniture is taken away."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborNode

from syndscrapy.extract.marks import MARKED_TAGS, reference_of, state_of

#: Stands between text nodes. It counts as white space.
BOUNDARY = "\x1f"

UNSEEN = frozenset({"script", "style", "noscript", "template", "svg"})
_FURNITURE = frozenset({"nav", "dialog"})
_FURNITURE_AROUND_CONTENT = frozenset({"header", "footer", "aside"})
#: The elements that `take_content` needs to be shown.
BLOCK_TAGS = UNSEEN | _FURNITURE | _FURNITURE_AROUND_CONTENT | {"main", "article", "h1", "div", "section", "ul", "form"}

_ROLES = frozenset({"navigation", "dialog", "alertdialog", "search", "banner", "contentinfo"})
_WORDS = frozenset({"ad", "ads", "advert", "advertisement", "breadcrumb", "breadcrumbs", "consent", "share", "related"})
# Inside the content these may name a part of it: a restaurant's menu, a card's header.
_WORDS_AROUND_CONTENT = frozenset(
    {
        "nav",
        "navbar",
        "navigation",
        "menu",
        "sidebar",
        "header",
        "masthead",
        "footer",
        "cookie",
        "cookies",
        "newsletter",
    }
)
_MARKED = f":not(span,code,p,li,em,td,div):is(a,{','.join(sorted(MARKED_TAGS - {'a'}))})"
_STATE = re.compile(r"(?:has|no|with|without|is)[-_]")
_MOUNT_POINTS = frozenset({"root", "app", "__next", "__nuxt", "___gatsby", "svelte"})


@dataclass(frozen=True)
class Content:
    #: Its text nodes, joined by BOUNDARY.
    nodes: str
    #: The references of its links and images, in order and as written.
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
def _name_words(names: str) -> frozenset[str]:
    kept = (name for name in names.lower().split() if not _STATE.match(name))
    return frozenset(re.findall("[a-z]+", " ".join(kept))) & (_WORDS | _WORDS_AROUND_CONTENT)


def ancestors(node: LexborNode | None) -> Iterable[int]:
    while node is not None:
        yield node.mem_id
        node = node.parent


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
    mains, articles, headings, roots = [], set(), [], []
    suspects: list[tuple[LexborNode, bool]] = []  # with whether it is furniture even inside the content
    for tag, node in blocks:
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
        elif tag in _FURNITURE or role in _ROLES or not _WORDS.isdisjoint(_name_words(attributes.get("class") or "")):
            suspects.append((node, True))
        elif tag in _FURNITURE_AROUND_CONTENT or _name_words(f"{attributes.get('class')} {name}"):
            suspects.append((node, False))

    empty_roots = [name for name, node in roots if _is_empty(node)]
    containers, spared = articles | {node.mem_id for node in mains}, _lineage(mains + headings)
    page_size = None
    furniture, removed = [], dict[int, LexborNode]()
    for node, anywhere in suspects:
        lineage = set(ancestors(node))
        if node.mem_id in spared or lineage & removed.keys() or (not anywhere and lineage & containers):
            continue
        text = node.text(separator=" ")
        if not mains and node.tag not in _FURNITURE:  # with no `main` to go by, a misnamed wrapper may hold the page
            page_size = page_size or len(body.text(separator=" "))
            if len(text) > max(page_size / 2, 500):
                continue
        furniture.append(text)
        removed[node.mem_id] = node
        node.decompose(recursive=False)

    targets, states = [], []
    for node in body.css(_MARKED):
        tag = node.tag or ""
        if reference := reference_of(node, tag):
            targets.append(reference)
        elif state := state_of(node, tag):
            states.append(state)
    nodes = body.text(separator=BOUNDARY, skip_empty=True)
    return Content(
        nodes, targets, " ".join(furniture), empty_roots, states, list(removed.values()), frozenset(containers)
    )


def _is_empty(node: LexborNode) -> bool:
    for inner in node.traverse(include_text=True):
        if inner.tag in ("img", "video") or (inner.text_content or "").strip():
            return False
    return True
