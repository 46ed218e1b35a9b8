"""`noise.steady` for the text of a whole page, at a fraction of the cost, as it runs on every page of every crawl.

A glance at the page's numbers decides whether to search it for noise. What the glance overlooks makes fingerprints
differ, and is then masked when the versions are compared.
"""

import re
import unicodedata
from functools import lru_cache

from syndscrapy.change import phrases
from syndscrapy.change.noise import INVISIBLE, SIGN, compiled, has_phrase, spelt, steady
from syndscrapy.extract.content.page_content import Content

_ASCII = bytes(range(128))
_NEEDS_SPELLING = re.compile(rf"[\s\u0300-\u036f\u1161-\u11ff{INVISIBLE}]")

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


def steady_bytes(content: Content) -> bytes:
    data = content.text.encode(errors="surrogatepass")
    exotic = "" if content.text.isascii() else data.translate(None, _ASCII).decode(errors="surrogatepass")
    if SIGN.search(exotic) or _may_hold_noise(data):
        return steady(content.nodes).encode(errors="surrogatepass")
    if _NEEDS_SPELLING.search(exotic) or not unicodedata.is_normalized("NFC", exotic):
        return " ".join(spelt(content.text).split()).encode(errors="surrogatepass")
    return data
