"""Tables, rebuilt as the plain grids that Markdown can hold."""

import re
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from syndscrapy.extract.content.boxes import BLOCKS, is_layout
from syndscrapy.extract.content.plain_text import code_text

#: Cells span no further than this column.
MAX_COLUMNS = 200

_BLOCK_TAGS = BLOCKS | {"thead", "tbody", "tfoot"}
_BLOCKS = ",".join(sorted(_BLOCK_TAGS))
#: A table without any of these is a plain grid already.
_IRREGULAR = f"[colspan], [rowspan], caption, thead, tfoot, tr:empty, td + th, th + td, :is(td, th) :is({_BLOCKS})"


def _inline(cell: LexborNode) -> str:
    """A cell's markup without blocks, which a Markdown table cannot hold."""
    inner = [node.tag for node in cell.traverse()][1:]
    if _BLOCK_TAGS.isdisjoint(inner):
        return (cell.inner_html or "").strip()
    for pre in [node for node in cell.traverse() if node.tag == "pre"] if "pre" in inner else ():
        lines = code_text(pre).strip("\n").split("\n")
        pre.inner_html = "<br>".join(f"<code>{escape(line)}</code>" for line in lines if line.strip())
    for block in [node for node in cell.traverse() if node.tag in _BLOCK_TAGS]:
        if block.mem_id != cell.mem_id:
            block.insert_before("\0")
            block.insert_after("\0")
            block.unwrap(delete_empty=True)
    return "<br>".join(part.strip() for part in (cell.inner_html or "").split("\0") if part.strip())


def _span(cell: LexborNode, name: str) -> int:
    digits = (stated := cell.attrs.get(name)) and re.match(r"\s*([0-9]{1,5})", stated)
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


def rebuild_table(table: LexborNode, tree: LexborHTMLParser) -> None:
    """One that only lays out the page becomes a run of blocks."""
    if table.css_first(_IRREGULAR) is None and not is_layout(table):
        return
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
