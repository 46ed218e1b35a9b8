"""A page's content: what is left when its boilerplate is taken away."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.cutting import Cutter, is_misnamed_prose
from syndscrapy.extract.content.hidden_fields import cut_hidden_fields
from syndscrapy.extract.content.marks import MARKED_TAGS, indentation, opening, reference_of, state_of
from syndscrapy.extract.content.markup.icons import name_page_icons
from syndscrapy.extract.content.signs import ASIDE_HEADING, HISTORY_HEADING, SKIP_LINK, UNSHOWN, Sign, sign_of
from syndscrapy.extract.html.lineage import is_within
from syndscrapy.lazy import cached_property

#: Stands between text nodes. It counts as white space.
BOUNDARY = "\x1f"
UNSEEN = frozenset({"script", "style", "noscript", "template", "svg"})

_TAG_SIGNS = {
    "nav": Sign.ANYWHERE,
    "dialog": Sign.ANYWHERE,
    "header": Sign.AROUND,
    "footer": Sign.BESIDE,
    "aside": Sign.BESIDE,
}
_ROLE_SIGNS: dict[str | None, Sign] = {"complementary": Sign.BESIDE}
_ROLE_SIGNS |= dict.fromkeys(["navigation", "dialog", "alertdialog", "search", "banner", "contentinfo"], Sign.ANYWHERE)
_SUBHEADINGS = frozenset({"h2", "h3", "h4", "h5"})
#: The elements that `take_content` needs to be shown, beside those with `ICON_TAGS`.
BLOCK_TAGS = (
    UNSEEN | MARKED_TAGS | _SUBHEADINGS | {*_TAG_SIGNS, "main", "article", "h1", "div", "section", "ul", "form", "ins"}
)

MOUNT_POINTS = frozenset({"root", "app", "__next", "__nuxt", "___gatsby", "svelte"})
_SPACING = bytes(32 if byte < 128 and chr(byte).isspace() else byte for byte in range(256))
_HOME = re.compile(r"/|https?://[^/]+/?")
_ZEROED = str.maketrans("123456789", "0" * 9)  # so that numbered IDs share a cache entry
_FIRST_LINKS, _SHORT_ID, _SHORT_HEADING, _MANY_HEADINGS, _MOST_ROOTS, _MOST_FORMS = 5, 24, 60, 100, 20, 100


@dataclass(frozen=True)
class Content:
    """A page's text, links and images, without its boilerplate."""

    #: Its text nodes, joined by BOUNDARY.
    nodes: str
    #: The references of its links, and then of its images, in order and as written.
    targets: list[str]
    #: Names of elements that a script is expected to fill, and that are empty.
    empty_roots: list[str]
    #: What its elements show besides text, such as that a button is disabled.
    states: list[str] = field(default_factory=list)
    #: The boilerplate, cut out of the tree.
    removed: list[LexborNode] = field(default_factory=list)
    #: The `mem_id` of each element that declares the main content.
    mains: frozenset[int] = frozenset()
    #: The last of `targets`: those of its images and players.
    images: list[str] = field(default_factory=list)
    #: What is left of the page's `<body>`.
    body: LexborNode | None = None

    @property
    def boilerplate(self) -> str:
        """The text of what was taken away."""
        return " ".join(node.text(separator=" ") for node in self.removed)

    @cached_property
    def text(self) -> str:
        """With its ordinary white space collapsed, which takes half as long in bytes."""
        data = self.nodes.replace("\xa0", " ").encode(errors="surrogatepass").translate(_SPACING)
        return b" ".join(filter(None, map(bytes.strip, data.split(b"  ")))).decode(errors="surrogatepass")


@lru_cache(maxsize=8192)
def _sign(tag: str, names: str | None, name: str | None, role: str | None) -> Sign:
    signs = [sign_of(names or ""), _TAG_SIGNS.get(tag, Sign.NONE), _ROLE_SIGNS.get(role, Sign.NONE)]
    # The ID of a section is made from its heading, and so may a long one be.
    if name and "section" not in (tag, names) and not name.isupper():
        signs.append(min(sign_of(name.translate(_ZEROED)), Sign.ADVERT if len(name) <= _SHORT_ID else Sign.AROUND))
    return max(signs)


def _opens_aside(heading: str, first_rules: bool) -> bool:
    return bool(ASIDE_HEADING.fullmatch(heading) or (not first_rules and HISTORY_HEADING.fullmatch(heading)))


