"""Word, Excel and PowerPoint files, old and new, which office-oxide reads; and telling them from OpenDocument."""

import io
import re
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
_LANGUAGE = re.compile(rb'<w:lang [^>]*?w:val="([\w-]+)"')


def _encrypted() -> UnreadableError:
    return UnreadableError("encrypted", "the document needs a password")


def _html(body: bytes, suffix: str) -> str:
    try:
        return _STYLING.sub("", Document.from_bytes(body, suffix).to_html())  # type: ignore[arg-type]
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
    check_limit(html.count("<td") + html.count("<th") - html.count("<p></p></t"), MAX_CELLS, "cells")
    tree = LexborHTMLParser(html)
    if not tree.text(strip=True):
        raise UnreadableError("scanned", "the document has no text")
    references = tuple(link.attrs["href"] or "" for link in tree.css("a[href]"))
    title, description, language = map(properties.get, ("title", "description", "language"))
    return Converted(html, title, description, language, references)
