"""A body's character encoding, found in the order that browsers use.

w3lib supplies WHATWG's labels, decoders and detector. Its own scan for `<meta>` is not used: it misreads four of
html5lib's cases, and panics on a body that ends inside the tag.
"""

import re

from w3lib.encoding import html_encoding, read_bom, resolve_encoding, to_unicode

from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.media import HTML, media_type

#: How far a declaration is looked for. The standard stops at 1,024 bytes, but browsers honour later ones.
SCAN_BYTES = 65_536

_CHARSET = lazy_pattern(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;,"'][^\s;,]*))""", re.IGNORECASE)
# Windows-1252's currency and other signs, outside any word. The detector would take them for Polish or Baltic letters.
_LONE_SYMBOL = lazy_pattern(rb"(?<![A-Za-z\x80-\xff])[\x80\xa0-\xbf](?![A-Za-z\x80-\xff])")
_XML = lazy_pattern(r"""<\?xml[^>]*?encoding\s*=\s*["']([^"'>]*)""")
_ATTRIBUTE = r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"?|'[^']*+'?|[^\s>]*+))?"""
_ATTRIBUTES = rf"(?:[\s/]++|{_ATTRIBUTE})*+"
_MARKUP = lazy_pattern(
    rf"<!(?=--).*?(?:-->|\Z)|<(?P<raw>script|style)[\s/>].*?(?:</(?P=raw)|\Z)"
    rf"|<meta[\s/](?P<meta>{_ATTRIBUTES})(?P<closed>>)?|</?[a-z][^\s>]*+{_ATTRIBUTES}|<[!/?][^>]*+",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


def _in_content_type(value: str) -> str | None:
    match = _CHARSET.search(value)
    return resolve_encoding(match[match.lastindex or 0]) if match else None


def _in_meta(source: str) -> str | None:
    attributes: dict[str, str] = {}
    for name, value in re.findall(_ATTRIBUTE, source, re.ASCII):
        attributes.setdefault(name.lower(), value[1:-1] if value.startswith(('"', "'")) else value)
    if "charset" in attributes:
        return resolve_encoding(attributes["charset"])
    if attributes.get("http-equiv", "").lower() == "content-type":
        return _in_content_type(attributes.get("content", ""))
    return None


def _in_body(body: bytes, html: bool) -> str | None:
    start = body[:SCAN_BYTES].decode("latin-1")
    if html and "charset" in start.lower():
        for match in _MARKUP.finditer(start):
            if match["closed"] and (encoding := _in_meta(match["meta"])):
                return encoding
    return resolve_encoding(xml[1]) if (xml := _XML.match(start)) else None


def is_utf8(body: bytes) -> bool:
    try:
        return body.isascii() or bool(body.decode())
    except UnicodeDecodeError:
        return False


def find_encoding(body: bytes, content_type: str | None = None) -> str:
    """The name of a Python codec."""
    if encoding := read_bom(body)[0] or _in_content_type(content_type or ""):
        return encoding
    if encoding := _in_body(body, media_type(content_type, body) in HTML):
        # A declaration that could be read as ASCII is wrong to say UTF-16.
        return {"utf-16-le": "utf-8", "utf-16-be": "utf-8", "x-user-defined": "cp1252"}.get(encoding, encoding)
    if is_utf8(body):
        return "utf-8"
    evidence = _LONE_SYMBOL.sub(b" ", body).replace(b"<", b" ")
    return "cp1252" if evidence.isascii() else html_encoding(None, evidence)


def decode(body: bytes, encoding: str) -> str:
    return to_unicode(body, encoding).removeprefix("\ufeff")
