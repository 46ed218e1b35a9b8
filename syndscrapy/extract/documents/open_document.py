"""The `content.xml` of an OpenDocument text, spreadsheet or presentation, as HTML."""

from html import escape

from lxml import etree

from syndscrapy.extract.data.xml import parse_xml
from syndscrapy.extract.documents.converted import MAX_CELLS, check_limit

_TAGS = {"p": "p", "list": "ul", "list-item": "li", "page": "section"}
_SPACING = {"s": " ", "tab": " ", "line-break": "<br>"}
_UNSHOWN = frozenset({"annotation", "tracked-changes", "binary-data", "forms", "notes"})


def _attribute(element: etree._Element, name: str, default: str = "") -> str:
    return next((value for key, value in element.items() if key.endswith("}" + name)), default)


class _Writer:
    """Counts the cells, as one element may stand for a million."""

    def __init__(self, raised: set[str], lowered: set[str]) -> None:
        self._cells = 0
        self._styles = dict.fromkeys(raised, "sup") | dict.fromkeys(lowered, "sub")

    def inner(self, element: etree._Element) -> str:
        return escape(element.text or "") + "".join(self.outer(child) + escape(child.tail or "") for child in element)

    def outer(self, element: etree._Element) -> str:
        name = etree.QName(element).localname
        if name in _UNSHOWN or name in _SPACING:
            return _SPACING.get(name, "")
        if name == "table":
            is_sheet = etree.QName(element.getparent()).localname == "spreadsheet"
            heading = f"<h2>{escape(_attribute(element, 'name'))}</h2>" if is_sheet else ""
            return f"{heading}<table>{rows}</table>" if (rows := self.inner(element).strip()) else ""
        if name == "table-row":
            return self._row(element)
        if name == "a":
            return f'<a href="{escape(_attribute(element, "href"))}">{self.inner(element)}</a>'
        if name == "h":
            tag: str | None = f"h{min(int(_attribute(element, 'outline-level', '1')), 6)}"
        else:
            tag = self._styles.get(_attribute(element, "style-name")) if name == "span" else _TAGS.get(name)
        return f"<{tag}>{self.inner(element)}</{tag}>" if tag else self.inner(element)

    def _row(self, row: etree._Element) -> str:
        """Empty cells at the end, and empty rows, only fill the sheet out to its edges."""
        cells = [(self.inner(cell).strip(), int(_attribute(cell, "number-columns-repeated", "1"))) for cell in row]
        while cells and not cells[-1][0]:
            cells.pop()
        times = int(_attribute(row, "number-rows-repeated", "1"))
        self._cells += times * sum(count for _, count in cells)
        check_limit(self._cells, MAX_CELLS, "cells")
        return f"<tr>{''.join(f'<td>{html}</td>' * count for html, count in cells)}</tr>" * times if cells else ""


def open_document_html(content: bytes) -> str:
    if (root := parse_xml(content)) is None or (body := root.find("{*}body")) is None:
        raise ValueError("its content is not XML")
    positions = {
        _attribute(properties.getparent(), "name"): _attribute(properties, "text-position")
        for properties in root.iter("{*}text-properties")
    }
    raised, lowered = (
        {name for name, position in positions.items() if position.startswith(word)} for word in ("super", "sub")
    )
    return _Writer(raised, lowered).inner(body)
