"""Word, Excel and PowerPoint files, old and new, which office-oxide reads; and telling them from OpenDocument."""

import io
import re
from html import escape
from itertools import groupby
from zipfile import ZipFile

from lxml import etree
from office_oxide import Document, OfficeOxideError
from selectolax.lexbor import LexborHTMLParser

from syndscrapy.extract.data.xml import parse_xml
from syndscrapy.extract.documents.converted import (
    MAX_CELLS,
    MAX_UNPACKED_BYTES,
    Converted,
    UnreadableError,
    check_limit,
)
from syndscrapy.extract.documents.open_document import open_document_html
from syndscrapy.policy.formats import COMPOUND_FILE, OFFICE_STREAMS, ZIP

_FOLDERS = {"word/": "docx", "xl/": "xlsx", "ppt/": "pptx"}
_STYLING = re.compile(r'</?span\b[^>]*>| style="[^"]*"')
_CUT_SHORT = re.compile(r"<p>[*_]?\[[^<>\]]{0,100}(?:not shown|truncated)[^<>\]]{0,100}\][*_]?</p>")
_MARKDOWN = re.compile(r"<br>|\\(\W|_)|[<>&]")
_MARKDOWN_CELL = re.compile(r"((?:[^\\|]|\\.)*+)\|")
#: A cell of one paragraph. Without that paragraph, its row is one line of a diff.
_PLAIN_CELL = re.compile(r"(<t[dh][^<>]*>)<p>((?:[^<]|<(?!/?p>))*+)</p>(?=</t[dh]>)")
_LANGUAGE = re.compile(rb'<w:lang [^>]*?w:val="([\w-]+)"')


def _encrypted() -> UnreadableError:
    return UnreadableError("encrypted", "the document needs a password")


def _cell_html(markdown: str) -> str:
    return _MARKDOWN.sub(lambda part: part[0] if part[0] == "<br>" else escape(part[1] or part[0]), markdown.strip())


def _tables_html(markdown: str) -> str:
    """From the library's Markdown of a workbook: a heading and a table for each sheet."""
    parts = []
    for is_table, lines in groupby(filter(None, markdown.split("\n")), lambda line: line.startswith("|")):
        if is_table:
            head, _, *rows = ([_cell_html(cell) for cell in _MARKDOWN_CELL.findall(line[1:])] for line in lines)
            parts += ["<table>", f"<tr><th>{'</th><th>'.join(head)}</th></tr>"]
            parts += [*(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows), "</table>"]
        else:
            parts += [
                f"<h2>{escape(line[3:])}</h2>" if line[:3] == "## " else f"<p>{escape(line)}</p>" for line in lines
            ]
    return "\n".join(parts)


def _html(body: bytes, suffix: str) -> str:
    try:
        document = Document.from_bytes(body, suffix)  # type: ignore[arg-type]
        html = _STYLING.sub("", document.to_html())
        if _CUT_SHORT.search(html):  # its HTML stops at 10,000 rows. Its Markdown goes on, but has no links
            html = _tables_html(document.to_markdown())
        if _CUT_SHORT.search(html):
            raise UnreadableError("too_large", "the document is too large to be read whole")
        return html
    except OfficeOxideError as error:
        raise _encrypted() if re.search("encrypt|password", str(error), re.IGNORECASE) else error from None


def _properties(package: ZipFile) -> dict[str, str]:
    """Both families state them in Dublin Core."""
    found = {}
    for name in {"docProps/core.xml", "meta.xml"} & {*package.namelist()}:
        if (root := parse_xml(package.read(name))) is not None:
            for element in root.iter("{*}title", "{*}description", "{*}language"):
                found[etree.QName(element).localname] = element.text or ""
    if not found.get("language") and "word/styles.xml" in package.namelist():
        default = _LANGUAGE.search(package.read("word/styles.xml"))
        found["language"] = default[1].decode() if default else ""
    return found


def _package_html(package: ZipFile, body: bytes) -> str:
    members = package.infolist()
    check_limit(sum(member.file_size for member in members), MAX_UNPACKED_BYTES, "bytes when unpacked")
    names = package.namelist()
    if any(member.flag_bits & 1 for member in members):
        raise _encrypted()
    if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise _encrypted()
    if "content.xml" in names:
        return open_document_html(package.read("content.xml"))
    sheets = (package.read(name) for name in names if name.startswith("xl/worksheets/") and name.endswith(".xml"))
    check_limit(sum(sheet.count(b"</c>") + sheet.count(b":c>") for sheet in sheets), MAX_CELLS, "cells")
    for folder, suffix in _FOLDERS.items():
        if any(name.startswith(folder) for name in names):
            return _html(body, suffix)
    raise ValueError("it holds no text document, workbook or slides")


def _compound_html(body: bytes) -> str:
    """A document may embed one of another kind, whose stream is listed later."""
    places = {body.find(name.encode("utf-16-le")): suffix for name, suffix in OFFICE_STREAMS.items()}
    places.pop(-1, None)
    if not (suffix := places[min(places)] if places else "xls"):  # Excel 5 has another name for its stream
        raise _encrypted()
    return _html(body, suffix)


def convert_office(body: bytes) -> Converted:
    properties = {}
    if body.startswith(ZIP):
        with ZipFile(io.BytesIO(body)) as package:
            html, properties = _package_html(package, body), _properties(package)
    elif body.startswith(COMPOUND_FILE):
        html = _compound_html(body)
    else:
        raise ValueError("it is in none of the Office formats")
    html = _PLAIN_CELL.sub(r"\1\2", html)
    check_limit(html.count("<td") + html.count("<th") - html.count("<td></td>"), MAX_CELLS, "cells")
    tree = LexborHTMLParser(html)
    if not tree.text(strip=True):
        raise UnreadableError("scanned", "the document has no text")
    references = tuple(link.attrs["href"] or "" for link in tree.css("a[href]"))
    title, description, language = map(properties.get, ("title", "description", "language"))
    return Converted(html, title, description, language, references)
