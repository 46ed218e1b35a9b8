"""What a body really is. Servers label JSON as HTML, and offer text and documents as nameless downloads."""

import json
import re
from typing import Literal

from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.media import HTML, is_json, is_text

Format = Literal["html", "json", "xml", "text", "pdf", "office", "binary"]

#: The formats that are converted to HTML before they are read.
DOCUMENTS: tuple[Format, ...] = ("pdf", "office")
#: How much of a download is looked at to tell what it is.
SNIFF_BYTES = 4096

#: All that `sniffed_type` can give. The second stands for every Office format.
SNIFFED_TYPES = ("application/pdf", "application/msword", "text/plain")

ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
#: The stream by which each of the old binary Office formats is known. An encrypted new one is wrapped like them.
OFFICE_STREAMS = {"EncryptedPackage": "", "WordDocument": "doc", "PowerPoint Document": "ppt", "Workbook": "xls"}

#: Types that say "save this" and little else.
_DOWNLOAD = lazy_pattern(
    r"(?:application|binary)/(?:x-)?(?:octet-?stream|(?:force-|ms)?download|forcedownload|binary|attachment|pdf|txt"
    r"|text|csv|ya?ml|toml|sql|sh|shellscript|python|tex|jsonl|excel|msexcel)"
)
_OFFICE = lazy_pattern(
    r"application/(?:msword|vnd\.ms-(?:excel|word|powerpoint).*|vnd\.openxmlformats-officedocument\..*"
    r"|vnd\.oasis\.opendocument\.(?:text|spreadsheet|presentation))"
)
#: The name of a zip file's first member starts at its 31st byte.
_OFFICE_PACKAGE = lazy_pattern(
    rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|_rels/|docProps/|word/|xl/|ppt/|customXml/"
    rb"|mimetypeapplication/vnd\.oasis\.opendocument\.(?:text|spreadsheet|presentation))",
    re.DOTALL,
)
_START = rb"(?:\xef\xbb\xbf)?\s*+"
_PDF = lazy_pattern(_START + rb"%PDF-\d")
_JSON = lazy_pattern(_START + rb"[{\[]")
#: What some servers put before JSON, so that another site cannot run it as a script.
JSON_GUARD = r"\)\]\}',?"
_GUARD = lazy_pattern(_START + JSON_GUARD.encode())
_XML = lazy_pattern(_START + rb"<\?xml\s")
_FEED = lazy_pattern(_START + rb"(?:<\?[^>]*+>\s*+|<!--[^>]*+>\s*+)*+<(?:(?:\w+:)?feed|rss|rdf:RDF)\s")
_HTML = lazy_pattern(_START + rb"<(?:!doctype\s+html|html|head|meta|style|table)[\s>]", re.IGNORECASE)
_CONTROL = lazy_pattern(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def is_download(media: str | None) -> bool:
    return media is not None and bool(_DOWNLOAD.fullmatch(media))


def without_guard(body: bytes) -> bytes:
    return body[guard.end() :] if (guard := _GUARD.match(body)) else body


def _is_json(body: bytes) -> bool:
    body = without_guard(body)
    try:
        return bool(_JSON.match(body)) and json.loads(body) is not None
    except (ValueError, RecursionError):
        return False


def _looks_like_text(body: bytes) -> bool:
    return body.startswith((b"\xff\xfe", b"\xfe\xff")) or not _CONTROL.search(body, 0, SNIFF_BYTES)


def _is_office(body: bytes) -> bool:
    if body.startswith(COMPOUND_FILE):
        return any(name.encode("utf-16-le") in body for name in OFFICE_STREAMS)
    return bool(_OFFICE_PACKAGE.match(body))


def format_of(media: str | None, body: bytes) -> Format:
    """How to read a body whose record has the content type `media`."""
    if media in HTML and body.startswith(b"<!"):
        return "html"
    if media == "application/pdf" or _PDF.match(body):
        return "pdf"
    if media and _OFFICE.fullmatch(media):
        if body.startswith((ZIP, COMPOUND_FILE)) or not _looks_like_text(body):
            return "office"
        if body.startswith(b"{\\rtf"):
            return "binary"
        return "html" if _HTML.match(body) else "text"  # what many an "export to Excel" sends
    if _is_office(body):
        return "office"
    if not (is_text(media) or ((media is None or is_download(media)) and _looks_like_text(body))):
        return "binary"
    if is_json(media) or _is_json(body):
        return "json"
    if media in HTML:
        return "xml" if _FEED.match(body) else "html"
    return "xml" if (media or "").endswith(("/xml", "+xml")) or _XML.match(body) or _FEED.match(body) else "text"


def sniffed_type(start: bytes, name: str) -> str | None:
    """The media type of a download that could be read, from its first bytes and its file name."""
    if _PDF.match(start):
        return "application/pdf"
    if _OFFICE_PACKAGE.match(start) or (
        start.startswith((ZIP, COMPOUND_FILE)) and re.search(r"\.(?:doc|xls|ppt)[xm]?\b", name, re.IGNORECASE)
    ):
        return "application/msword"
    return "text/plain" if _looks_like_text(start) else None
