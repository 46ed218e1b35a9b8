"""JSONPath (RFC 9535) over a JSON answer, or over the JSON that an element of a page holds."""

import html
import json
import re
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any
from urllib.parse import unquote

import jsonpath_rfc9535 as jsonpath
from selectolax.lexbor import LexborNode

from syndscrapy.extract.html.json_ld import storable

#: What one path may find. A few descendant steps multiply their results.
MAX_VALUES = 1_000_000
#: Stands for "no JSON here", as None is JSON's null.
NO_JSON: Any = object()

#: In a script, a value follows an equals sign or opens a call: `window.state = {…}`, `JSON.parse("…")`.
_VALUE_START = re.compile(r"""JSON\.parse\(\s*(?=["'])|(?:^|[=(]|<!--|CDATA\[)\s*(?=[{\[])""")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""", re.DOTALL)
_JS_ESCAPE = re.compile(r"""\\x([\da-fA-F]{2})|\\'|\\.|\"""", re.DOTALL)
_UNDEFINED = re.compile(r'("(?:[^"\\]|\\.)*+"?)|\bundefined\b', re.DOTALL)
_MOST_TRIES = 20
_decode = json.JSONDecoder(strict=False).raw_decode
_compile = lru_cache(maxsize=1024)(jsonpath.compile)


def load_json(text: str) -> Any:
    try:
        return storable(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        return NO_JSON


def _string_literal(script: str, start: int) -> str:
    """The value of a JavaScript string, which has more ways to escape than JSON's."""

    def as_json(escape: re.Match[str]) -> str:
        return f"\\u00{escape[1]}" if escape[1] else {"\\'": "'", '"': '\\"'}.get(escape[0], escape[0])

    literal = _STRING.match(script, start)
    return str(_decode(f'"{_JS_ESCAPE.sub(as_json, literal[0][1:-1])}"')[0]) if literal else ""


def _in_script(script: str) -> Any:
    """The longest value, as `window.data = window.data || {}` often comes first."""
    script = _UNDEFINED.sub(lambda found: found[1] or "null", script) if "undefined" in script else script
    best, longest, end = NO_JSON, 0, 0
    for opening in islice((found for found in _VALUE_START.finditer(script) if found.start() >= end), _MOST_TRIES):
        with suppress(ValueError, RecursionError):
            if opening[0].startswith("JSON"):
                text = _string_literal(script, opening.end())
                value, length = json.loads(text), len(text)
            else:
                value, end = _decode(script, opening.end())
                length = end - opening.end()
            if length > longest:
                best, longest = storable(value), length
    return best


def embedded_json(node: LexborNode, attribute: str | None = None) -> Any:
    """The JSON in an element's text, or in one of its attributes."""
    text = (node.attrs.get(attribute.lower()) or "" if attribute else node.text()).strip()
    if text.startswith(("%7B", "%5B")):
        text = unquote(text)
    elif re.match(r"[\[{\s]+&(?:quot|#34|#x22);", text):
        text = html.unescape(text)
    return value if (value := load_json(text)) is not NO_JSON else _in_script(text)


def _nodes(path: str, value: Any) -> list[jsonpath.JSONPathNode]:
    try:
        nodes = [] if value is NO_JSON else list(islice(_compile(path).finditer(value), MAX_VALUES + 1))
    except jsonpath.JSONPathError as error:
        raise ValueError(f"the JSONPath failed: {error}") from None
    if len(nodes) > MAX_VALUES:
        raise ValueError(f"the JSONPath leads to over {MAX_VALUES:,} values")
    return nodes


def find_values(path: str, value: Any) -> list[Any]:
    """Raises ValueError, with the reason."""
    return [node.value for node in _nodes(path, value)]


def find_members(path: str, value: Any) -> list[tuple[str, Any]]:
    """As `find_values`, each with the nearest name above it, or with ""."""
    return [
        (next((step for step in reversed(node.location) if isinstance(step, str)), ""), node.value)
        for node in _nodes(path, value)
    ]


def remove_values(path: str, value: Any) -> None:
    """Takes the matches out of `value`. The whole of it cannot be taken out."""
    holders = []
    for node in _nodes(path, value):
        if node.location:
            holder = value
            for step in node.location[:-1]:
                holder = holder[step]
            holders.append((holder, node.location[-1]))
    for holder, key in holders:
        holder[key] = NO_JSON
    for holder in {id(holder): holder for holder, _ in holders}.values():
        if isinstance(holder, list):
            holder[:] = [member for member in holder if member is not NO_JSON]
        else:
            for key in [key for key, member in holder.items() if member is NO_JSON]:
                del holder[key]
