"""An element as Markdown. mdka writes it, from markup first put into the shapes that it keeps whole."""

import re
from collections.abc import Iterator
from html import escape
from itertools import islice

from mdka import html_to_markdown_with
from selectolax.lexbor import LexborHTMLParser, LexborNode

from syndscrapy.extract.boxes import BLOCKS, is_layout
from syndscrapy.extract.plain_text import code_text
from syndscrapy.policy.urls import absolute

#: Quotes and lists nested deeper are flattened, as each level indents every line below it.
MAX_INDENTS = 32
MAX_COLUMNS = 200

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+)([\w+#-]+)")
_NO_LANGUAGE = frozenset({"default", "none", "plaintext", "nohighlight"})
_LINKABLE = ("http:", "https:", "mailto:", "tel:", "ftp:")
_INDENTING = ("blockquote", "ul", "ol", "table")
_PARTS = ("li", "thead", "tbody", "tfoot", "tr", "td", "th")
_BLOCKS = ",".join(sorted(BLOCKS | {"thead", "tbody", "tfoot"}))


def _above(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None and parent.is_element_node:
        yield (node := parent)


def _language(pre: LexborNode) -> str:
    for node in (*pre.css("code")[:1], pre, *islice(_above(pre), 2)):
        attributes = node.attributes
        named = _LANGUAGE.search(attributes.get("class") or "")
        name = attributes.get("data-language") or attributes.get("data-lang") or (named[1] if named else "")
        if re.fullmatch(r"[\w+#-]+", name):
            return "" if name in _NO_LANGUAGE else name
    return ""


def _make_absolute(root: LexborNode, base: str) -> None:
    for node in root.css("a[href], img"):
        attributes = node.attrs
        name = "href" if node.tag == "a" else "src"
        reference = attributes.get(name)
        if name == "src":  # lazy loaders keep a placeholder in src
            reference = attributes.get("data-src") or attributes.get("data-lazy-src") or reference
        url = absolute(reference or "", base) if reference or name == "href" else None
        if url and url.startswith(_LINKABLE):
            attributes[name] = url
        else:
            node.unwrap(delete_empty=True)


def _inline(cell: LexborNode) -> str:
    """A cell's markup without blocks, which a Markdown table cannot hold."""
    for pre in cell.css("pre"):
        lines = code_text(pre).strip("\n").split("\n")
        pre.inner_html = "<br>".join(f"<code>{escape(line)}</code>" for line in lines if line.strip())
    for block in cell.css(_BLOCKS):
        if block.mem_id != cell.mem_id:
            block.insert_before("\0")
            block.insert_after("\0")
            block.unwrap(delete_empty=True)
    return "<br>".join(part for part in (cell.inner_html or "").split("\0") if part.strip())


def _span(cell: LexborNode, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,5})", cell.attrs.get(name) or "")
    return max(int(digits[1]), 1) if digits else 1


def _grid(rows: list[LexborNode]) -> Iterator[list[str]]:
    """A cell that spans stands once, in its first place, and leaves the others empty."""
    taken_until: dict[int, int] = {}
    for number, row in enumerate(rows):
        cells: list[str] = []
        for cell in row.iter():
            if cell.tag in ("td", "th"):
                while taken_until.get(len(cells), 0) > number:
                    cells.append("")
                width = max(min(_span(cell, "colspan"), MAX_COLUMNS - len(cells)), 1)
                if (height := _span(cell, "rowspan")) > 1:
                    taken_until |= dict.fromkeys(range(len(cells), len(cells) + width), number + height)
                cells += [_inline(cell), *[""] * (width - 1)]
        if cells:
            yield cells


def _rebuild(table: LexborNode, tree: LexborHTMLParser) -> None:
    parts = [inner for part in table.iter() for inner in ([part] if part.tag == "caption" else part.iter())]
    rows, captions = ([part for part in parts if part.tag == tag] for tag in ("tr", "caption"))
    holder = tree.create_node("div")
    table.insert_before(holder, move=True)
    if is_layout(table):
        for cell in captions + [cell for row in rows for cell in row.iter()]:
            block = tree.create_node("div")
            for child in list(cell.iter(include_text=True)):
                block.insert_child(child, move=True)
            holder.insert_child(block, move=True)
    else:
        has_head = bool(rows) and (
            any(part.tag == "thead" for part in table.iter()) or all(cell.tag == "th" for cell in rows[0].iter())
        )
        markup = [f"<p>{_inline(caption)}</p>" for caption in captions] + ["<table>"]
        for number, cells in enumerate(_grid(rows)):
            tag = "th" if has_head and not number else "td"
            markup += ["<tr>", *(f"<{tag}>{cell}</{tag}>" for cell in cells)]
        holder.inner_html = "".join(markup)
    table.decompose(recursive=False)


def _flatten_deep(root: LexborNode) -> None:
    depths = {root.mem_id: 0}
    deep = []
    for node in root.traverse():
        if node.mem_id != root.mem_id and (parent := node.parent) is not None:
            indents = node.tag in _INDENTING
            depths[node.mem_id] = depth = depths.get(parent.mem_id, 0) + indents
            if depth > MAX_INDENTS and (indents or node.tag in _PARTS):
                deep.append(node)
    for node in deep:
        node.insert_before(" ")
        node.unwrap(delete_empty=True)


def _move_spaces_out(root: LexborNode) -> None:
    """`** a**` is not bold."""
    for node in root.css("b, strong, i, em"):
        text = node.text()
        if (first := node.first_child) is not None and text[:1].isspace() and first.is_text_node:
            node.insert_before(" ")
            first.replace_with((first.text_content or "").lstrip())


def markdown(root: LexborNode, tree: LexborHTMLParser, base: str) -> str:
    """Rewrites `root`, which must itself be no table or code block, on the way."""
    if len(root.css(",".join(_INDENTING))) > MAX_INDENTS:
        _flatten_deep(root)
    _make_absolute(root, base)
    _move_spaces_out(root)
    for pre in reversed(root.css("pre")):
        language = _language(pre)
        named = f' class="language-{language}"' if language else ""
        pre.inner_html = f"<code{named}>{escape(code_text(pre))}</code>"
    for table in reversed(root.css("table")):
        _rebuild(table, tree)
    return html_to_markdown_with(root.inner_html or "", preserve_ids=False).strip("\n")
