"""A page as a tree of its block elements, each with a measure of the text inside."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from selectolax.lexbor import LexborNode

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCKS = HEADINGS | frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "div"),
        *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "li"),
        *("main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
    }
)
#: Unlinked text of this size, in UTF-8 bytes, reads as a sentence rather than a label.
SENTENCE = 60
#: The first of these in a table tells what it is for.
_TELLING = "th, table, h1, h2, form"


@dataclass(eq=False, slots=True)
class Box:
    """A block element, with measures of the text inside it."""

    node: LexborNode
    tag: str
    parent: "Box | None"
    #: Inside a table or a code block, whose parts are never judged one by one.
    is_rigid: bool = False
    children: list["Box"] = field(default_factory=list)
    size: int = 0
    linked: int = 0
    links: int = 0
    prose: int = 0
    code: int = 0
    #: The size of its tables of data.
    tabled: int = 0
    #: How much of the page's text precedes it, and how many innermost blocks it has.
    start: int = 0
    leaves: int = 0

    def walk(self) -> Iterator["Box"]:
        """This box and those in it, in page order."""
        stack = [self]
        while stack:
            yield (box := stack.pop())
            stack += reversed(box.children)

    def first(self, tag: str) -> "Box | None":
        return next((box for box in self.walk() if box.tag == tag and box.size), None)

    def main(self) -> "Box | None":
        """What the page itself calls its main content."""
        nodes = {node.mem_id for node in self.node.css("main, [role=main]")}
        mains = (box for box in self.walk() if box.node.mem_id in nodes)
        return max(islice(mains, len(nodes)), key=lambda box: box.size, default=None)

    def lineage(self) -> Iterator["Box"]:
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    def cut(self) -> None:
        """Takes the element out of the page, and its text out of the measures of the boxes around it."""
        self.node.decompose(recursive=False)
        parent, self.parent = self.parent, None
        if parent:
            parent.children.remove(self)
            for box in parent.lineage():
                box.size -= self.size
                box.linked -= self.linked
                box.prose -= self.prose
                box.code -= self.code
                box.tabled -= self.tabled


def is_layout(table: LexborNode) -> bool:
    """Whether a table places the parts of a page, rather than holding data."""
    if table.attrs.get("role") in ("presentation", "none"):
        return True
    for part in table.iter():
        if part.is_element_node and (telling := part.css_first(_TELLING)):
            return telling.tag != "th"
    return len(table.css("td")) < 2


def _has_rigid_parts(box: Box) -> bool:
    if box.children:  # a table is looked at once, and not for each row
        return box.children[0].is_rigid
    return box.is_rigid or box.tag == "pre" or (box.tag == "table" and not is_layout(box.node))


def _is_only_text(pre: Box) -> bool:
    """A highlighted listing has thousands of spans, which the parser can read faster than a walk."""
    return not pre.is_rigid and len(pre.node.css(":not(span, code)")) == 1


def measure(root: LexborNode) -> list[Box]:
    """The boxes of `root`, in page order, starting with its own."""
    boxes = [Box(root, root.tag or "", None)]
    stack, read = [(root.first_child, boxes[0], False)], 0
    while stack:
        node, box, in_link = stack.pop()
        while node is not None:
            if (text := node.text_content) is not None:
                if size := len(text.strip().encode()):
                    box.size += size
                    read += size
                    if in_link:
                        box.linked += size
            elif (child := node.first_child) is not None:
                if (after := node.next) is not None:
                    stack.append((after, box, in_link))
                tag = node.tag or ""
                if tag in BLOCKS or "-" in tag:
                    boxes.append(Box(node, tag, box, _has_rigid_parts(box), start=read))
                    box.children.append(box := boxes[-1])
                    if tag == "pre" and _is_only_text(box):
                        box.size = len(node.text(strip=True, skip_empty=True).encode())
                        read += box.size
                        break
                elif tag == "a":
                    in_link = in_link or "href" in node.attrs
                    box.links += 1
                node = child
                continue
            node = node.next

    for box in boxes:
        plain = box.size - box.linked
        if box.tag == "pre":
            box.prose = box.code = box.size
            box.linked = 0
        elif plain >= SENTENCE and plain > box.linked / 2:
            box.prose = box.size
        elif box.is_rigid:
            box.prose = plain
        box.leaves = int(not box.children)
        box.tabled = box.size if box.is_rigid and box.tag in ("th", "td") else 0
    for box in reversed(boxes):
        if parent := box.parent:
            parent.size += box.size
            parent.linked += box.linked
            parent.links += box.links
            parent.prose += box.prose
            parent.code += box.code
            parent.tabled += box.tabled
            parent.leaves += box.leaves
    return boxes
