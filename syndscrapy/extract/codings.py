"""Undoing Content-Encoding, never to more than a limit."""

import sys
import zlib
from collections.abc import Callable

import brotli

from syndscrapy.errors import BadEncodingError, TooLargeError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ACCEPT_ENCODING", "decompress", "too_large", "zstd"]

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
MAX_CODINGS = 5
MAX_MEMBERS = 10_000

# A stream that ends copies all the input that it has left, so it is given only this much at a time.
_PIECE = 65_536

#: A deflate stream that was flushed, and not finished, ends with this empty block.
_FLUSHED = b"\x00\x00\xff\xff"
_GZIP_MAGIC, _GZIP_TRAILER_BYTES = b"\x1f\x8b", 8

#: Takes the packed bytes and the most to unpack; gives the bytes, and whether the stream came to its end.
Unpacker = Callable[[bytes, int], tuple[bytes, bool]]


def _members(
    start: Callable[[], "zlib._Decompress | zstd.ZstdDecompressor"],
    magic: bytes,
    skip_header: Callable[[bytes, int], int] = lambda _, at: at,
    trailer_bytes: int = 0,
) -> Unpacker:
    """For formats whose streams may be joined end to end. Other trailing bytes are ignored, as browsers do."""

    def unpack(data: bytes, most: int) -> tuple[bytes, bool]:
        parts, at = [], 0
        for _ in range(MAX_MEMBERS):
            stream, at = start(), skip_header(data, at)
            while most and at < len(data) and not stream.eof:
                piece = data[at : at + _PIECE]
                parts.append(stream.decompress(piece, most))
                most, at = most - len(parts[-1]), at + len(piece) - len(stream.unused_data)
            at += trailer_bytes
            if not (stream.eof and most and data.startswith(magic, at)):
                return b"".join(parts), stream.eof
        raise BadEncodingError(f"the body is compressed in more than {MAX_MEMBERS:,} parts")

    return unpack


def _skip_gzip_header(data: bytes, at: int) -> int:
    """By RFC 1952. zlib would read it too, but then insists on the trailer, which browsers do not check."""
    if not (_GZIP_MAGIC + b"\x08").startswith(data[at : at + 3]):
        raise zlib.error("it has no gzip header")
    flags, at = int.from_bytes(data[at + 3 : at + 4]), at + 10
    if flags & 4:  # extra fields
        at += 2 + int.from_bytes(data[at : at + 2], "little")
    for flag in (8, 16):  # a name and a comment
        if flags & flag:
            at = data.find(b"\0", at) + 1 or len(data)
    return at + (2 if flags & 2 else 0)  # a checksum


def _inflater() -> "zlib._Decompress":
    return zlib.decompressobj(-zlib.MAX_WBITS)


def _deflate(data: bytes, most: int) -> tuple[bytes, bool]:
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    stream = _inflater()
    return stream.decompress(data[2:] if has_header else data, most), stream.eof


def _brotli(data: bytes, most: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(data, output_buffer_limit=most), stream.is_finished()


_gzip = _members(_inflater, _GZIP_MAGIC, _skip_gzip_header, _GZIP_TRAILER_BYTES)
_UNPACKERS: dict[str, Unpacker] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _members(zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd"),
}


def too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"the body is over {limit:,} bytes; --max-body-bytes raises that limit")


def decompress(
    body: bytes, content_encoding: str, limit: int, *, truncate: bool = False, is_whole: bool = False
) -> bytes:
    """`truncate` gives the first `limit` bytes of a larger body, where that would otherwise be an error.

    `is_whole` says that HTTP marked the body's end. A stream that was only flushed there has lost nothing.
    """
    # Servers put all sorts in this header, charsets above all, and browsers pass over what they do not know.
    codings = [name for part in content_encoding.lower().split(",") if (name := part.strip()) in _UNPACKERS]
    if len(codings) > MAX_CODINGS:
        raise BadEncodingError(f"the body is compressed more than {MAX_CODINGS} times")
    for coding in reversed(codings):
        if not body:
            break
        is_flushed = is_whole and body.endswith(_FLUSHED)
        try:
            body, whole = _UNPACKERS[coding](body, limit + 1)
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise BadEncodingError(f"the body is not valid {coding}: {error}") from None
        if len(body) > limit:
            if not truncate:
                raise too_large(limit)
            body = body[:limit]
        elif not (whole or is_flushed):
            raise BadEncodingError(f"the {coding} body stops before its end", retryable=True)
    return body
