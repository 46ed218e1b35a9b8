"""Each listing as a `pre` that holds its code alone: no line numbers, no toolbar, and a line feed after each line."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from syndscrapy.extract.content.markup.nodes import (
    classes_of,
    move_children,
    nearby_parents,
    neighbours,
    new_element,
    outermost,
    remove,
    short_text,
)
from syndscrapy.extract.content.plain_text import code_text
from syndscrapy.lazy import lazy_pattern

_GUTTER_NAMES = ("gutter", "lineno", "linenum", "line-num", "line_num", "line-no", "ln-num", "blob-num", "lntd")
_GUTTER = ",".join(f"[class*={name} i]" for name in _GUTTER_NAMES)
_GUTTER_NAME = lazy_pattern("|".join(_GUTTER_NAMES))
#: Inside a listing, each of these is a gutter if it holds nothing but numbers.
_MAYBE_GUTTER = (
    f"{_GUTTER}, .ln, .lnt, .lnum, .lno, .line-index, .select-none, [style*=user-select], [aria-hidden=true]"
)
_NUMBERS = lazy_pattern(r"[\d\s.:|]*")
_CONTROLS = "button, [role=button], clipboard-copy, [class*=copy i]:not(code, [class*=copyable i], [class*=right])"
_COPY = lazy_pattern(
    r"(?:copy|copied|copier|copiar|copia|kopieren|копировать|复制|複製|コピー|복사).{0,20}|content_copy", re.I
)
_CODE_NAME = lazy_pattern(r"code|highlight|hljs|lang(?:uage)?-|syntax|source|snippet|mono|crayon|blob", re.IGNORECASE)
_KEEPS_LINES = lazy_pattern(r"white-?space(?:\s*:\s*|-)(?:pre|break-spaces)")
_MONOSPACE = lazy_pattern(r"mono|courier|consolas|menlo|(?<![a-z])code", re.IGNORECASE)
#: The classes under which editors keep a block for each line.
_EDITORS = frozenset({"cm-content", "CodeMirror-code", "view-lines", "ace_text-layer", "ql-code-block-container"})
_CANDIDATES = "pre, code, div:is([style*=white-space], [class*=whitespace-pre], ." + ", .".join(sorted(_EDITORS)) + ")"
_LINE = "span:is(.line, .code-line, .token-line, .cl, [data-line], [style*='display:block'], [style*='display: block'])"
_LONGEST_LABEL = 40


def _gutter_rows(table: LexborNode) -> list[LexborNode]:
    """The cells of code, if the table only sets line numbers beside them."""
    code = []
    rows = [row for part in table.iter() for row in part.iter() if row.tag == "tr"]
    for row in rows:
        cells = [cell for cell in row.iter() if cell.is_element_node]
        if len(cells) != 2 or cells[0].tag != "td" or not _NUMBERS.fullmatch(numbers := cells[0].text(separator=" ")):
            return []
        is_run = len(rows) == 1 and numbers.split()[:2] == ["1", "2"]
        names = " ".join(map(classes_of, (cells[1], table, *islice(nearby_parents(table), 2))))
        is_code = cells[1].css_first("pre, code") is not None or bool(_CODE_NAME.search(names))
        if not is_code or not (is_run or cells[0].css_first(_GUTTER) or "data-line-number" in cells[0].attrs):
            return []
        code.append(cells[1])
    return code


def _unwrap_gutter_table(table: LexborNode) -> None:
    if not (cells := _gutter_rows(table)):
        return
    is_in_listing = any(parent.tag == "pre" for parent in nearby_parents(table))
    if len(cells) == 1 and not is_in_listing and cells[0].css_first("pre"):
        move_children(cells[0], holder := new_element(table, "div"))
        holder.attrs["class"] = classes_of(cells[0])
    else:
        lines = (code_text(cell).strip("\n").replace("\xa0", " ") for cell in cells)
        new_element(table, "span" if is_in_listing else "pre", "\n".join(lines))
    remove(table)


def _is_listing(node: LexborNode) -> bool:
    """For an element other than `pre`."""
    attributes = node.attributes
    style = f"{attributes.get('class')} {attributes.get('style')}"
    if node.tag != "code":
        return not _EDITORS.isdisjoint(style.split()) or "\n" in node.text().strip()
    if "\n" not in code_text(node).strip() or (parent := node.parent) is None:
        return False
    outer_style = f"{parent.attrs.get('class')} {parent.attrs.get('style')}"
    is_alone = all(side is None or (side.is_text_node and side.is_empty_text_node) for side in (node.prev, node.next))
    return bool(_KEEPS_LINES.search(f"{style} {outer_style}")) or (
        is_alone and (parent.tag in ("div", "figure", "section", "article") or node.css_first("br") is not None)
    )


def _remove_toolbar(pre: LexborNode) -> None:
    controls = [node for node in pre.css(_CONTROLS) if node.tag != "pre" and _is_control(node)]
    for control in controls:
        remove(control)
    codes = pre.css("code") if controls else []
    if len(codes) == 1 and len(pre.text().strip()) - len(codes[0].text().strip()) < _LONGEST_LABEL:
        pre.insert_child(codes[0], move=True)  # what else is left names the language
        for rest in list(pre.iter())[:-1]:
            remove(rest)


def _is_control(node: LexborNode) -> bool:
    text = short_text(node)
    return text is not None and (node.tag == "button" or not text or bool(_COPY.fullmatch(text)))


def _remove_controls_beside(pre: LexborNode) -> None:
    """A copy button or a gutter may also stand in the listing's wrapper."""
    for wrapper in (pre, *islice(nearby_parents(pre), 2)):
        for side in neighbours(wrapper):
            if side.tag not in ("div", "span", "button", "a", "clipboard-copy", "pre", "code"):
                continue
            if _GUTTER_NAME.search(classes_of(side)) and _NUMBERS.fullmatch(side.text()):
                remove(side)
            elif _COPY.search(short_text(side) or ""):
                for control in side.css(_CONTROLS):
                    if _COPY.fullmatch(control.text().strip()):
                        remove(control)


def _tidy(pre: LexborNode) -> None:
    _remove_controls_beside(pre)
    if pre.css_first(f"{_CONTROLS}, {_MAYBE_GUTTER}"):
        _remove_toolbar(pre)
        for node in pre.css(_MAYBE_GUTTER):
            if node.tag != "pre" and (text := node.text()).strip() and _NUMBERS.fullmatch(text):
                remove(node)
    if "\n" not in pre.text().strip() and not pre.css_first("br"):  # a style sheet makes each line a block
        for line in outermost(pre.css(_LINE))[1:]:
            line.insert_before("\n")


def _may_be_listing(node: LexborNode) -> bool:
    """Nearly every `code` is a word or two inside a sentence."""
    if node.tag == "code":
        child = node.first_child
        return child is not None and (child.next is not None or "\n" in node.text())
    if node.tag == "pre":
        return True
    style = f"{node.attrs.get('class')} {node.attrs.get('style')}"
    return bool(_KEEPS_LINES.search(style) and _MONOSPACE.search(style)) or not _EDITORS.isdisjoint(style.split())


def simplify_code(body: LexborNode) -> None:
    for table in body.parser.tags("table"):
        first = table.css_first("td")
        if first is not None and first.css_first("table") is None:
            _unwrap_gutter_table(table)
    for node in outermost(node for node in body.css(_CANDIDATES) if _may_be_listing(node)):
        if node.tag == "pre":
            _tidy(node)
        elif _is_listing(node):
            (pre := new_element(node, "pre")).insert_child(node, move=True)
            _tidy(pre)