def _suspect_parts(node: LexborNode, cutter: Cutter, first_rules: bool) -> list[LexborNode]:
    """What is to be cut, if the sign on that element is believed."""
    if node.tag in _SUBHEADINGS:
        return [cutter.section_of(node)] if first_rules else cutter.parts_under(node)
    return [node] if first_rules or not is_misnamed_prose(node) else []


def take_content(body: LexborNode, blocks: Sequence[tuple[str, LexborNode]], *, first_rules: bool = False) -> Content:
    """Cuts the boilerplate out of the tree that `body` belongs to.

    With `first_rules` it cuts exactly as for version 1 of the fingerprint, so that must not change.
    """
    if not first_rules:
        name_page_icons(body, blocks)
    mains, articles, roots, marked, listings, forms = [], [], [], [], [], []
    titles: list[LexborNode] = []
    headings = 0
    suspects: list[tuple[LexborNode, Sign]] = []
    for tag, node in blocks:
        if tag not in BLOCK_TAGS:
            continue
        if tag == "form":
            forms.append(node)
        if tag == "pre":
            listings.append(node)
        elif tag in MARKED_TAGS:
            if tag not in ("meta", "link") or "itemprop" in node.attrs:
                marked.append((tag, node))
        elif tag in UNSEEN:
            node.decompose(recursive=False)
        elif tag in _SUBHEADINGS:
            headings += 1
            text = node.text() if headings < _MANY_HEADINGS else opening(node)  # the same, and safe at any depth
            if len(text := text.strip(" \t\r\n:…!.")) < _SHORT_HEADING and _opens_aside(text, first_rules):
                suspects.append((node, Sign.ANYWHERE))
            elif (names := node.attrs.get("class")) and UNSHOWN.search(names):
                node.decompose(recursive=False)
        elif not (attributes := node.attributes) and tag == "div":
            continue
        elif tag == "main" or (role := attributes.get("role")) == "main":
            mains.append(node)
            roots.append(("main", node))
        elif tag == "article":
            articles.append(node)
        elif tag == "h1":
            if not _is_logo(node):
                titles.append(node)
        elif (name := attributes.get("id")) in MOUNT_POINTS:
            roots.append((f"#{name}", node))
        elif sign := _sign(tag, attributes.get("class"), name, role):
            suspects.append((node, sign))
        elif "hidden" in attributes:
            marked.append((tag, node))
        elif tag == "ul" and not (titles or mains or articles):
            suspects.append((node, Sign.EARLY_LIST))

    empty_roots = [name for name, node in roots[:_MOST_ROOTS] if _is_empty(node)]
    cutter = Cutter(body, mains, articles, titles)
    removed = cutter.cut(
        [(part, sign) for node, sign in suspects for part in _suspect_parts(node, cutter, first_rules)]
    )
    for form in () if first_rules else forms[:_MOST_FORMS]:
        if is_within(form, {body.mem_id}):
            cut_hidden_fields(form)
    links, images, states, inside = _links(body), list[str](), list[str](), {body.mem_id}
    for tag, node in marked:
        reference, state = reference_of(node, tag), state_of(node, tag)
        if (reference or state) and is_within(node, inside):
            images += [reference] if reference else []
            states += [state] if state else []
    states += (indents for node, indents in indentation(listings) if is_within(node, inside))
    nodes = body.text(separator=BOUNDARY, skip_empty=True)
    return Content(nodes, links + images, empty_roots, states, removed, cutter.declared, images, body)


def _links(body: LexborNode) -> list[str]:
    """Also takes out the links that let a keyboard skip the navigation."""
    links = body.parser.tags("a")
    references = [link.attrs.get("href") or "" for link in links]
    for link, reference in zip(links[:_FIRST_LINKS], references, strict=False):
        if reference.startswith("#") and SKIP_LINK.fullmatch(opening(link)):
            link.decompose(recursive=False)
    return references


def _is_logo(heading: LexborNode) -> bool:
    link = heading.css_first("a")
    return (
        link is not None
        and bool(_HOME.fullmatch(link.attrs.get("href") or ""))
        and opening(link).split() == opening(heading).split()
    )


def _is_empty(node: LexborNode) -> bool:
    for inner in node.traverse(include_text=True):
        if inner.tag in ("img", "video") or (inner.text_content or "").strip():
            return False
    return True
