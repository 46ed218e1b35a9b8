"""`noise.steady` for the text of a whole page, at a fraction of the cost, as it runs on every page of every crawl.

A glance at the page's numbers decides whether to search it for noise. What the glance overlooks makes fingerprints
differ, and is then masked when the versions are compared.
"""

import re
import unicodedata
from functools import lru_cache

from syndscrapy.change import phrases
from syndscrapy.change.noise import INVISIBLE, SIGN, compiled, has_phrase, steady

_ASCII = bytes(range(128))
_SPACING = bytes(32 if byte < 128 and chr(byte).isspace() else byte for byte in range(256))
_SPACES = re.compile(rb"  +")
_BLANKS = re.compile(rf"[\s{INVISIBLE}]")
_COMBINING = re.compile("[\u0300-\u036f\u1161-\u11ff]")

_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_NUMBER = re.compile(rb"0(?::00| ?[A-Za-z\x80-\xff]+|(?<=: 0)|(?<=ight 0))")
_AGO = re.compile(rb"go(?<= ago)\b")  # "an hour ago" has no number; and a rare first letter is found fastest
_BEFORE, _AFTER = 45, 25


@lru_cache(maxsize=4096)
def _is_telling(number: bytes) -> bool:
    word = number.lstrip(b"0: ").decode(errors="replace")
    return not word or bool(compiled(phrases.AFTER_NUMBER).match(word))


def _may_hold_noise(data: bytes) -> bool:
    if _AGO.search(data):
        return True
    for number in _NUMBER.finditer(data.translate(_ZEROED)):
        if _is_telling(number[0]):
            near = data[max(0, number.start() - _BEFORE) : number.end() + _AFTER]
            if has_phrase(near.decode(errors="replace")):
                return True
    return False


def steady_bytes(text: str) -> bytes:
    text = text.replace("\xa0", " ")
    data = text.encode(errors="surrogatepass")
    if not text.isascii():
        exotic = data.translate(None, _ASCII).decode(errors="surrogatepass")
        if SIGN.search(exotic) or _COMBINING.search(exotic) or not unicodedata.is_normalized("NFC", exotic):
            return steady(text).encode(errors="surrogatepass")
        for blank in set(_BLANKS.findall(exotic)):
            data = data.replace(blank.encode(), b" " if blank.isspace() else b"")
    data = _SPACES.sub(b" ", data.translate(_SPACING)).strip()
    return steady(text).encode(errors="surrogatepass") if _may_hold_noise(data) else data
