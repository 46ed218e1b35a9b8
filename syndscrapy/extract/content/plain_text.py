"""An element's text as a browser would show it."""

import re

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.boxes import BLOCKS

_SILENT = frozenset({"script", "style", "template"})
# The parser lets no NUL into text, so it can lead the marks that stand for layout.
_PARAGRAPH, _LINE, _ROW, _CELL, _CODE = "\0p", "\0l", "\0r", "\0c", "\0k"
_AROUND = dict.fromkeys(BLOCKS, _PARAGRAPH) | dict.fromkeys(("br", "li", "dt", "dd", "option"), _LINE)
_AROUND |= {"tr": _ROW, "td": _CELL, "th": _CELL, "button": " "}
_BREAKS = re.compile(r" ?(?:\0[plrc] ?)+")


def code_text(pre: LexborNode) -> str:
    """Highlighters end lines with `<br>` or wrap each in a block, as well as with line feeds."""
    if pre.css_first("br, div, p, li, tr") is None:
        return pre.text()
    parts = [""]
    for node in pre.traverse(include_text=True):
        if node.is_text_node:
            parts.append(node.text_content or "")
        elif node.tag == "br" or (node.tag in ("div", "p", "li", "tr") and parts[-1][-1:] not in ("", "\n")):
            parts.append("\n")
    return "".join(parts)


def _break(match: re.Match[str]) -> str:
    marks = match[0]
    if _ROW in marks or _CELL in marks:  # paragraphs inside cells make no break of their own
        between, _, in_row = marks.rpartition(_ROW)
        start = "" if _ROW not in marks else "\n" if _ROW in between else "\n\n"
        return start + "\t" * max(in_row.count(_CELL) - bool(start), 0)
    return "\n\n" if _PARAGRAPH in marks else "\n"


def plain_text(root: LexborNode) -> str:
    """A blank line between paragraphs, a line for each item or row, a tab between cells, and code as it is."""
    parts, code = [], []
    stack: list[LexborNode | str] = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node.is_text_node:
            parts.append(node.text_content or "")
        elif (tag := node.tag or "") == "pre":
            code.append(code_text(node).strip("\n"))
            parts.append(_PARAGRAPH + _CODE + _PARAGRAPH)
        elif tag not in _SILENT or node is root:
            if mark := _AROUND.get(tag):
                parts.append(mark)
                stack.append("" if mark == _CELL else mark)
            child = node.last_child
            while child is not None:
                stack.append(child)
                child = child.prev
    pieces = _BREAKS.sub(_break, " ".join("".join(parts).split())).strip().split(_CODE)
    return "".join(text + block for text, block in zip(pieces, [*code, ""], strict=True))
