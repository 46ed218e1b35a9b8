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

#: Takes the packed bytes and the most to unpack; gives the bytes, and whether the stream came to its end.
Unpacker = Callable[[bytes, int], tuple[bytes, bool]]


def _members(start: Callable[[], "zlib._Decompress | zstd.ZstdDecompressor"], magic: bytes) -> Unpacker:
    """For formats whose streams may be joined end to end. Other trailing bytes are ignored, as browsers do."""

    def unpack(data: bytes, most: int) -> tuple[bytes, bool]:
        parts, at = [], 0
        for _ in range(MAX_MEMBERS):
            stream = start()
            while most and at < len(data) and not stream.eof:
                piece = data[at : at + _PIECE]
                parts.append(stream.decompress(piece, most))
                most, at = most - len(parts[-1]), at + len(piece) - len(stream.unused_data)
            if not (stream.eof and most and data.startswith(magic, at)):
                return b"".join(parts), stream.eof
        raise BadEncodingError(f"the body is compressed in more than {MAX_MEMBERS:,} parts")

    return unpack


def _deflate(data: bytes, most: int) -> tuple[bytes, bool]:
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    return stream.decompress(data, most), stream.eof


def _brotli(data: bytes, most: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(data, output_buffer_limit=most), stream.is_finished()


_gzip = _members(lambda: zlib.decompressobj(zlib.MAX_WBITS | 16), b"\x1f\x8b")
_UNPACKERS: dict[str, Unpacker] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _members(zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd"),
}


def too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"the body is over {limit:,} bytes; --max-body-bytes raises that limit")


def decompress(body: bytes, content_encoding: str, limit: int, *, truncate: bool = False) -> bytes:
    """`truncate` gives the first `limit` bytes of a larger body, where that would otherwise be an error."""
    # Servers put all sorts in this header, charsets above all, and browsers pass over what they do not know.
    codings = [name for part in content_encoding.lower().split(",") if (name := part.strip()) in _UNPACKERS]
    if len(codings) > MAX_CODINGS:
        raise BadEncodingError(f"the body is compressed more than {MAX_CODINGS} times")
    for coding in reversed(codings):
        if not body:
            break
        try:
            body, whole = _UNPACKERS[coding](body, limit + 1)
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise BadEncodingError(f"the body is not valid {coding}: {error}") from None
        if len(body) > limit:
            if not truncate:
                raise too_large(limit)
            body = body[:limit]
        elif not whole:
            raise BadEncodingError(f"the {coding} body stops before its end", retryable=True)
    return body
