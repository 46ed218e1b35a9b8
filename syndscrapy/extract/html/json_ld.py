"""JSON-LD as sites really write it."""

import html
import json
import math
import re
from collections.abc import Iterable
from typing import Any

from syndscrapy.lazy import lazy_pattern

MAX_JSON_DEPTH = 100

_FILLER = lazy_pattern(r"(?:[\s;,\ufeff]+|<!--|-->|<!\[CDATA\[|\]\]>|/\*.*?\*/|//[^\n{\[<]*)*+", re.DOTALL)
_TRAILING_COMMA = lazy_pattern(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])', re.DOTALL)
_ESCAPED_KEY = lazy_pattern(r"\{\s*&(?:quot|#0*34|#x0*22);", re.IGNORECASE)
_SURROGATE = lazy_pattern("[\ud800-\udfff]")
_decode = json.JSONDecoder(strict=False).raw_decode


def storable(value: Any, depth: int = 0) -> Any:
    """`value` without what other JSON readers choke on: lone surrogates, NaN and infinity."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if depth > MAX_JSON_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, list):
        return [storable(member, depth + 1) for member in value]
    if isinstance(value, dict):
        return {storable(key): storable(member, depth + 1) for key, member in value.items()}
    return value


def _objects(source: str) -> list[Any]:
    found, position = [], 0
    while (filler := _FILLER.match(source, position)) and filler.end() < len(source):
        value, position = _decode(source, filler.end())
        if not isinstance(value, dict | list):
            raise ValueError("neither an object nor an array")
        found += storable(value if isinstance(value, list) else [value])
    return found


def _mended(source: str) -> str:
    """A template may have escaped the block as if it were HTML, which in a script nothing undoes."""
    if _ESCAPED_KEY.search(source) and '"' not in source:
        source = html.unescape(source)
    return _TRAILING_COMMA.sub(lambda match: match[1] or "", source)


def read_json_ld(blocks: Iterable[str]) -> tuple[list[Any], int]:
    """The objects of all readable blocks, and the number of blocks that could not be read."""
    found, errors = [], 0
    for source in blocks:
        try:
            try:
                found += _objects(source)
            except json.JSONDecodeError:
                found += _objects(_mended(source))
        except (ValueError, RecursionError):
            errors += 1
    return found, errors
