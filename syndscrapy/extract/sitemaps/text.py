"""From a sitemap's bytes to its text, a piece at a time, so that memory stays flat."""

import codecs
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from syndscrapy.errors import SyndscrapyError
from syndscrapy.extract.html.charset import find_encoding

MAX_SITEMAP_BYTES = 64 * 2**20
PIECE = 65_536

_GZIP = b"\x1f\x8b"
_SECTION = re.compile(r"<!--|<!\[CDATA\[")
_SECTION_ENDS = {"<!--": "-->", "<![CDATA[": "]]>"}


class SitemapError(SyndscrapyError):
    """The error for a sitemap or feed that could not be read to its end. The message is a short phrase."""


class NotASitemapError(SitemapError):
    """The error for a body that is no sitemap or feed at all."""


def _capped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > MAX_SITEMAP_BYTES:
            raise SitemapError(f"it is over {MAX_SITEMAP_BYTES >> 20} MiB")
        yield piece


def _inflated(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Members may be joined end to end. Other trailing bytes are ignored."""
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    for packed in pieces:
        while packed:
            if stream.eof:
                if packed[0] != _GZIP[0]:
                    return
                stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
            try:
                yield stream.decompress(packed, PIECE)
            except zlib.error:
                raise SitemapError("its gzip data is damaged") from None
            packed = stream.unused_data if stream.eof else stream.unconsumed_tail
    if not stream.eof:
        yield stream.flush()
        raise SitemapError("its gzip data is cut off")


def _unpacked(body: bytes) -> Iterator[bytes]:
    pieces = _capped(body[start : start + PIECE] for start in range(0, len(body), PIECE))
    for _ in range(2):  # some servers compress a .gz file again, and do not say so
        first = next(pieces, b"")
        pieces = chain([first], pieces)
        if first.startswith(_GZIP):
            pieces = _capped(filter(None, _inflated(pieces)))
    return pieces


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF8)):
        return find_encoding(start)
    if b"\0" in start[:2]:
        return "utf-16-le" if start[0] else "utf-16-be"
    return find_encoding(start.lstrip()[:200].decode("ascii", "ignore").encode(), "application/xml")


def text_of(body: bytes) -> Iterator[str]:
    """Bytes that should be UTF-8 and are not come through as lone surrogates."""
    pieces = _unpacked(body)
    first = next(pieces, b"")
    encoding = _encoding(first)
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if encoding == "utf-8" else "replace")
    try:
        yield from map(decoder.decode, chain([first], pieces))
    except UnicodeError:  # even "replace" gives up on a long unfinished escape sequence
        raise SitemapError(f"it is not valid {encoding}") from None


def without_sections(pieces: Iterable[str]) -> Iterator[str]:
    """Drops comments and writes CDATA as escaped text, so that every `<` left starts markup."""
    end, rest = "", ""
    for piece in pieces:
        text, at, parts = rest + piece, 0, []
        while True:
            if end:
                stop = text.find(end, at)
                upto = stop if stop >= 0 else max(at, len(text) - len(end) + 1)
                if end == "]]>":
                    parts.append(text[at:upto].replace("&", "&amp;").replace("<", "&lt;"))
                if stop < 0:
                    break
                at, end = stop + len(end), ""
            elif section := _SECTION.search(text, at):
                parts.append(text[at : section.start()])
                at, end = section.end(), _SECTION_ENDS[section[0]]
            else:
                upto = text.rfind("<", max(at, len(text) - 8))
                if upto < 0 or not any(start.startswith(text[upto:]) for start in _SECTION_ENDS):
                    upto = len(text)
                parts.append(text[at:upto])
                break
        rest = text[upto:]
        yield "".join(parts)
    if not end:
        yield rest
