import gzip
import random
import zlib

import brotli
import pytest

from syndscrapy.errors import BadEncodingError, TooLargeError
from syndscrapy.extract.codings import decompress, zstd
from syndscrapy.extract.html.charset import decode, find_encoding

PACKERS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstd.compress}


@pytest.mark.parametrize(
    ("markup", "codec", "content_type"),
    [
        ("<!-- <meta charset=koi8-r> --><meta charset='windows-1251'>Привет", "cp1251", "text/html"),
        ("<script>'<meta charset=koi8-r>'</script><a title='<meta charset=koi8-r>'>é", "utf-8", "text/html"),
        ("<meta name=x content='charset=koi8-r'>é", "utf-8", "text/html"),
        ("<p>" + "x" * 5000 + "<META CHARSET=x-sjis>①日本", "cp932", None),
        ("<?xml version='1.0' encoding='ISO-8859-2'?><a>ż</a>", "iso8859-2", "application/xml"),
        ("<meta charset=koi8-r>é", "utf-8", "text/plain"),
        ("€ “x”", "cp1252", "text/html; Charset=us-ascii"),
        ("<p>Съешь же ещё этих мягких французских булок, да выпей чаю.", "cp1251", "text/html"),
        ("<p>é<meta", "utf-8", "text/html"),
        ("<p>é", "utf-16", "text/html; charset=utf-8"),
    ],
)
def test_text_reads_as_it_was_written(markup, codec, content_type):
    body = markup.encode(codec)
    assert decode(body, find_encoding(body, content_type)) == markup


def test_any_bytes_decode():
    chance = random.Random(5)
    pieces = [
        b"<meta",
        b" charset",
        b"=",
        b"'",
        b'"',
        b">",
        b"<!--",
        b"<script ",
        b"utf-16",
        b"gbk",
        b"\xff",
        b"\x81",
        b"\0",
        b"/",
    ]
    for _ in range(5000):
        body = b"".join(chance.choices(pieces, k=chance.randint(0, 9)))
        assert len(decode(body, find_encoding(body, "text/html"))) <= len(body)


@pytest.mark.parametrize("coding", PACKERS)
def test_a_coding_is_undone_up_to_the_exact_limit(coding):
    body = random.Random(6).randbytes(500) * 400
    packed = PACKERS[coding](body)
    assert decompress(packed, coding.upper(), len(body)) == body
    assert decompress(packed, coding, 1000, truncate=True) == body[:1000]
    with pytest.raises(TooLargeError):
        decompress(packed, coding, len(body) - 1)


@pytest.mark.parametrize("coding", PACKERS)
def test_a_cut_or_corrupt_body_is_never_passed_off_as_whole(coding):
    packed = PACKERS[coding](random.Random(7).randbytes(3000))
    end = len(packed) - {"gzip": 8, "deflate": 4}.get(coding, 0)  # their checksums hold nothing of the body
    for broken in (*(packed[:length] for length in [*range(1, end, 97), end - 1]), b"\xff<html>plain</html>"):
        with pytest.raises(BadEncodingError):
            decompress(broken, coding, 10**6)


def test_layers_members_and_trailing_bytes():
    assert (
        decompress(brotli.compress(gzip.compress(b"a") + gzip.compress(b"b") + b"\n"), "gzip, none, br", 100) == b"ab"
    )
    assert decompress(b"", "gzip", 100) == b""


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_many_members_before_a_long_one(coding):
    pack, long = PACKERS[coding], random.Random(1).randbytes(200_000)
    body = pack(b"a") * 2000 + pack(long) + pack(b"z") + bytes(10**7)
    assert decompress(body, coding, 202_001) == b"a" * 2000 + long + b"z"
    assert decompress(body, coding, 150_000, truncate=True) == b"a" * 2000 + long[:148_000]


@pytest.mark.parametrize("text", ["The lamp costs £5.", "Café lamps, £5 or 6 €, © 2026", "Only ½ left at £20"])
def test_undeclared_signs_are_not_taken_for_letters(text):
    body = text.encode("cp1252")
    assert decode(body, find_encoding(body)) == text
